package retriever

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cairn/cairn/services/retriever/internal/served"
)

const (
	upkeepEvery = 10 * time.Minute
	// A hook cannot wait for a large project to load, so memories are held over a long weekend.
	memoriesIdleAfter = 4 * 24 * time.Hour
	historyIdleAfter  = time.Hour
	// warmProjects is how many of the projects that were served last are loaded at start.
	warmProjects = 20
)

// keepUp loads the projects that were in use before a restart, and then tidies from time to time.
func (s *Service) keepUp(ctx context.Context) {
	if err := s.warmUp(ctx); err != nil && ctx.Err() == nil {
		s.env.Logger.Warn("projects will be loaded on first use", "error", err)
	}
	ticker := time.NewTicker(upkeepEvery)
	defer ticker.Stop()
	for {
		if err := s.tidy(ctx); err != nil && ctx.Err() == nil {
			s.env.Logger.Warn("old retrievals were not expired", "error", err)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

// warmUp loads the oldest first, so that the latest are the last to be evicted.
func (s *Service) warmUp(ctx context.Context) error {
	recent, err := served.RecentProjects(ctx, s.env.DB, s.env.Now().Add(-memoriesIdleAfter), warmProjects)
	for _, project := range slices.Backward(recent) {
		if s.replicas.ownerOf(project) != nil {
			continue
		}
		if _, err := s.projectView(ctx, project); err != nil {
			return fmt.Errorf("load %s: %w", project, err)
		}
	}
	return err
}

// tidy evicts idle indexes, and expires old retrievals.
func (s *Service) tidy(ctx context.Context) error {
	s.budget.evict(func(key indexKey, usedAt time.Time) bool {
		idle := s.env.Now().Sub(usedAt)
		return idle > memoriesIdleAfter || key.history && idle > historyIdleAfter
	})
	return s.expire(ctx)
}

// dropOthersProjects evicts the projects that have moved to another replica.
func (s *Service) dropOthersProjects() {
	s.budget.evict(func(key indexKey, _ time.Time) bool { return s.replicas.ownerOf(key.project) != nil })
}
