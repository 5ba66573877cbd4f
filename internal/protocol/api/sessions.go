package api

import (
	"net/http"

	"github.com/cairn/cairn/pkg/schema"
)

// Working memory.
var (
	ListSessions = Route[SessionsQuery, schema.SessionList]{
		ID: "list-sessions", Method: http.MethodGet, Path: "/sessions",
		Summary: "List one's own sessions, the latest first",
	}
	GetSession = Route[None, schema.WorkingMemory]{
		ID: "get-session", Method: http.MethodGet, Path: "/sessions/{id}",
		Summary: "Get a session's working memory",
	}
	ResumeSession = Route[None, schema.WorkingMemory]{
		ID: "resume-session", Method: http.MethodPost, Path: "/sessions/{id}/resume",
		Summary: "Get a session's working memory, with its episodes in the text",
	}
	DeleteSession = Route[None, Empty]{
		ID: "delete-session", Method: http.MethodDelete, Path: "/sessions/{id}",
		Summary: "Erase a session's working memory and episodes",
	}
	SetGoal = Route[NewGoal, schema.SessionChange]{
		ID: "set-goal", Method: http.MethodPost, Path: "/sessions/{id}/set_goal",
		Summary: "Replace the session's goal",
	}
	CreateTask = Route[NewTask, schema.SessionChange]{
		ID: "create-task", Method: http.MethodPost, Path: "/sessions/{id}/task_create",
		Summary: "Add a pending task",
	}
	UpdateTask = Route[TaskProgress, schema.SessionChange]{
		ID: "update-task", Method: http.MethodPost, Path: "/sessions/{id}/task_update",
		Summary: "Set a task's status",
	}
	RememberFact = Route[NewFact, schema.SessionChange]{
		ID: "remember-fact", Method: http.MethodPost, Path: "/sessions/{id}/remember",
		Summary: "Note a fact for the rest of the session",
	}
	EndSession = Route[SessionEnd, schema.WorkingMemory]{
		ID: "end-session", Method: http.MethodPost, Path: "/sessions/{id}/end",
		Summary: "Store an episode",
	}
	GetContext = Route[schema.ContextRequest, schema.ContextReply]{
		ID: "get-context", Method: http.MethodPost, Path: "/context",
		Summary: "Assemble what one turn should be told",
	}
)

// SessionsQuery asks for the latest sessions.
type SessionsQuery struct {
	Limit  int `query:"limit" doc:"50 by default, and 200 at most"`
	Offset int `query:"offset" minimum:"0" doc:"How many to skip"`
}

// NewGoal replaces a session's goal.
type NewGoal struct {
	Goal string `json:"goal"`
}

// NewTask is a task to add.
type NewTask struct {
	Subject     string `json:"subject"`
	Description string `json:"description,omitempty"`
}

// TaskProgress sets a task's status.
type TaskProgress struct {
	TaskID string            `json:"task_id"`
	Status schema.TaskStatus `json:"status" doc:"pending, in_progress, completed or blocked"`
}

// NewFact is a fact to keep for the session.
type NewFact struct {
	Content string `json:"content"`
}

// SessionEnd closes an episode.
type SessionEnd struct {
	Summary string `json:"summary,omitempty" doc:"Built from the goal, tasks and facts if absent"`
}
