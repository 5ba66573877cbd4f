package api

import (
	"net/http"

	"github.com/cairn/cairn/pkg/schema"
)

// The answers to a proposal, in a project whose review_mode is before or pull_request.
var (
	ApproveMemory = Route[None, schema.Memory]{
		ID: "approve-memory", Method: http.MethodPost, Path: "/memories/{id}/approve",
		Summary: "Approve a proposed memory, or the automatic change that waits for one",
	}
	RejectMemory = Route[None, schema.Memory]{
		ID: "reject-memory", Method: http.MethodPost, Path: "/memories/{id}/reject",
		Summary: "Reject a proposed memory, or the automatic change that waits for one",
	}
)
