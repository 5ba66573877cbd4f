package api

import (
	"net/http"

	"github.com/cairn/cairn/pkg/schema"
)

// CI runs. ExplainLog takes plain text, so it is sent without Call.
var (
	Distill = Route[DistillRequest, schema.DistillPass]{
		ID: "distill", Method: http.MethodPost, Path: "/distill",
		Summary: "Learn from the runs that have not been read yet",
	}
	ListFailures = Route[FailuresQuery, schema.FailureOverview]{
		ID: "list-failures", Method: http.MethodGet, Path: "/failures",
		Summary: "List recurring failures, flaky tests and the last pass",
	}
	ExplainLog = Route[None, LogFailures]{
		ID: "explain-log", Method: http.MethodPost, Path: "/v1/logs/explain",
		Summary: "Find the failures in a log, the likeliest cause first",
	}
)

// DistillRequest asks for a pass.
type DistillRequest struct {
	DryRun bool `json:"dry_run,omitempty"`
}

// FailuresQuery asks for the most frequent failures.
type FailuresQuery struct {
	Limit int `query:"limit" default:"50" minimum:"1" maximum:"200"`
}

// LogFailures holds what was found in a log, the likeliest cause first.
type LogFailures struct {
	Failures []schema.LogFailure `json:"failures"`
}
