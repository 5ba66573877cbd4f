package schema

import "time"

// TaskStatus is how far a task in working memory has got.
type TaskStatus string

// The states of a task.
const (
	TaskPending    TaskStatus = "pending"
	TaskInProgress TaskStatus = "in_progress"
	TaskCompleted  TaskStatus = "completed"
	TaskBlocked    TaskStatus = "blocked"
)

// Task is a todo in working memory.
type Task struct {
	ID          string     `json:"task_id" doc:"t1, t2, …; never reused in a session"`
	Subject     string     `json:"subject"`
	Description string     `json:"description,omitempty"`
	Status      TaskStatus `json:"status"`
}

// Episode is what a session had come to when it ended.
type Episode struct {
	Summary string    `json:"summary"`
	EndedAt time.Time `json:"ended_at"`
}

// WorkingMemory is the short-term memory of one user's session.
type WorkingMemory struct {
	SessionID string    `json:"session_id"`
	Goal      string    `json:"goal"`
	Todos     []Task    `json:"todos"`
	Facts     []string  `json:"facts"`
	Entities  []string  `json:"entities" doc:"The files, symbols and packages that the facts name"`
	Episodes  []Episode `json:"episodes" doc:"One for each time that the session ended, oldest first"`
	Text      string    `json:"text" doc:"The block to show an agent; empty when there is nothing to show"`
}

// SessionChange is the reply to one of working memory's four actions.
type SessionChange struct {
	WorkingMemory
	Changed bool     `json:"changed" doc:"False for a repeat"`
	Message string   `json:"message" doc:"What happened, in words for the agent"`
	TaskID  string   `json:"task_id,omitempty" doc:"The task that was created or updated"`
	Evicted []string `json:"evicted,omitempty" doc:"The facts, or the ids of the completed tasks, that left to make room"`
}

// SessionSummary is a line in the list of one's own sessions.
type SessionSummary struct {
	SessionID string    `json:"session_id"`
	Goal      string    `json:"goal"`
	Todos     int       `json:"todos"`
	Completed int       `json:"completed"`
	Facts     int       `json:"facts"`
	UpdatedAt time.Time `json:"updated_at"`
	Ended     bool      `json:"ended" doc:"Whether it has ended and not been used since"`
}

// SessionList holds a user's sessions, the latest used first.
type SessionList struct {
	Sessions []SessionSummary `json:"sessions"`
	// Total counts those that are not listed too.
	Total int `json:"total"`
}

// ContextRequest asks for everything that one turn should be told.
type ContextRequest struct {
	SessionID string `json:"session_id"`
	Query     string `json:"query,omitempty" doc:"The turn's prompt"`
	MaxTokens int    `json:"max_tokens,omitempty" doc:"2000 by default. Working memory is given whole even if it alone is over"`
	AgentType string `json:"agent_type,omitempty"`
	UserID    string `json:"user_id,omitempty" doc:"The person that a service acts for"`
}

// ContextReply is a turn's context.
type ContextReply struct {
	Text        string   `json:"text"`
	Tokens      int      `json:"tokens" doc:"The estimated length of text"`
	Layers      []string `json:"layers" doc:"Those in text, of: working_memory, episodes, cues, patterns, goal_reminder"`
	Served      []string `json:"served" doc:"The ids of the memories in text, to publish with the turn"`
	RetrievalID string   `json:"retrieval_id,omitempty" doc:"For voting on the cues"`
}
