package api

import (
	"net/http"

	"github.com/cairn/cairn/pkg/schema"
)

// Votes, reports and review.
var (
	CastVote = Route[schema.NewVote, schema.Vote]{
		ID: "cast-vote", Method: http.MethodPost, Path: "/votes",
		Summary: "Vote a served memory up or down",
	}
	ListOwnVotes = Route[VotesQuery, VotePage]{
		ID: "list-own-votes", Method: http.MethodGet, Path: "/votes",
		Summary: "List the caller's votes, newest first",
	}
	GetReviewSummary = Route[None, schema.ReportSummary]{
		ID: "get-review-summary", Method: http.MethodGet, Path: "/votes/review-summary",
		Summary: "Count the open reports",
	}
	ListFeedbackEntries = Route[PageQuery, schema.ReportPage]{
		ID: "list-feedback-entries", Method: http.MethodGet, Path: "/votes/feedback-entries",
		Summary: "List the open reports, newest first",
	}
	ListPendingReviews = Route[None, schema.PendingReviews]{
		ID: "list-pending-reviews", Method: http.MethodGet, Path: "/votes/pending-reviews",
		Summary: "List the open reports by file",
	}
	GetPendingSummary = Route[None, schema.PendingSummary]{
		ID: "get-pending-summary", Method: http.MethodGet, Path: "/votes/pending-reviews/summary",
		Summary: "Count the reported files",
	}
	IgnoreVote = Route[None, schema.Vote]{
		ID: "ignore-vote", Method: http.MethodPost, Path: "/votes/{vote_id}/ignore",
		Summary: "Dismiss a report",
	}
	GetMyReportsSummary = Route[None, schema.ReportSummary]{
		ID: "get-my-reports-summary", Method: http.MethodGet, Path: "/votes/my-reports-summary",
		Summary: "Count the caller's open reports",
	}
	ListMyReports = Route[PageQuery, schema.ReportPage]{
		ID: "list-my-reports", Method: http.MethodGet, Path: "/votes/my-reports",
		Summary: "List the caller's open reports, newest first",
	}
	EditReport = Route[schema.ReportPatch, schema.Vote]{
		ID: "edit-report", Method: http.MethodPut, Path: "/votes/report/{vote_id}",
		Summary: "Change the caller's own report",
	}
	RetractReport = Route[None, Empty]{
		ID: "retract-report", Method: http.MethodDelete, Path: "/votes/report/{vote_id}",
		Summary: "Retract the caller's own vote",
	}
	ReportWrong = Route[WrongReason, schema.Memory]{
		ID: "report-wrong", Method: http.MethodPost, Path: "/memories/{id}/wrong",
		Summary: "Withhold a memory until a reviewer decides",
	}
	GetReviewQueue = Route[ReviewQuery, schema.ReviewQueue]{
		ID: "get-review-queue", Method: http.MethodGet, Path: "/review",
		Summary: "List the memories that await a reviewer, the most useful first",
	}
	TraceMemory = Route[None, schema.Provenance]{
		ID: "trace-memory", Method: http.MethodGet, Path: "/memories/{id}/why",
		Summary: "Give a memory's audit trail and evidence, and who was shown it",
	}
	PurgeSession = Route[None, schema.Purge]{
		ID: "purge-session", Method: http.MethodDelete, Path: "/history/sessions/{id}",
		Summary: "Erase the caller's own session; an administrator, anyone's",
	}
)

// PageQuery asks for the page after a cursor. The first page's is empty.
type PageQuery struct {
	Cursor string `query:"cursor"`
}

// WrongReason says why a memory is wrong.
type WrongReason struct {
	Reason string `json:"reason,omitempty"`
}

// VotesQuery selects among one's own votes.
type VotesQuery struct {
	MemoryIDs string          `query:"memory_ids" maxLength:"8000" doc:"Whole ids, separated by commas"`
	VoteType  schema.VoteType `query:"vote_type"`
	Cursor    string          `query:"cursor"`
}

// VotePage is one page of votes, newest first. NextCursor is empty on the last.
type VotePage struct {
	Votes      []schema.Vote `json:"votes"`
	NextCursor string        `json:"next_cursor"`
}

// ReviewQuery asks for a part of the review queue.
type ReviewQuery struct {
	Reason     string        `query:"reason" doc:"Only the memories that await a reviewer for this reason"`
	Unverified bool          `query:"unverified"`
	Tentative  bool          `query:"tentative"`
	Source     schema.Source `query:"source"`
	OlderThan  string        `query:"older_than" doc:"Such as 12h, 30d or 2w"`
	NewerThan  string        `query:"newer_than" doc:"Such as 12h, 30d or 2w"`
	Limit      int           `query:"limit" minimum:"0" maximum:"200" doc:"20 by default"`
	Offset     int           `query:"offset" minimum:"0" doc:"How many to skip"`
}
