package gateway

import (
	"context"
	"net/http"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
)

type newGoal struct {
	Goal string `json:"goal"`
}

type newTask struct {
	Subject     string `json:"subject"`
	Description string `json:"description,omitempty"`
}

type taskProgress struct {
	TaskID string            `json:"task_id"`
	Status schema.TaskStatus `json:"status" doc:"pending, in_progress, completed or blocked"`
}

type newFact struct {
	Content string `json:"content"`
}

type sessionEnd struct {
	Summary string `json:"summary,omitempty" doc:"Built from the goal, tasks and facts if absent"`
}

func (s *Service) addSessionRoutes() {
	handle(s, route{ID: "list-sessions", Method: http.MethodGet, Path: "/sessions", Needs: auth.Read, Summary: "List one's own sessions, the latest first"},
		func(ctx context.Context, caller auth.Caller, in *struct {
			Limit int `query:"limit" doc:"50 by default, and 200 at most"`
		},
		) (schema.SessionList, error) {
			return ops.ListSessions.Call(ctx, s.env.Bus.Conn, caller, in.Limit)
		})
	forwardID(s, route{ID: "get-session", Method: http.MethodGet, Path: "/sessions/{id}", Needs: auth.Read, Summary: "Get a session's working memory"}, ops.GetSession)
	forwardID(s, route{ID: "resume-session", Method: http.MethodPost, Path: "/sessions/{id}/resume", Needs: auth.Read, Summary: "Get a session's working memory, with its episodes in the text"}, ops.ResumeSession)
	forwardID(s, route{ID: "delete-session", Method: http.MethodDelete, Path: "/sessions/{id}", Needs: auth.Write, Summary: "Erase a session's working memory and episodes"}, ops.DeleteSession)

	sessionAction(s, "set-goal", "set_goal", "Replace the session's goal", ops.SetGoal, func(in newGoal) string { return in.Goal })
	sessionAction(s, "create-task", "task_create", "Add a pending task", ops.CreateTask,
		func(in newTask) schema.Task { return schema.Task{Subject: in.Subject, Description: in.Description} })
	sessionAction(s, "update-task", "task_update", "Set a task's status", ops.UpdateTask,
		func(in taskProgress) schema.Task { return schema.Task{ID: in.TaskID, Status: in.Status} })
	sessionAction(s, "remember-fact", "remember", "Note a fact for the rest of the session", ops.RememberFact, func(in newFact) string { return in.Content })
	sessionAction(s, "end-session", "end", "Store an episode", ops.EndSession, func(in sessionEnd) string { return in.Summary })

	forward(s, route{ID: "get-context", Method: http.MethodPost, Path: "/context", Needs: auth.Read, Summary: "Assemble what one turn should be told"}, ops.Context)
}

// sessionAction adds POST /sessions/{id}/<action>.
func sessionAction[Body, Argument, Out any](s *Service, id, action, summary string, op rpc.Op[ops.About[Argument], Out], argument func(Body) Argument) {
	handle(s, route{ID: id, Method: http.MethodPost, Path: "/sessions/{id}/" + action, Needs: auth.Write, Summary: summary},
		func(ctx context.Context, caller auth.Caller, in *struct {
			ID   string `path:"id"`
			Body Body
		},
		) (Out, error) {
			return op.Call(ctx, s.env.Bus.Conn, caller, ops.About[Argument]{ID: in.ID, Argument: argument(in.Body)})
		})
}
