// Package committer merges candidates into memories, writes them to Postgres and git, and announces them.
package committer

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/services/committer/internal/kb"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

const batchSize = 128

// Config configures the service.
type Config struct{ service.Env }

// Service is the committer. One replica is active, and the others stand by.
type Service struct {
	env        service.Env
	ledger     *ledger.Ledger
	keeper     *kb.Keeper
	neighbours *neighbours
	decisions  decisions
}

// New validates config.
func New(config Config) (*Service, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	// Prometheus sees no increase in a counter that first appears at 1, so the first lesson after a start would not count.
	for _, action := range []string{lesson.Created, lesson.Reinforced, lesson.Updated, lesson.Skipped} {
		config.Bus.Metrics.Lessons.WithLabelValues(action)
	}
	l := ledger.New(config.Env)
	return &Service{env: config.Env, ledger: l, keeper: kb.New(config.Env, l), neighbours: newNeighbours()}, nil
}

// Run stands by until it holds the lock, and is then the active committer, until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	if err := os.MkdirAll(s.env.Settings.ReposDir, 0o750); err != nil {
		return fmt.Errorf("create repos_dir: %w", err)
	}
	// Standing by is ready too, but a lone committer should be answering by the time it says so.
	standingBy := time.AfterFunc(2*time.Second, s.env.Ready)
	defer standingBy.Stop()
	var backoff loop.Backoff
	for {
		err := db.WithLock(ctx, s.env.DB, "committer", func(ctx context.Context) error {
			backoff.Reset()
			return s.lead(ctx)
		})
		if ctx.Err() != nil {
			return nil
		}
		if err != nil && !bus.IsOutage(err) {
			return err
		}
		if !backoff.Waited() {
			s.env.Logger.Warn("standing by until Postgres is back", "error", err)
		}
		backoff.Wait(ctx)
	}
}

// lead also takes a file lock, since a predecessor that lost its connection may still be running git.
func (s *Service) lead(ctx context.Context) error {
	repos := flock.New(filepath.Join(s.env.Settings.ReposDir, ".lock"))
	if _, err := repos.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return fmt.Errorf("lock repos_dir: %w", err)
	}
	defer repos.Close()

	commands := rpc.NewServer(s.env.Bus.Conn, s.env.Logger)
	rpc.Handle(commands, ops.CreateMemory, s.create)
	rpc.Handle(commands, ops.EditMemory, s.edit)
	rpc.Handle(commands, ops.VerifyMemory, s.verify)
	rpc.Handle(commands, ops.VerifyAsSeen, s.verifyAsSeen)
	rpc.Handle(commands, ops.UndoChange, s.undo)
	rpc.Handle(commands, ops.DeleteMemory, s.remove)
	rpc.Handle(commands, ops.RestoreMemory, s.restore)
	rpc.Handle(commands, ops.ApproveMemory, s.approve)
	rpc.Handle(commands, ops.RejectMemory, s.reject)
	rpc.Handle(commands, ops.Learn, s.learn)
	rpc.Handle(commands, ops.ApplyRelearning, s.applyRelearning)
	rpc.Handle(commands, ops.UndoReflection, s.undoReflection)
	rpc.Handle(commands, ops.ImportRules, s.importRules)
	rpc.Handle(commands, ops.ApplyCheck, s.applyCheck)
	rpc.Handle(commands, ops.Remember, s.remember)
	rpc.Handle(commands, ops.Apply, s.recordUse)
	rpc.Handle(commands, ops.Validate, s.recordValidation)
	rpc.Handle(commands, ops.CastVote, s.vote)
	rpc.Handle(commands, ops.EditReport, s.editReport)
	rpc.Handle(commands, ops.RetractVote, s.retractVote)
	rpc.Handle(commands, ops.IgnoreVote, s.ignoreVote)
	rpc.Handle(commands, ops.ReportWrong, s.reportWrong)
	rpc.Handle(commands, ops.PurgeSession, s.purgeSession)
	rpc.Handle(commands, ops.PurgeSecret, s.purgeSecret)
	s.keeper.Register(commands)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return commands.Run(ctx, s.env.Ready) })
	group.Go(func() error { return s.keeper.Run(ctx) })
	group.Go(func() error { return s.embedInBackground(ctx) })
	group.Go(func() error { return loop.Repeat(ctx, s.lapseJob()) })
	group.Go(func() error { return loop.Repeat(ctx, s.archiveJob()) })
	group.Go(func() error { return s.ledger.KeepStatistics(ctx) })
	group.Go(func() error {
		return s.env.Bus.Consume(ctx, bus.Consumer{
			Name: "committer", Queue: bus.Candidates, BatchSize: batchSize, Logger: s.env.Logger, Handle: s.handle, Dead: s.reportDead,
			SessionPath: "[retractions.0.session_id,candidates.0.evidence.session_id].0",
		})
	})
	return group.Wait()
}
