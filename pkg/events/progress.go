package events

import "github.com/cairn/cairn/pkg/schema"

// The progress events, which drive the activity feed. They are not durable, and are read from GET /activity.
const (
	TypeStorageStarted  = "cairn.storage.started"
	TypeStorageFinished = "cairn.storage.finished"
	TypeStorageFailed   = "cairn.storage.failed"
	TypeMemoryRetrieved = "cairn.memory.retrieved"
)

// Progress is the data of a progress event. Each type fills the fields that apply to it.
type Progress struct {
	// Status is "pending", "success" or "error".
	Status string `json:"status"`
	// EventGroupID is shared by the events of one operation: the run's id, else the first event's.
	EventGroupID string `json:"event_group_id"`
	// UserID is whose turn or query it was.
	UserID    string `json:"user_id,omitempty"`
	SessionID string `json:"session_id,omitempty"`
	// Query is the start of the prompt or query. It is shown only to those who may read that user's history.
	Query string `json:"query,omitempty"`

	TextLength int    `json:"text_length"`
	RepoName   string `json:"repo_name,omitempty"`

	Success     bool           `json:"success"`
	Reasoning   string         `json:"reasoning,omitempty"`
	StoredItems []ProgressItem `json:"stored_items"`
	Summary     string         `json:"summary,omitempty"`

	Error string `json:"error,omitempty"`

	RetrievalID string         `json:"retrieval_id,omitempty"`
	Cues        []ProgressItem `json:"cues"`
}

// ProgressItem is a memory that was stored or served.
type ProgressItem struct {
	ID    string       `json:"id"`
	Path  string       `json:"path"`
	Type  schema.Type  `json:"type"`
	Title string       `json:"title"`
	Scope schema.Scope `json:"scope"`
	// Action and Status are set on a stored item, and Score on a cue. Only an active memory is served.
	Status schema.Status `json:"status,omitempty"`
	Action string        `json:"action,omitempty"`
	Score  float64       `json:"score,omitempty"`
}
