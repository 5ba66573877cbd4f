package retriever

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/projects"
)

const (
	upkeepEvery = 10 * time.Minute
	// A hook cannot wait for a large project to load, so memories are held over a long weekend.
	memoriesIdleAfter = 4 * 24 * time.Hour
	historyIdleAfter  = time.Hour
	// keepRetrievals is how long it is known who was shown what, unless history is kept for longer.
	keepRetrievals = 365 * 24 * time.Hour
)

const (
	selectRecentProjects = `SELECT project FROM retrievals WHERE created_at > $1 GROUP BY project ORDER BY max(created_at) DESC LIMIT 20`
	forgetQueries        = `UPDATE retrievals SET query = '' WHERE project = $1 AND query <> '' AND created_at < $2`
	deleteRetrievals     = `DELETE FROM retrievals WHERE project = $1 AND created_at < least($2::timestamptz, $3::timestamptz)`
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
	rows, _ := s.env.DB.Query(ctx, selectRecentProjects, s.env.Now().Add(-memoriesIdleAfter))
	recent, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for _, project := range recent {
		if _, err := s.freshView(ctx, auth.Caller{Project: project}, ""); err != nil {
			return fmt.Errorf("load %s: %w", project, err)
		}
	}
	return err
}

// tidy evicts idle indexes, and expires the queries that retrievals hold along with history.
func (s *Service) tidy(ctx context.Context) error {
	now := s.env.Now()
	s.shelves.evictUnusedSince(now.Add(-memoriesIdleAfter))
	s.histories.evictUnusedSince(now.Add(-historyIdleAfter))
	known, err := projects.List(ctx, s.env.DB)
	for _, project := range known {
		cutoff := s.historyCutoff(project.Name)
		_, forgetting := s.env.DB.Exec(ctx, forgetQueries, project.Name, cutoff)
		_, deleting := s.env.DB.Exec(ctx, deleteRetrievals, project.Name, cutoff, now.Add(-keepRetrievals))
		if err := errors.Join(forgetting, deleting); err != nil {
			return fmt.Errorf("expire the retrievals of %s: %w", project.Name, err)
		}
	}
	return err
}
