package schema

import "time"

// Proposal is an automatic revision or retirement that waits for a reviewer. Until then the memory is served as it was.
type Proposal struct {
	// Digest identifies the change. An answer that gives it is refused once another change has taken its place.
	Digest string `json:"digest"`
	// Action is what the audit trail will say, such as "updated" or "marked stale".
	Action string `json:"action"`
	// Fields names, as in JSON, the fields that would change.
	Fields []string `json:"fields"`
	// Memory is the memory as it would then be.
	Memory Memory    `json:"memory"`
	Actor  string    `json:"actor"`
	At     time.Time `json:"at"`
}
