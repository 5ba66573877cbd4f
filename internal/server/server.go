// Package server assembles a Cairn process: its database and NATS, embedded or outside, and the services that it runs.
package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/internal/lib/datadir"
	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/pkg/tiers"
)

// Config says what a process runs.
type Config struct {
	Settings *config.Settings
	// Services names the services to run against outside servers. Empty runs all, with embedded servers unless the settings name others.
	Services []string
	// Backend, if set, holds the tiered store in place of the one that the settings name.
	Backend tiers.Backend
	// Log takes the log, and Progress, if set, the model's download.
	Log, Progress io.Writer
	// Started, if set, is called once every service is taking work.
	Started func(Info)

	// NoFsync, Model and Now are for tests. Model replaces the one that the settings name.
	NoFsync bool
	Model   service.Model
	Now     func() time.Time
}

// Info says where a started process can be reached. Only a gateway has a URL and a token.
type Info struct {
	URL, NATSURL, AdminToken string
	Env                      service.Env
}

type process struct {
	Config
	dir datadir.Dir
	// whole is set when this process is the whole server, and so owns the data folder.
	whole    bool
	env      service.Env
	info     Info
	listener net.Listener
	// tls is nil unless the settings name a certificate.
	tls *tls.Config
	// starting holds the names of the services that have not yet said they are ready.
	starting sync.Map
	// closers undo the start, last first.
	closers []func()
}

// Run starts a process and returns once ctx has ended and its work in hand is done.
func Run(ctx context.Context, c Config) error {
	p := &process{Config: c, dir: datadir.Dir(c.Settings.DataDir), whole: len(c.Services) == 0}
	if p.whole {
		p.Services = config.Services()
	}
	p.Services = slices.Compact(slices.Sorted(slices.Values(p.Services)))
	defer func() {
		for _, undo := range slices.Backward(p.closers) {
			undo()
		}
	}()
	if err := p.open(ctx); err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	return p.serve(ctx)
}

func (p *process) runs(name string) bool { return slices.Contains(p.Services, name) }

func (p *process) serve(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	// The relay and the model outlive the services, whose last work they finish.
	support, stopSupport := context.WithCancel(context.WithoutCancel(ctx))
	var supporting sync.WaitGroup
	defer supporting.Wait()
	defer stopSupport()
	supporting.Go(func() { _ = p.env.Bus.Relay(support) })
	supporting.Go(func() { _ = p.env.Follower.Run(support) })
	if model, ok := p.env.Model.(*embed.Service); ok && slices.ContainsFunc(p.Services, needsModel) {
		supporting.Go(func() {
			if err := model.Run(support); err != nil {
				p.env.Logger.Error("the model is not available, so search is by keyword", "error", err)
			}
		})
	}

	ready := make(chan string, len(p.Services))
	runners := map[string]runner{}
	for _, name := range p.Services {
		env := p.env
		env.Logger = p.logger(name)
		env.Ready = sync.OnceFunc(func() { p.starting.Delete(name); ready <- name })
		p.starting.Store(name, true)
		built, err := p.build(name, env)
		if err != nil {
			return fmt.Errorf("start the %s: %w", name, err)
		}
		runners[name] = built
	}
	if err := p.openMonitor(); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for name, built := range runners {
		group.Go(func() error {
			if err := built.Run(ctx); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			return nil
		})
	}
	group.Go(func() error { return p.announce(ctx, ready) })
	return group.Wait()
}

// announce tells the caller and local clients where the server is once it is ready, and withdraws that as it stops.
func (p *process) announce(ctx context.Context, ready <-chan string) error {
	for range p.Services {
		select {
		case <-ready:
		case <-ctx.Done():
			return nil
		}
	}
	if p.whole {
		if err := p.dir.SetRunning(datadir.Running{PID: os.Getpid(), URL: p.info.URL, NATSURL: p.info.NATSURL, CertFile: p.Settings.TLS.CertFile}); err != nil {
			return fmt.Errorf("record the server's address: %w", err)
		}
		defer p.dir.ClearRunning()
	}
	if p.info.Env = p.env; p.Started != nil {
		p.Started(p.info)
	}
	<-ctx.Done()
	return nil
}

// readiness returns why the process cannot do its work, in words that are safe to show without a token.
func (p *process) readiness(ctx context.Context) error {
	for name := range p.starting.Range {
		return fmt.Errorf("the %s is starting", name)
	}
	if err := p.env.Bus.StorageFault(); err != nil {
		return err
	}
	if !p.env.Bus.Conn.IsConnected() {
		return errors.New("NATS is unreachable")
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if p.env.DB.Ping(ctx) != nil {
		return errors.New("the database is unreachable")
	}
	if slices.ContainsFunc(p.Services, needsModel) && p.env.Model.Expected() && !p.env.Model.Ready() {
		return errors.New("the model is loading")
	}
	return nil
}

func (p *process) logger(name string) *slog.Logger {
	var level slog.Level
	for _, key := range []string{"default", name} {
		if text, ok := p.Settings.LogLevels[key]; ok {
			_ = level.UnmarshalText([]byte(text)) // validated with the settings
		}
	}
	options := &slog.HandlerOptions{Level: level}
	if p.Settings.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(p.Log, options)).With("service", name)
	}
	return slog.New(slog.NewTextHandler(p.Log, options)).With("service", name)
}
