package schema

import "encoding/json"

// AgentType is a kind of agent, which can have memories that no other kind is served.
type AgentType struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	BuiltIn     bool   `json:"built_in"`
}

// AgentTypeList holds the built-in types, and then the team's own.
type AgentTypeList struct {
	AgentTypes []AgentType `json:"agent_types"`
}

// Outcome says how a use of a memory went.
type Outcome string

// The outcomes. Their default scores are 1, 0.5 and 0.
const (
	OutcomeSuccessful Outcome = "successful"
	OutcomePartial    Outcome = "partial"
	OutcomeFailed     Outcome = "failed"
)

// RememberRequest is a lesson that an agent saves on purpose.
type RememberRequest struct {
	AgentID string `json:"agent_id,omitempty"`
	Content string `json:"content"`
	// Title and Type are derived from Content when empty.
	Title    string   `json:"title,omitempty"`
	Type     Type     `json:"type,omitempty"`
	Category string   `json:"category,omitempty"`
	Tags     []string `json:"tags,omitempty"`
	// Confidence is 0.7 when nil, and is capped at 0.9.
	Confidence  *float64        `json:"confidence,omitempty"`
	Scope       Scope           `json:"scope,omitempty"`
	MemoryType  string          `json:"memory_type,omitempty"`
	Metadata    json.RawMessage `json:"metadata,omitempty"`
	Triggers    Triggers        `json:"triggers,omitzero" required:"false"`
	AppliesWhen []string        `json:"applies_when,omitempty"`
	Always      bool            `json:"always,omitempty"`
	// AllTypes serves the memory to every type of agent, not just this one.
	AllTypes bool `json:"all_types,omitempty"`
	// Replaces is the id of a memory that this one corrects. A person's rule, or a verified one, is only disputed.
	Replaces string `json:"replaces,omitempty"`
	// SessionID is the session that learnt the lesson. By default an instance is one session.
	SessionID string `json:"session_id,omitempty"`
}

// RecallRequest lists the memories that a type of agent is served.
type RecallRequest struct {
	AgentID  string `json:"agent_id,omitempty"`
	Category string `json:"category,omitempty"`
	// Tags keeps the memories that have all of them.
	Tags       []string `json:"tags,omitempty"`
	MinQuality float64  `json:"min_quality,omitempty"`
	// IncludeGlobal is true when nil.
	IncludeGlobal *bool `json:"include_global,omitempty"`
	Limit         int   `json:"limit,omitempty" doc:"20 by default, 200 at most"`
}

// SearchRequest finds memories by meaning, and by the words of their content and tags.
type SearchRequest struct {
	AgentID string `json:"agent_id,omitempty"`
	Query   string `json:"query"`
	Limit   int    `json:"limit,omitempty" doc:"20 by default, 200 at most"`
}

// ApplyRequest records one use of a memory.
type ApplyRequest struct {
	AgentID  string  `json:"agent_id,omitempty"`
	MemoryID string  `json:"memory_id"`
	Outcome  Outcome `json:"outcome"`
	// Score, from 0 to 1, is the outcome's own when nil.
	Score *float64 `json:"score,omitempty"`
}

// ValidateRequest is an instance's verdict on another's memory. It replaces that instance's earlier one.
type ValidateRequest struct {
	AgentID  string  `json:"agent_id"`
	MemoryID string  `json:"memory_id"`
	Score    float64 `json:"score" doc:"From 0 to 1"`
	// Outcome is a word on how the check went, such as "successful" or "confirmed".
	Outcome string `json:"outcome,omitempty"`
	Notes   string `json:"notes,omitempty"`
}

// LearnRequest lists what other instances of a type have learnt and validated.
type LearnRequest struct {
	AgentID  string `json:"agent_id,omitempty"`
	Topic    string `json:"topic,omitempty"`
	Category string `json:"category,omitempty"`
	// MinQuality is 0.75 when nil, and MinValidations 2.
	MinQuality     *float64 `json:"min_quality,omitempty"`
	MinValidations *int     `json:"min_validations,omitempty"`
	Limit          int      `json:"limit,omitempty" doc:"20 by default, 200 at most"`
}

// BestPracticesRequest lists the memories with a quality of 0.85 and three validations.
type BestPracticesRequest struct {
	AgentID  string `json:"agent_id,omitempty"`
	Category string `json:"category,omitempty"`
	Limit    int    `json:"limit,omitempty" doc:"5 by default, 200 at most"`
}

// Recalled holds memories, best first, and the retrieval that a vote on one of them names.
type Recalled struct {
	RetrievalID string   `json:"retrieval_id"`
	Memories    []Memory `json:"memories"`
}
