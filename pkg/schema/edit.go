package schema

import "encoding/json"

// NewMemory is a person's own entry.
type NewMemory struct {
	Type          Type              `json:"type"`
	Category      string            `json:"category"`
	Title         string            `json:"title"`
	Content       string            `json:"content"`
	CodeExample   string            `json:"code_example,omitempty"`
	AffectedFiles []string          `json:"affected_files,omitempty"`
	Tags          []string          `json:"tags,omitempty"`
	Facets        map[string]string `json:"facets,omitempty"`
	MemoryType    string            `json:"memory_type,omitempty"`
	Metadata      json.RawMessage   `json:"metadata,omitempty"`
	Triggers      Triggers          `json:"triggers,omitzero" required:"false"`
	AppliesWhen   []string          `json:"applies_when,omitempty"`
	Always        bool              `json:"always,omitempty"`
	AgentType     string            `json:"agent_type,omitempty"`
	Scope         Scope             `json:"scope,omitempty"`
}

// MemoryPatch changes the fields that are set, and leaves the nil ones.
type MemoryPatch struct {
	Type          *Type              `json:"type,omitempty"`
	Category      *string            `json:"category,omitempty"`
	Title         *string            `json:"title,omitempty"`
	Content       *string            `json:"content,omitempty"`
	CodeExample   *string            `json:"code_example,omitempty"`
	AffectedFiles *[]string          `json:"affected_files,omitempty"`
	Tags          *[]string          `json:"tags,omitempty"`
	Facets        *map[string]string `json:"facets,omitempty"`
	MemoryType    *string            `json:"memory_type,omitempty"`
	Metadata      json.RawMessage    `json:"metadata,omitempty"`
	Triggers      *Triggers          `json:"triggers,omitempty"`
	AppliesWhen   *[]string          `json:"applies_when,omitempty"`
	Always        *bool              `json:"always,omitempty"`
	AgentType     *string            `json:"agent_type,omitempty"`
	Scope         *Scope             `json:"scope,omitempty"`
	Confidence    *float64           `json:"confidence,omitempty"`
	// Guard is for reviewers, and needs a verified memory with a command trigger.
	Guard *bool `json:"guard,omitempty"`
	// Revision, when set, refuses the change if the memory has moved past that revision.
	Revision int `json:"revision,omitempty"`
}

// MemoryFilter selects memories to list. Empty fields match everything, except that an empty Status leaves out deleted ones.
type MemoryFilter struct {
	Type       Type    `json:"type,omitempty" query:"type"`
	Category   string  `json:"category,omitempty" query:"category"`
	Tag        string  `json:"tag,omitempty" query:"tag"`
	Status     Status  `json:"status,omitempty" query:"status"`
	Source     Source  `json:"source,omitempty" query:"source"`
	AgentType  string  `json:"agent_type,omitempty" query:"agent_type"`
	MinQuality float64 `json:"min_quality,omitempty" query:"min_quality" minimum:"0" maximum:"1"`
	Unverified bool    `json:"unverified,omitempty" query:"unverified"`
	Tentative  bool    `json:"tentative,omitempty" query:"tentative"`
	// OlderThan and NewerThan bound the time since a memory was created. Each is a length such as "12h", "30d" or "2w".
	OlderThan string `json:"older_than,omitempty" query:"older_than" doc:"Such as 12h, 30d or 2w"`
	NewerThan string `json:"newer_than,omitempty" query:"newer_than" doc:"Such as 12h, 30d or 2w"`
	// Count asks for MemoryPage.Total, which takes longer than a page does.
	Count bool `json:"count,omitempty" query:"count" doc:"Also give the total"`
	// Q keeps the memories that hold every one of its words.
	Q      string `json:"q,omitempty" query:"q"`
	Limit  int    `json:"limit,omitempty" query:"limit" minimum:"0" maximum:"200" doc:"50 by default"`
	Cursor string `json:"cursor,omitempty" query:"cursor"`
}

// MemoryPage is one page of a listing, newest first. NextCursor is empty on the last.
type MemoryPage struct {
	Memories   []Memory `json:"memories"`
	NextCursor string   `json:"next_cursor"`
	// Total counts the memories that match, from the cursor on. It is given only when the filter asks for it.
	Total *int `json:"total,omitempty"`
}

// Stats describes a project's active memories.
type Stats struct {
	Total        int            `json:"total"`
	ByType       map[string]int `json:"by_type"`
	ByCategory   map[string]int `json:"by_category"`
	Verified     int            `json:"verified"`
	MeanQuality  float64        `json:"mean_quality"`
	Applications int            `json:"applications"`
	SuccessRate  float64        `json:"success_rate"`
}

// ServerStatus says how much work a server has in hand.
type ServerStatus struct {
	// Pending counts accepted events that are not yet searchable. It may count too many, but is never falsely zero.
	Pending int `json:"pending"`
	// Unwritten counts memories that are not yet in git.
	Unwritten int `json:"unwritten"`
	// Undistilled counts runs that the distiller has yet to read.
	Undistilled int `json:"undistilled"`
	DeadLetters int `json:"dead_letters"`
	// LostEvents counts the events that a damaged queue has lost, until the dead letters that report them are discarded.
	LostEvents int `json:"lost_events,omitempty"`
	// Problems says what an operator must see to, such as a full disk, or which lost events to send again.
	Problems []string `json:"problems,omitempty"`
	// Queues breaks Pending down by stage.
	Queues  map[string]int `json:"queues"`
	Version string         `json:"version"`
	// Model names the embedding model. It is empty while search is by keyword only.
	Model string `json:"model"`
	// Classifier is "built-in", or the provider and name of the language model.
	Classifier string `json:"classifier"`
}
