package retriever

import (
	"context"
	"fmt"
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

func (s *Service) warmUp(ctx context.Context) error {
	recent, err := served.RecentProjects(ctx, s.env.DB, s.env.Now().Add(-memoriesIdleAfter), warmProjects)
	for _, project := range recent {
		if _, err := s.projectView(ctx, project); err != nil {
			return fmt.Errorf("load %s: %w", project, err)
		}
	}
	return err
}

// tidy evicts idle indexes, and expires old retrievals.
func (s *Service) tidy(ctx context.Context) error {
	now := s.env.Now()
	s.indexes.evictUnusedSince(now.Add(-memoriesIdleAfter))
	s.histories.evictUnusedSince(now.Add(-historyIdleAfter))
	return s.expire(ctx)
}
