package retriever

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/history"
)

const defaultHistoryResults = 10

func (s *Service) history(ctx context.Context, caller auth.Caller, request schema.HistoryRequest) (reply schema.HistoryReply, err error) {
	if err := cmp.Or(checkText("query", request.Query), checkLimit(request.Limit)); err != nil {
		return reply, err
	}
	query := history.Query{
		Text: history.QueryText(request.Query), Limit: cmp.Or(request.Limit, defaultHistoryResults), AsOf: s.env.Now().UTC(),
		UserID: caller.ActingFor(request.UserID).UserID, Shared: s.env.Settings.For(caller.Project).HistoryVisibility == "project",
		ArrivedAfter: s.historyCutoff(caller.Project),
	}
	if query.Text == "" {
		return reply, apierr.Invalid("query is required")
	}
	if request.AsOf != nil {
		query.AsOf = *request.AsOf
	}
	log, err := s.freshHistory(ctx, caller.Project)
	if err != nil {
		return reply, err
	}
	query.Vector = s.embedQuery(ctx, query.Text)
	query.Baseline = s.unrelatedCosine()
	reply.Results, err = s.searchHistory(ctx, caller.Project, log, &query)
	return reply, err
}

// A history is held whole while it takes up to wholeShare of the budget, and then as an outline up to outlineShare.
// A larger one is read from Postgres for each search, scanShare at a time.
const wholeShare, outlineShare, scanShare = 0.25, 0.8, 0.125

func (s *Service) searchHistory(ctx context.Context, project string, log *mirror[history.Log], q *history.Query) ([]schema.HistoryResult, error) {
	log.RLock()
	defer log.RUnlock()
	switch {
	case log.index.TooLarge:
		if err := s.scanning.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer s.scanning.Release(1)
		return history.Scan(ctx, s.historyStore(project), q, s.budget.share(scanShare))
	case log.index.IsOutline():
		if log.index.IsWorn() {
			s.budget.evict(func(key indexKey, _ time.Time) bool { return key == indexKey{project: project, history: true} })
		}
		return log.index.SearchOutline(ctx, s.historyStore(project), q)
	}
	return log.index.Search(q), nil
}

func (s *Service) historyStore(project string) history.Store {
	return history.Store{DB: s.env.DB, Project: project, Model: s.env.Model.Model()}
}

// historyOf returns the mirror of a project's turns, which may be behind or empty.
func (s *Service) historyOf(project string) *mirror[history.Log] {
	return use(s.budget, indexKey{project: project, history: true}, s.env.Now(), func() *mirror[history.Log] {
		s.env.Bus.Metrics.IndexLoads.WithLabelValues("history").Inc()
		return &mirror[history.Log]{loader: s.loader, load: s.turnLoader(project), size: (*history.Log).Bytes}
	})
}

var errTooLarge = errors.New("the history is too large to hold")

func (s *Service) turnLoader(project string) loadFunc[history.Log] {
	tooLarge := false // Only one load runs at a time.
	return func(ctx context.Context, since int64, apply func(int64, func(*history.Log))) error {
		if tooLarge {
			return nil
		}
		err := s.historyStore(project).EachChanged(ctx, since, func(c *history.Change) error {
			apply(c.Stamp, func(log *history.Log) {
				log.Apply(c)
				log.Fit(s.budget.share(wholeShare), s.budget.share(outlineShare))
				tooLarge = log.TooLarge
			})
			if tooLarge {
				return errTooLarge
			}
			return nil
		})
		if tooLarge {
			s.env.Logger.Warn("each search of this project's history will read all of it: raise retriever_max_bytes", "project", project)
			return nil
		}
		return err
	}
}

// historyCutoff returns the time before which a project's conversations have expired.
func (s *Service) historyCutoff(project string) time.Time {
	return s.env.Now().AddDate(0, 0, -s.env.Settings.For(project).HistoryDays)
}
