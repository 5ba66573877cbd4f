// Package host runs a Cairn server inside another program, which can give it a backend for the tiered store.
package host

import (
	"context"
	"io"
	"os"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/server"
	"github.com/cairn/cairn/pkg/tiers"
)

// Config holds what cairn.yaml and the CAIRN_* variables, which apply as usual, cannot say.
type Config struct {
	// Backend holds the tiered store in place of the one that kv_backend names.
	Backend tiers.Backend
	// Services names those to run against outside servers, as `cairn serve` does. Empty runs all, as `cairn up` does.
	Services []string
	// Log is standard error by default.
	Log io.Writer
}

// Run serves until ctx ends, and returns once the work in hand is done.
func Run(ctx context.Context, c Config) error {
	settings, err := config.Load(config.Sources{File: os.Getenv("CAIRN_CONFIG"), Environ: os.Environ()})
	if err != nil {
		return err
	}
	if c.Log == nil {
		c.Log = os.Stderr
	}
	return server.Run(ctx, server.Config{
		Settings: settings, Services: c.Services, Backend: c.Backend, Log: c.Log,
		Started: func(info server.Info) { info.Env.Logger.Info("serving", "url", info.URL) },
	})
}
