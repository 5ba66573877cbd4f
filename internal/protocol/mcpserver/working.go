package mcpserver

import (
	"context"

	"github.com/cairn/cairn/internal/domain/injected"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/schema"
)

type inSession struct {
	SessionID string `json:"session_id,omitempty" jsonschema:"Leave it out unless you were given one"`
}

type goalInput struct {
	Goal string `json:"goal" jsonschema:"What the user wants achieved, in one sentence"`
	inSession
}

type taskInput struct {
	Subject     string `json:"subject" jsonschema:"The task in a few words"`
	Description string `json:"description,omitempty" jsonschema:"Detail that you will need when you come back to it"`
	inSession
}

type statusInput struct {
	TaskID string `json:"task_id" jsonschema:"As task_create gave it: t1, t2 and so on"`
	Status string `json:"status" jsonschema:"One of pending, in_progress, completed, blocked"`
	inSession
}

type factInput struct {
	Content string `json:"content" jsonschema:"One short fact"`
	inSession
}

func (t tools) addWorking() {
	add(t, "set_goal", "Set the goal of this session, replacing any earlier one. Use it when a task of several steps begins or the user "+
		"changes direction. It survives context compaction. A sub-agent should leave the goal to its coordinator.", false,
		func(ctx context.Context, in goalInput) (string, error) {
			return act(ctx, t, in.SessionID, api.SetGoal, api.NewGoal{Goal: in.Goal})
		})
	add(t, "task_create", "Add a task to this session's todo list, which survives context compaction and is shared with sub-agents. "+
		"Use it to plan work of three or more steps. Returns the task's id.", false,
		func(ctx context.Context, in taskInput) (string, error) {
			return act(ctx, t, in.SessionID, api.CreateTask, api.NewTask{Subject: in.Subject, Description: in.Description})
		})
	add(t, "task_update", "Change a task's status. Use it when you start a task, finish it, or find it blocked.", false,
		func(ctx context.Context, in statusInput) (string, error) {
			return act(ctx, t, in.SessionID, api.UpdateTask, api.TaskProgress{TaskID: in.TaskID, Status: schema.TaskStatus(in.Status)})
		})
	add(t, "remember", "Keep a fact for the rest of this session only, safe from context compaction: a value, a location, a constraint "+
		"that you will need again. For a lesson that later sessions and teammates should have, use memory_save instead.", false,
		func(ctx context.Context, in factInput) (string, error) {
			return act(ctx, t, in.SessionID, api.RememberFact, api.NewFact{Content: in.Content})
		})
}

// act changes a session's working memory, by default the caller's own session's.
func act[In any](ctx context.Context, t tools, session string, route api.Route[In, schema.SessionChange], in In) (string, error) {
	if session == "" {
		session = t.session(ctx)
	}
	change, err := route.Call(ctx, t.API, in, session)
	if err != nil {
		return "", err
	}
	return change.Message + "\n\n" + injected.Wrap(change.Text), nil
}
