// Package session serves working memory, a turn's context and the tiered store.
package session

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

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
	group.Go(func() error { s.collect(ctx); return nil })
	return group.Wait()
}

// collect frees expired entries and sessions, at the start and then now and again.
func (s *Service) collect(ctx context.Context) {
	ticker := time.NewTicker(collectEvery)
	defer ticker.Stop()
	for failing := false; ; {
		_, err := s.backend.Collect(ctx)
		if err == nil {
			err = s.expireSessions(ctx)
		}
		if err != nil && !failing && ctx.Err() == nil {
			s.env.Logger.Warn("collect expired entries and sessions; trying again every minute", "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}
