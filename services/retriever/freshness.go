package retriever

import (
	"context"
	"errors"
	"time"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/services/retriever/internal/history"
	"github.com/cairn/cairn/services/retriever/internal/recall"
	"github.com/cairn/cairn/services/retriever/internal/served"
)

// How Postgres last behaved.
const (
	postgresUp int32 = iota
	postgresRefusing
	postgresSilent
)

// Postgres gets patience to answer, as a busy one must still be waited for. After one time-out it gets only
// shortPatience until it answers again, so that a hung one does not hold up every request.
const (
	patience      = 2 * time.Second
	shortPatience = 100 * time.Millisecond
)

// view is a project's memories and the global ones, as fresh as Postgres allows.
type view struct {
	own, global *mirror[recall.ProjectIndex]
	// told is what the session has been told.
	told served.State
	// offline says that Postgres did not answer, so nothing can be recorded.
	offline bool
}

// read calls search while no load can change the indexes.
func (v *view) read(search func([]*recall.ProjectIndex)) {
	v.own.RLock()
	defer v.own.RUnlock()
	v.global.RLock()
	defer v.global.RUnlock()
	search([]*recall.ProjectIndex{&v.own.index, &v.global.index})
}

// freshView loads every change that was committed before it was called. With Postgres down it gives what is held.
// Only an unasked offer needs the whole session; otherwise it is read from its last briefing.
func (s *Service) freshView(ctx context.Context, session served.Session, wholeSession bool) (*view, error) {
	v := &view{own: s.memoriesOf(session.Project), global: s.global}
	err := s.askPostgres(ctx, func(ctx context.Context) (err error) {
		v.told, err = served.ReadState(ctx, s.env.DB, session, wholeSession)
		return err
	})
	if err == nil {
		err = errors.Join(v.own.catchUp(ctx, v.told.OwnChange), v.global.catchUp(ctx, v.told.GlobalChange))
	}
	v.offline = err != nil
	return v, tolerateOutage(ctx, err, v.own.isWhole())
}

// projectView is freshView for a request that has no session.
func (s *Service) projectView(ctx context.Context, project string) (*view, error) {
	return s.freshView(ctx, served.Session{Project: project}, false)
}

// freshHistory is freshView for a project's turns.
func (s *Service) freshHistory(ctx context.Context, project string) (*mirror[history.Log], error) {
	log := s.historyOf(project)
	var target int64
	err := s.askPostgres(ctx, func(ctx context.Context) (err error) {
		target, err = db.History(project).Read(ctx, s.env.DB)
		return err
	})
	if err == nil {
		err = log.catchUp(ctx, target)
	}
	return log, tolerateOutage(ctx, err, log.isWhole())
}

func tolerateOutage(ctx context.Context, err error, haveIndex bool) error {
	switch {
	case err != nil && ctx.Err() != nil:
		return apierr.Unavailable("this project's index is still loading: try again shortly")
	case err == nil || !isOutage(err):
		return err
	case !haveIndex:
		return apierr.Unavailable("Postgres is unavailable, and this project is not loaded yet: try again shortly")
	}
	return nil
}

func isOutage(err error) bool { return db.IsOutage(err) || errors.Is(err, context.DeadlineExceeded) }

// askPostgres runs a short read with a time limit, and logs when an outage begins and ends.
func (s *Service) askPostgres(parent context.Context, read func(context.Context) error) error {
	limit := patience
	if s.postgres.Load() == postgresSilent {
		limit = shortPatience
	}
	ctx, cancel := context.WithTimeout(parent, limit)
	defer cancel()
	err := read(ctx)
	if err != nil && ctx.Err() == nil && isOutage(err) {
		err = read(ctx) // The first may have taken a connection from before a restart.
	}
	switch {
	case err == nil:
		if s.postgres.Swap(postgresUp) != postgresUp {
			s.env.Logger.Info("Postgres is answering again")
		}
	case parent.Err() == nil && isOutage(err):
		state := postgresRefusing
		if ctx.Err() != nil {
			state = postgresSilent
		}
		if s.postgres.Swap(state) == postgresUp {
			s.env.Logger.Warn("Postgres is unavailable: answering from the indexes in memory", "error", err)
		}
	}
	return err
}
