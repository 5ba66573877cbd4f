// Package reflection holds what passes between the classifier and a runner. The classifier writes each request and
// checks each answer; a runner only carries the text to a model and back.
package reflection

import "time"

// Limits on what a runner sends.
const (
	// MaxAnswerBytes is far more than the most lessons that one answer may hold.
	MaxAnswerBytes = 256 << 10
	// LongestLease bounds how long a runner may keep a session to itself.
	LongestLease = 12 * time.Hour
	// MaxSessions bounds the sessions that one request names.
	MaxSessions = 1000
)

// SessionSelection names some of the caller's own sessions.
type SessionSelection struct {
	SessionIDs []string `json:"session_ids,omitempty" maxItems:"1000"`
	All        bool     `json:"all,omitempty" doc:"Every session of the caller's that is still in history"`
	DryRun     bool     `json:"dry_run,omitempty" doc:"Only estimate"`
}

// ReflectionPlan lists sessions that have turns to reflect on, oldest first.
type ReflectionPlan struct {
	Sessions []PlannedSession `json:"sessions"`
	// ServerModel is the server's own language model, if it has one.
	ServerModel  string `json:"server_model"`
	LocalRunners bool   `json:"local_runners" doc:"Whether the project allows them"`
}

// PlannedSession is what reflecting on one session will take.
type PlannedSession struct {
	SessionID string    `json:"session_id"`
	Time      time.Time `json:"time" doc:"Of its latest turn"`
	Requests  int       `json:"requests"`
	Tokens    int       `json:"tokens" doc:"An estimate of what the requests hold"`
}

// ReflectionClaim asks for the next request among the caller's own sessions.
type ReflectionClaim struct {
	Runner       string `json:"runner" maxLength:"100" doc:"What will answer, for the record"`
	SessionID    string `json:"session_id,omitempty" doc:"This session, whether or not it is due"`
	Unattended   bool   `json:"unattended,omitempty" doc:"Nobody asked, so leave out sessions that are over a week old"`
	LeaseSeconds int    `json:"lease_seconds,omitempty" minimum:"0" maximum:"43200" doc:"600 by default"`
	DryRun       bool   `json:"dry_run,omitempty" doc:"Give the requests that are due, up to twenty, and claim nothing"`
}

// ReflectionRequests holds one request, or none if nothing is due. A dry run may hold more.
type ReflectionRequests struct {
	Requests []ReflectionRequest `json:"requests"`
}

// ReflectionRequest is one self-contained, redacted text for a model.
type ReflectionRequest struct {
	ID        string `json:"id" doc:"Names the lease, and then the reflection. Empty in a dry run"`
	SessionID string `json:"session_id"`
	Text      string `json:"text"`
	Tokens    int    `json:"tokens" doc:"An estimate"`
}

// ReflectionAnswer is what a model replied, or why there is no reply.
type ReflectionAnswer struct {
	Text    string `json:"text,omitempty"`
	Error   string `json:"error,omitempty" maxLength:"2000"`
	Attempt int    `json:"attempt,omitempty" minimum:"0" doc:"1 for the first answer and 2 for its repair, so that one sent again counts once"`
	// Interrupted gives the session back without counting a failure.
	Interrupted  bool `json:"interrupted,omitempty"`
	InputTokens  int  `json:"input_tokens,omitempty" minimum:"0" maximum:"100000000"`
	OutputTokens int  `json:"output_tokens,omitempty" minimum:"0" maximum:"100000000"`
}

// State is how far a reflection has come.
type State string

// The states.
const (
	// Open means that a runner holds the request.
	Open State = "open"
	// Accepted means that the answer is on its way to the committer.
	Accepted State = "accepted"
	Applied  State = "applied"
	Failed   State = "failed"
	Undone   State = "undone"
)

// Reflection is one request and what came of it.
type Reflection struct {
	ID           string    `json:"id"`
	SessionID    string    `json:"session_id"`
	Runner       string    `json:"runner"`
	Time         time.Time `json:"time"`
	State        State     `json:"state"`
	Error        string    `json:"error,omitempty"`
	InputTokens  int       `json:"input_tokens"`
	OutputTokens int       `json:"output_tokens"`
	// Repair is set while the reflection stays open: send the request again, with this text after it.
	Repair string `json:"repair,omitempty"`
	// Dropped says why each lesson that failed a check was left out.
	Dropped []string       `json:"dropped"`
	Changes []MemoryChange `json:"changes"`
}

// Effect is what happened to a memory.
type Effect string

// The effects.
const (
	Added      Effect = "added"
	Reinforced Effect = "reinforced"
	Replaced   Effect = "replaced"
	Retired    Effect = "retired"
	Disputed   Effect = "disputed"
)

// MemoryChange is one effect on one memory.
type MemoryChange struct {
	Effect   Effect `json:"effect"`
	MemoryID string `json:"memory_id"`
	Title    string `json:"title"`
}

// ReflectionStatus describes reflection on the caller's own sessions.
type ReflectionStatus struct {
	ServerModel  string `json:"server_model" doc:"The server's own language model, if it has one"`
	LocalRunners bool   `json:"local_runners" doc:"Whether the project allows them"`
	Due          int    `json:"due" doc:"Sessions that a runner would take now"`
	Waiting      int    `json:"waiting" doc:"Sessions that are still going on, in a runner's hands, or to be tried again"`
	GivenUp      int    `json:"given_up" doc:"Sessions that failed too often to be tried again unasked"`
	// Recent holds the latest ten, newest first.
	Recent []Reflection `json:"recent"`
}

// ReflectionUse is a project's reflections over some days, for its report.
type ReflectionUse struct {
	Runners []RunnerUse `json:"runners"`
	Backlog int         `json:"backlog" doc:"Sessions of anyone's that are due and have not been reflected on"`
}

// RunnerUse is what one kind of runner did. Tokens are estimated where the runner reports none.
type RunnerUse struct {
	Runner       string `json:"runner"`
	Answered     int    `json:"answered"`
	Failed       int    `json:"failed"`
	InputTokens  int    `json:"input_tokens"`
	OutputTokens int    `json:"output_tokens"`
}
