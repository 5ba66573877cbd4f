// Package session serves working memory, a turn's context and the tiered store.
package session

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/pkg/tiers"
	"github.com/cairn/cairn/services/session/internal/kv"
	"github.com/cairn/cairn/services/session/internal/pgtiers"
)

const collectEvery = time.Minute

// Config is what the service needs.
type Config struct {
	service.Env
	// Backend holds the tiered store. By default the kv_backend setting chooses it.
	Backend tiers.Backend
}

// Service is the session service. Replicas share its work, unless its backend is in memory.
type Service struct {
	env     service.Env
	backend tiers.Backend
	store   *kv.Store
}

// New validates the configuration.
func New(c Config) (*Service, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	switch {
	case c.Backend != nil:
	case c.Settings.KVBackend == "memory":
		c.Backend = tiers.NewMemory(c.Now)
	default:
		c.Backend = pgtiers.New(c.DB, c.Now)
	}
	return &Service{env: c.Env, backend: c.Backend, store: kv.New(c.Backend, c.Model)}, nil
}

// Run answers requests until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	server := rpc.NewServer(s.env.Bus.Conn, s.env.Logger)
	s.handleWorkingMemory(server)
	s.handleStore(server)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return server.Run(ctx, s.env.Ready) })
	group.Go(func() error { s.store.Run(ctx, s.env.Logger); return nil })
	group.Go(func() error {
		return loop.Repeat(ctx, loop.Job{Name: "collect expired entries and sessions", Logger: s.env.Logger, Step: loop.Every(collectEvery, s.collect)})
	})
	return group.Wait()
}

// collect frees expired entries and sessions.
func (s *Service) collect(ctx context.Context) error {
	if _, err := s.backend.Collect(ctx); err != nil {
		return err
	}
	return s.expireSessions(ctx)
}
