package api

import (
	"net/http"

	"github.com/cairn/cairn/pkg/schema"
)

// The answers to a proposal, in a project whose review_mode is before or pull_request.
var (
	ApproveMemory = Route[ProposalAsSeen, schema.Memory]{
		ID: "approve-memory", Method: http.MethodPost, Path: "/memories/{id}/approve",
		Summary: "Approve a proposed memory, or the automatic change that waits for one",
	}
	RejectMemory = Route[ProposalAsSeen, schema.Memory]{
		ID: "reject-memory", Method: http.MethodPost, Path: "/memories/{id}/reject",
		Summary: "Reject a proposed memory, or the automatic change that waits for one",
	}
)

// ProposalAsSeen names what a reviewer read, so that their answer is refused if something else waits by now.
type ProposalAsSeen struct {
	// Revision, when set, is that of the memory.
	Revision int `json:"revision,omitempty"`
	// Digest, when set, is that of the proposed change. One change can replace another within a revision.
	Digest string `json:"digest,omitempty"`
}
