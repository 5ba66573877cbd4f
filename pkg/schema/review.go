package schema

import "time"

// The reasons why a memory awaits a reviewer.
const (
	ReviewReported    = "reported"
	ReviewWithheld    = "withheld"
	ReviewConflicting = "conflicting"
	ReviewStale       = "stale"
	// ReviewDoubted marks a memory that one of its witnesses took back.
	ReviewDoubted = "doubted"
	// ReviewProposed marks a memory that awaits approval, or one for which a Proposal does.
	ReviewProposed = "proposed"
	// ReviewNew marks a memory that is served, that no person has verified, and that has no other reason.
	ReviewNew = "new"
)

// ReviewItem is a memory that awaits a reviewer. Verifying or deleting it settles it.
type ReviewItem struct {
	Memory  Memory   `json:"memory"`
	Reasons []string `json:"reasons" doc:"reported, withheld, conflicting, doubted, stale, proposed or new"`
	Reports []Vote   `json:"reports"`
	// Conflicts are the memories that disagree with it.
	Conflicts []Memory `json:"conflicts"`
	// Replaces are the memories that approving it supersedes.
	Replaces []Memory `json:"replaces,omitempty"`
	// Proposal is the automatic change to it that awaits approval, if any.
	Proposal *Proposal `json:"proposal,omitempty"`
}

// ReviewQueue holds the first of the memories that await a reviewer, and counts them all.
type ReviewQueue struct {
	Items []ReviewItem `json:"items"`
	Total int          `json:"total"`
	// ByReason counts the memories that have each reason, whichever reason the filter names.
	ByReason map[string]int `json:"by_reason"`
}

// Provenance says where a memory came from, what has happened to it, and whose work it touched.
// Each list holds the latest 200 entries at most.
type Provenance struct {
	Memory Memory `json:"memory"`
	// Audit and Evidence are oldest first, and always keep their first entry.
	Audit    []AuditEntry `json:"audit"`
	Evidence []Sighting   `json:"evidence"`
	// Supersedes are the memories that this one replaced.
	Supersedes []Memory `json:"supersedes"`
	// Served is newest first, and ServedSessions counts all of it.
	Served         []Showing    `json:"served"`
	ServedSessions int          `json:"served_sessions"`
	Validations    []Validation `json:"validations"`
	Likes          int          `json:"likes"`
	Dislikes       int          `json:"dislikes"`
}

// AuditEntry is one change to a memory, and the confidence that it left.
type AuditEntry struct {
	At         time.Time `json:"at"`
	Actor      string    `json:"actor"`
	Action     string    `json:"action"`
	Detail     string    `json:"detail"`
	Confidence float64   `json:"confidence"`
}

// Sighting is a piece of evidence, with whose it was and when it arrived.
type Sighting struct {
	Evidence
	UserID string    `json:"user_id"`
	At     time.Time `json:"at"`
}

// Showing is a session that was served a memory.
type Showing struct {
	SessionID string    `json:"session_id"`
	UserID    string    `json:"user_id"`
	AgentType string    `json:"agent_type"`
	Times     int       `json:"times"`
	FirstAt   time.Time `json:"first_at"`
	LastAt    time.Time `json:"last_at"`
	// Query is the last that called the memory up. It is as private as history.
	Query string `json:"query"`
	// Verdict is how the memory turned out in the session, if that has been judged.
	Verdict string `json:"verdict,omitempty" doc:"helped, unused, irrelevant or wrong"`
	// Recalled says that the session has been told that the memory no longer holds.
	Recalled bool `json:"recalled,omitempty"`
	// Touched is as private as history, and is left out when nothing is known.
	Touched *Touched `json:"touched,omitempty"`
}

// Touched is where a session worked after it was first shown a memory. Each list holds 50 at most.
type Touched struct {
	Branches []string `json:"branches"`
	Files    []string `json:"files"`
}

// Validation is an instance's latest verdict on a memory.
type Validation struct {
	AgentID string    `json:"agent_id"`
	Score   float64   `json:"score"`
	Outcome string    `json:"outcome"`
	Notes   string    `json:"notes"`
	At      time.Time `json:"at"`
}

// Purge says what was erased of a session, and where its words remain.
type Purge struct {
	SessionID       string `json:"session_id"`
	Turns           int    `json:"turns"`
	Quotes          int    `json:"quotes"`
	Queries         int    `json:"queries"`
	Events          int    `json:"events" doc:"Announcements and dead letters that quoted the session"`
	WorkingMemories int    `json:"working_memories"`
	// Memories are the lessons that the session taught. They stay until someone deletes them.
	Memories []Memory `json:"memories"`
	// Commits still hold the session's words, since Cairn never rewrites git history.
	Commits []string `json:"commits"`
}
