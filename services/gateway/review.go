package gateway

import (
	"context"
	"strings"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/review"
	"github.com/cairn/cairn/pkg/schema"
)

type byVoteID struct {
	ID string `path:"vote_id"`
}

type reportEdit struct {
	ID   string `path:"vote_id"`
	Body schema.ReportPatch
}

type wrongReport struct {
	ID   string `path:"id"`
	Body api.WrongReason
}

func (s *Service) addVoteRoutes() {
	forward(s, api.CastVote, auth.Read, ops.CastVote)
	handle(s, api.ListOwnVotes, auth.Read,
		func(ctx context.Context, caller auth.Caller, in *api.VotesQuery) (page api.VotePage, err error) {
			ids := strings.FieldsFunc(in.MemoryIDs, func(r rune) bool { return r == ',' })
			page.Votes, page.NextCursor, err = review.OwnVotes(ctx, s.env.DB, caller, in.VoteType, ids, in.Cursor)
			return page, err
		})

	summary := func(own bool) func(context.Context, auth.Caller, *struct{}) (schema.ReportSummary, error) {
		return func(ctx context.Context, caller auth.Caller, _ *struct{}) (schema.ReportSummary, error) {
			return review.Summary(ctx, s.env.DB, caller, own)
		}
	}
	reports := func(own bool) func(context.Context, auth.Caller, *api.PageQuery) (schema.ReportPage, error) {
		return func(ctx context.Context, caller auth.Caller, in *api.PageQuery) (schema.ReportPage, error) {
			return review.Reports(ctx, s.env.DB, caller, own, in.Cursor)
		}
	}
	handle(s, api.GetReviewSummary, auth.ReviewFeedback, summary(false))
	handle(s, api.ListFeedbackEntries, auth.ReviewFeedback, reports(false))
	handle(s, api.ListPendingReviews, auth.ReviewFeedback,
		func(ctx context.Context, caller auth.Caller, _ *struct{}) (schema.PendingReviews, error) {
			return review.Pending(ctx, s.env.DB, caller)
		})
	handle(s, api.GetPendingSummary, auth.ReviewFeedback,
		func(ctx context.Context, caller auth.Caller, _ *struct{}) (schema.PendingSummary, error) {
			return review.PendingSummary(ctx, s.env.DB, caller)
		})
	handle(s, api.IgnoreVote, auth.ReviewFeedback,
		func(ctx context.Context, caller auth.Caller, in *byVoteID) (schema.Vote, error) {
			return ops.IgnoreVote.Call(ctx, s.env.Bus.Conn, caller, in.ID)
		})

	handle(s, api.GetMyReportsSummary, auth.Read, summary(true))
	handle(s, api.ListMyReports, auth.Read, reports(true))
	handle(s, api.EditReport, auth.Read,
		func(ctx context.Context, caller auth.Caller, in *reportEdit) (schema.Vote, error) {
			return ops.EditReport.Call(ctx, s.env.Bus.Conn, caller, ops.About[schema.ReportPatch]{ID: in.ID, Argument: in.Body})
		})
	handle(s, api.RetractReport, auth.Read,
		func(ctx context.Context, caller auth.Caller, in *byVoteID) (rpc.Empty, error) {
			return ops.RetractVote.Call(ctx, s.env.Bus.Conn, caller, in.ID)
		})
}

func (s *Service) addReviewRoutes() {
	handle(s, api.ReportWrong, auth.Write,
		func(ctx context.Context, caller auth.Caller, in *wrongReport) (schema.Memory, error) {
			return ops.ReportWrong.Call(ctx, s.env.Bus.Conn, caller, ops.About[string]{ID: in.ID, Argument: in.Body.Reason})
		})
	handle(s, api.GetReviewQueue, auth.ReviewFeedback,
		func(ctx context.Context, caller auth.Caller, in *api.ReviewQuery) (schema.ReviewQueue, error) {
			filter := review.Filter{Reason: in.Reason, Offset: in.Offset, MemoryFilter: schema.MemoryFilter{
				Unverified: in.Unverified, Tentative: in.Tentative, Source: in.Source,
				OlderThan: in.OlderThan, NewerThan: in.NewerThan, Limit: in.Limit,
			}}
			return review.Queue(ctx, s.env.DB, caller, filter, s.env.Now())
		})
	handle(s, api.TraceMemory, auth.Read,
		func(ctx context.Context, caller auth.Caller, in *byID) (schema.Provenance, error) {
			shared := s.env.Settings.For(caller.Project).HistoryVisibility == "project"
			return review.Trace(ctx, s.env.DB, caller, in.ID, shared, s.env.Now())
		})
	handle(s, api.PurgeSession, auth.Read, s.purgeSession)
}
