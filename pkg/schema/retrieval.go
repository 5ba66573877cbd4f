package schema

import "time"

// CueRequest asks what an agent should be told now.
type CueRequest struct {
	Query string `json:"query,omitempty"`
	// Files, Command and Error are matched against triggers.
	Files     []string `json:"files,omitempty"`
	Command   string   `json:"command,omitempty"`
	Error     string   `json:"error,omitempty"`
	Limit     int      `json:"limit,omitempty"`
	AgentType string   `json:"agent_type,omitempty"`
	// AgentTypeDetected says that AgentType is a sub-agent's own name, which is not refused if it is no known type.
	AgentTypeDetected bool `json:"agent_type_detected,omitempty"`
	// SessionID keeps a cue from being shown twice between two briefings.
	SessionID string   `json:"session_id,omitempty"`
	Type      Type     `json:"type,omitempty"`
	Category  string   `json:"category,omitempty"`
	Tags      []string `json:"tags,omitempty"`
	MaxTokens int      `json:"max_tokens,omitempty"`
	Explain   bool     `json:"explain,omitempty"`
	// LoadedFiles are globs of the rule files that the agent already reads; rules imported from them are left out.
	LoadedFiles []string `json:"loaded_files,omitempty"`
	// UserID is the person that a service acts for. A person's token fixes it.
	UserID string `json:"user_id,omitempty"`
	// Unasked says that the cues are offered to an agent that did not search. They are then held to a higher standard
	// and to the session's budget, and the reply carries the session's recall notices.
	Unasked bool `json:"unasked,omitempty"`
	// Edited says that Files were changed, which is stronger evidence than that they were read.
	Edited bool `json:"edited,omitempty"`
	// BeforeCommand says that Command has yet to run, and that the caller will refuse it if the reply is Guarded.
	BeforeCommand bool `json:"before_command,omitempty"`
}

// Cue is a memory that fits a request.
type Cue struct {
	Memory
	Score float64 `json:"score"`
	// Explain holds the parts of Score by name, when the request asked for them.
	Explain map[string]float64 `json:"explain,omitempty"`
}

// CueReply holds the cues, best first, and the text to put before the agent. Both are empty when nothing is relevant.
type CueReply struct {
	RetrievalID string `json:"retrieval_id"`
	Cues        []Cue  `json:"cues"`
	Text        string `json:"text"`
	// Notices are part of Text.
	Notices []RecallNotice `json:"notices,omitempty"`
	// Guarded says that Cues are guards: the command is to be refused, with Text as the reason.
	Guarded bool `json:"guarded,omitempty"`
	// Explanation is given when the request asked for it.
	Explanation *Explanation `json:"explanation,omitempty"`
}

// RecallNotice tells a session that a memory which it was shown no longer holds.
type RecallNotice struct {
	MemoryID string `json:"memory_id"`
	Title    string `json:"title"`
	// Status is withheld, superseded or deleted.
	Status      Status  `json:"status"`
	Replacement *Memory `json:"replacement,omitempty"`
}

// BriefingRequest asks what an agent should know before it starts.
type BriefingRequest struct {
	Limit     int    `json:"limit,omitempty"`
	Category  string `json:"category,omitempty"`
	MaxTokens int    `json:"max_tokens,omitempty"`
	AgentType string `json:"agent_type,omitempty"`
	// AgentTypeDetected says that AgentType is a sub-agent's own name, which is not refused if it is no known type.
	AgentTypeDetected bool     `json:"agent_type_detected,omitempty"`
	SessionID         string   `json:"session_id,omitempty"`
	LoadedFiles       []string `json:"loaded_files,omitempty"`
	UserID            string   `json:"user_id,omitempty"`
	// Unasked says that a hook is asking. It gets fewer memories by default, and the session's recall notices.
	Unasked bool `json:"unasked,omitempty"`
}

// Briefing holds the top memories, how many more did not fit, and the text to put before the agent.
type Briefing struct {
	RetrievalID string   `json:"retrieval_id"`
	Memories    []Memory `json:"memories"`
	Omitted     int      `json:"omitted"`
	Text        string   `json:"text"`
	// Notices are part of Text.
	Notices []RecallNotice `json:"notices,omitempty"`
}

// HistoryRequest searches past turns.
type HistoryRequest struct {
	Query string `json:"query"`
	Limit int    `json:"limit,omitempty"`
	// AsOf is "now" for words such as "last week". It is never a filter.
	AsOf   *time.Time `json:"as_of,omitempty"`
	UserID string     `json:"user_id,omitempty"`
}

// HistoryResult is one past turn.
type HistoryResult struct {
	EventID   string    `json:"event_id"`
	SessionID string    `json:"session_id"`
	Time      time.Time `json:"time"`
	Score     float64   `json:"score"`
	Text      string    `json:"text"`
}

// HistoryReply holds past turns, best first.
type HistoryReply struct {
	Results []HistoryResult `json:"results"`
}

// UsageRequest records one use of each memory, for a caller that lists memories itself.
type UsageRequest struct {
	IDs    []string `json:"ids"`
	UserID string   `json:"user_id,omitempty"`
}

// UsageReply says how many of the ids named a memory that the caller may see.
type UsageReply struct {
	Recorded int `json:"recorded"`
}
