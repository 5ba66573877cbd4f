// Package service holds what every service is given to work with.
package service

import (
	"errors"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/projects"
)

// Model embeds text, or will once it has loaded.
type Model interface {
	embed.Embedder
	// Expected reports whether the model is on disk or behind an endpoint, so that it is worth waiting for.
	Expected() bool
}

// Env is one service's view of its process.
type Env struct {
	Settings  *config.Settings
	Follower  *SettingsFollower
	DB        *pgxpool.Pool
	Bus       *bus.Bus
	Model     Model
	Redactors *Redactors
	Aliases   *projects.Aliases
	Tokens    *auth.Verifier
	Logger    *slog.Logger
	// Now is the clock.
	Now func() time.Time
	// Ready is for the service to call, any number of times, once it is taking work or standing by.
	Ready func()
}

// Validate reports a missing part.
func (e Env) Validate() error {
	if e.Settings == nil || e.Follower == nil || e.DB == nil || e.Bus == nil || e.Model == nil || e.Redactors == nil ||
		e.Aliases == nil || e.Tokens == nil || e.Logger == nil || e.Now == nil || e.Ready == nil {
		return errors.New("the service's environment is incomplete: start it with cairn up or cairn serve")
	}
	return nil
}
