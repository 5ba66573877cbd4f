package classifier

import (
	"context"
	"time"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/services/classifier/internal/turnlog"
)

const (
	embedInterval  = 5 * time.Second
	expiryInterval = time.Hour
	// retryInterval is the longest pause after a job has failed.
	retryInterval = 15 * time.Second
)

// embedStale embeds the turns that were saved without a vector, or that another model embedded.
func (s *Service) embedStale(ctx context.Context) error {
	for s.env.Model.Ready() {
		stale, err := turnlog.Stale(ctx, s.env.DB, s.env.Model.Model(), batchSize)
		if err != nil || len(stale) == 0 {
			return err
		}
		for _, t := range stale {
			if err := s.embedTurn(ctx, t); err != nil || t.Vector == nil {
				return err
			}
		}
		if err := s.env.Bus.Transact(ctx, func(tx *bus.Tx) error { return turnlog.SetVectors(ctx, tx, stale) }); err != nil {
			return err
		}
	}
	return nil
}

// expire erases the turns and tool failures that are older than their project keeps.
func (s *Service) expire(ctx context.Context) error {
	projects, err := turnlog.Projects(ctx, s.env.DB)
	if err != nil {
		return err
	}
	for _, project := range projects {
		cutoff := s.env.Now().AddDate(0, 0, -s.env.Settings.For(project).HistoryDays)
		erased, err := turnlog.Expire(ctx, s.env.DB, project, cutoff)
		if err != nil {
			return err
		}
		if erased > 0 {
			s.env.Logger.Info("history expired", "project", project, "turns", erased)
		}
	}
	return nil
}

func (s *Service) purge(ctx context.Context, caller auth.Caller, sessionID string) (int, error) {
	if sessionID == "" {
		return 0, apierr.Invalid("name the session to purge")
	}
	erased, err := turnlog.Purge(ctx, s.env.DB, caller.Project, sessionID, caller.UserID, caller.Can(auth.Administer))
	if err == nil {
		s.env.Logger.Info("session purged", "project", caller.Project, "turns", erased, "by", caller.Actor())
	}
	return erased, err
}
