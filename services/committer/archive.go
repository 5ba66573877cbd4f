package committer

import (
	"context"
	"fmt"
	"time"

	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/store/projects"
	"github.com/cairn/cairn/pkg/schema"
)

const archiveInterval = 6 * time.Hour

func (s *Service) archiveJob() loop.Job {
	return loop.Job{Name: "archive unused memories", Logger: s.env.Logger, Step: loop.Every(archiveInterval, s.archiveUnused)}
}

// archiveUnused retires the memories that have lost half their confidence, and that nobody has been served for a long time.
func (s *Service) archiveUnused(ctx context.Context) error {
	known, err := projects.List(ctx, s.env.DB)
	if err != nil {
		return err
	}
	for _, project := range known {
		days := s.env.Settings.For(project.Name).ArchiveAfterDays
		if days == 0 {
			continue
		}
		decayedBefore := s.env.Now().Add(-schema.DecayGrace - schema.DecayHalfLife)
		due, err := memories.Unused(ctx, s.env.DB, project.Name, decayedBefore, s.env.Now().AddDate(0, 0, -days))
		if err != nil {
			return err
		}
		if err := s.lapse(ctx, due, fmt.Sprintf("archived: nothing used or confirmed it in %d days", days)); err != nil {
			return err
		}
	}
	return nil
}
