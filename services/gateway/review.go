package gateway

import (
	"context"
	"net/http"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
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

type reportCursor struct {
	Cursor string `query:"cursor"`
}

type wrongReason struct {
	Reason string `json:"reason,omitempty"`
}

type wrongReport struct {
	ID   string `path:"id"`
	Body wrongReason
}

type queueLength struct {
	Limit int `query:"limit" minimum:"0" maximum:"200" doc:"20 by default"`
}

func (s *Service) addVoteRoutes() {
	forward(s, route{ID: "cast-vote", Method: http.MethodPost, Path: "/votes", Needs: auth.Read, Summary: "Vote a served memory up or down"}, ops.CastVote)

	summary := func(own bool) func(context.Context, auth.Caller, *struct{}) (schema.ReportSummary, error) {
		return func(ctx context.Context, caller auth.Caller, _ *struct{}) (schema.ReportSummary, error) {
			return review.Summary(ctx, s.env.DB, caller, own)
		}
	}
	reports := func(own bool) func(context.Context, auth.Caller, *reportCursor) (schema.ReportPage, error) {
		return func(ctx context.Context, caller auth.Caller, in *reportCursor) (schema.ReportPage, error) {
			return review.Reports(ctx, s.env.DB, caller, own, in.Cursor)
		}
	}
	handle(s, route{ID: "get-review-summary", Method: http.MethodGet, Path: "/votes/review-summary", Needs: auth.ReviewFeedback, Summary: "Count the open reports"}, summary(false))
	handle(s, route{ID: "list-feedback-entries", Method: http.MethodGet, Path: "/votes/feedback-entries", Needs: auth.ReviewFeedback, Summary: "List the open reports, newest first"}, reports(false))
	handle(s, route{ID: "list-pending-reviews", Method: http.MethodGet, Path: "/votes/pending-reviews", Needs: auth.ReviewFeedback, Summary: "List the open reports by file"},
		func(ctx context.Context, caller auth.Caller, _ *struct{}) (schema.PendingReviews, error) {
			return review.Pending(ctx, s.env.DB, caller)
		})
	handle(s, route{ID: "get-pending-summary", Method: http.MethodGet, Path: "/votes/pending-reviews/summary", Needs: auth.ReviewFeedback, Summary: "Count the reported files"},
		func(ctx context.Context, caller auth.Caller, _ *struct{}) (schema.PendingSummary, error) {
			return review.PendingSummary(ctx, s.env.DB, caller)
		})
	handle(s, route{ID: "ignore-vote", Method: http.MethodPost, Path: "/votes/{vote_id}/ignore", Needs: auth.ReviewFeedback, Summary: "Dismiss a report"},
		func(ctx context.Context, caller auth.Caller, in *byVoteID) (schema.Vote, error) {
			return ops.IgnoreVote.Call(ctx, s.env.Bus.Conn, caller, in.ID)
		})

	handle(s, route{ID: "get-my-reports-summary", Method: http.MethodGet, Path: "/votes/my-reports-summary", Needs: auth.Read, Summary: "Count the caller's open reports"}, summary(true))
	handle(s, route{ID: "list-my-reports", Method: http.MethodGet, Path: "/votes/my-reports", Needs: auth.Read, Summary: "List the caller's open reports, newest first"}, reports(true))
	handle(s, route{ID: "edit-report", Method: http.MethodPut, Path: "/votes/report/{vote_id}", Needs: auth.Read, Summary: "Change the caller's own report"},
		func(ctx context.Context, caller auth.Caller, in *reportEdit) (schema.Vote, error) {
			return ops.EditReport.Call(ctx, s.env.Bus.Conn, caller, ops.About[schema.ReportPatch]{ID: in.ID, Argument: in.Body})
		})
	handle(s, route{ID: "retract-report", Method: http.MethodDelete, Path: "/votes/report/{vote_id}", Needs: auth.Read, Summary: "Retract the caller's own vote"},
		func(ctx context.Context, caller auth.Caller, in *byVoteID) (rpc.Empty, error) {
			return ops.RetractVote.Call(ctx, s.env.Bus.Conn, caller, in.ID)
		})
}

func (s *Service) addReviewRoutes() {
	handle(s, route{ID: "report-wrong", Method: http.MethodPost, Path: "/memories/{id}/wrong", Needs: auth.Write, Summary: "Withhold a memory until a reviewer decides"},
		func(ctx context.Context, caller auth.Caller, in *wrongReport) (schema.Memory, error) {
			return ops.ReportWrong.Call(ctx, s.env.Bus.Conn, caller, ops.About[string]{ID: in.ID, Argument: in.Body.Reason})
		})
	handle(s, route{ID: "get-review-queue", Method: http.MethodGet, Path: "/review", Needs: auth.ReviewFeedback, Summary: "List the memories that await a reviewer, most served first"},
		func(ctx context.Context, caller auth.Caller, in *queueLength) (schema.ReviewQueue, error) {
			return review.Queue(ctx, s.env.DB, caller, in.Limit, s.env.Now())
		})
	handle(s, route{ID: "trace-memory", Method: http.MethodGet, Path: "/memories/{id}/why", Needs: auth.Read, Summary: "Give a memory's audit trail and evidence, and who was shown it"},
		func(ctx context.Context, caller auth.Caller, in *byID) (schema.Provenance, error) {
			shared := s.env.Settings.For(caller.Project).HistoryVisibility == "project"
			return review.Trace(ctx, s.env.DB, caller, in.ID, shared, s.env.Now())
		})
	handle(s, route{ID: "purge-session", Method: http.MethodDelete, Path: "/history/sessions/{id}", Needs: auth.Read, Summary: "Erase the caller's own session; an administrator, anyone's"}, s.purgeSession)
}
