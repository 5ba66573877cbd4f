package distiller

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	passLock = "distiller"
	// everyProject is the project under which scheduled passes are recorded.
	everyProject = ""
	// intakeWait bounds how long a pass that was asked for waits for runs that are still in the queues.
	intakeWait = 30 * time.Second
)

// nextPass gives the first scheduled time after the last scheduled pass, which is in the past if a night was missed.
func (s *Service) nextPass(ctx context.Context) (time.Time, error) {
	const read = `WITH first_start AS (INSERT INTO distiller_passes (project, started_at) VALUES ($1, $2) ON CONFLICT DO NOTHING)
		SELECT coalesce((SELECT started_at FROM distiller_passes WHERE project = $1), $2)`
	var last time.Time
	if err := s.env.DB.QueryRow(ctx, read, everyProject, s.env.Now()).Scan(&last); err != nil {
		return last, fmt.Errorf("read the time of the last pass: %w", err)
	}
	return s.schedule.Next(last.UTC()), nil
}

// passIfDue makes the scheduled pass if its time has come, and says how long to wait before asking again.
func (s *Service) passIfDue(ctx context.Context) (time.Duration, error) {
	next, err := s.nextPass(ctx)
	if wait := next.Sub(s.env.Now()); err != nil || wait > 0 {
		return wait, err
	}
	return 0, db.WithLock(ctx, s.env.DB, passLock, func(ctx context.Context) error {
		started := s.env.Now()
		if next, err := s.nextPass(ctx); err != nil || next.After(started) {
			return err // another replica has just made it
		}
		projects, err := selectStrings(ctx, s.env.DB, `SELECT DISTINCT project FROM runs WHERE log IS NOT NULL`)
		if err != nil {
			return fmt.Errorf("list the projects that have runs: %w", err)
		}
		reports := map[string]schema.DistillPass{}
		for _, project := range projects {
			report, err := s.distill(ctx, s.env.DB, project, false)
			switch {
			case err == nil:
				reports[project] = report
			case bus.IsOutage(err):
				return err
			default: // one project's trouble must not hold up the others; its runs wait for the next pass
				s.env.Logger.Error("distil", "project", project, "error", err)
			}
		}
		return s.recordPass(ctx, everyProject, started, reports)
	})
}

func (s *Service) recordPass(ctx context.Context, project string, started time.Time, reports map[string]schema.DistillPass) error {
	const upsert = `INSERT INTO distiller_passes (project, started_at, reports) VALUES ($1, $2, $3)
		ON CONFLICT (project) DO UPDATE SET started_at = $2, reports = $3`
	if _, err := s.env.DB.Exec(ctx, upsert, project, started, reports); err != nil {
		return fmt.Errorf("record the pass: %w", err)
	}
	return nil
}

func (s *Service) distillNow(ctx context.Context, caller auth.Caller, request api.DistillRequest) (report schema.DistillPass, err error) {
	if !s.env.Settings.For(caller.Project).Enabled {
		return report, apierr.Conflict("project %s is switched off by its enabled setting", caller.Project)
	}
	s.awaitIntake(ctx)
	err = db.WithLock(ctx, s.env.DB, passLock, func(ctx context.Context) (err error) {
		if request.DryRun {
			report, err = s.rehearse(ctx, caller.Project)
			return err
		}
		if report, err = s.distill(ctx, s.env.DB, caller.Project, false); err != nil {
			return err
		}
		return s.recordPass(ctx, caller.Project, report.StartedAt, map[string]schema.DistillPass{caller.Project: report})
	})
	return report, err
}

// rehearse makes a dry run in a transaction that is never committed.
func (s *Service) rehearse(ctx context.Context, project string) (schema.DistillPass, error) {
	tx, err := s.env.DB.BeginTx(ctx, pgx.TxOptions{})
	if err != nil {
		return schema.DistillPass{}, fmt.Errorf("begin a dry run: %w", err)
	}
	defer func() { _ = tx.Rollback(ctx) }()
	return s.distill(ctx, tx, project, true)
}

// awaitIntake lets the events that were accepted before now reach the runs table, so that a run that was reported
// a moment ago is in the pass. If they are slow, the pass goes ahead without them.
func (s *Service) awaitIntake(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, intakeWait)
	defer cancel()
	for _, queue := range []bus.Queue{bus.In, bus.Runs} {
		stream, err := s.env.Bus.JetStream.Stream(ctx, string(queue))
		if err != nil {
			return
		}
		info := stream.CachedInfo()
		var backoff loop.Backoff
		for last := info.State.LastSeq; info.State.Msgs > 0 && info.State.FirstSeq <= last && backoff.Wait(ctx); {
			if info, err = stream.Info(ctx); err != nil {
				return
			}
		}
	}
}
