package retriever

import (
	"cmp"
	"context"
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
	log.RLock()
	defer log.RUnlock()
	return schema.HistoryReply{Results: log.index.Search(&query)}, nil
}

// historyCutoff returns the time before which a project's conversations have expired.
func (s *Service) historyCutoff(project string) time.Time {
	return s.env.Now().AddDate(0, 0, -s.env.Settings.For(project).HistoryDays)
}
