package client

import (
	"context"
	"fmt"
	"net/http"

	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/pkg/schema"
)

// Session returns a session's working memory, which is empty if nothing was written to it.
func (c *Client) Session(ctx context.Context, id string) (schema.WorkingMemory, error) {
	return httpcall.Call[schema.WorkingMemory](ctx, c.http, http.MethodGet, httpcall.Path("/sessions/%s", id), nil)
}

// Sessions lists up to limit of the user's sessions that have working memory, the latest first. A limit of 0 means 50.
func (c *Client) Sessions(ctx context.Context, limit int) ([]schema.SessionSummary, error) {
	list, err := httpcall.Call[schema.SessionList](ctx, c.http, http.MethodGet, fmt.Sprint("/sessions?limit=", limit), nil)
	return list.Sessions, err
}

// ResumeSession is Session for when a session starts again: its text also lists the session's episodes.
func (c *Client) ResumeSession(ctx context.Context, id string) (schema.WorkingMemory, error) {
	return httpcall.Call[schema.WorkingMemory](ctx, c.http, http.MethodPost, httpcall.Path("/sessions/%s/resume", id), nil)
}

// EndSession stores an episode: the summary, or if that is empty, one built from the goal, tasks and facts.
func (c *Client) EndSession(ctx context.Context, id, summary string) (schema.WorkingMemory, error) {
	return httpcall.Call[schema.WorkingMemory](ctx, c.http, http.MethodPost, httpcall.Path("/sessions/%s/end", id), map[string]string{"summary": summary})
}

// DeleteSession erases a session's working memory and episodes.
func (c *Client) DeleteSession(ctx context.Context, id string) error {
	return c.http.Do(ctx, http.MethodDelete, httpcall.Path("/sessions/%s", id), nil, nil)
}

// SetGoal replaces a session's goal.
func (c *Client) SetGoal(ctx context.Context, sessionID, goal string) (schema.SessionChange, error) {
	return c.act(ctx, sessionID, "set_goal", map[string]string{"goal": goal})
}

// CreateTask adds a pending task, whose number is the reply's TaskID. The description may be empty.
func (c *Client) CreateTask(ctx context.Context, sessionID, subject, description string) (schema.SessionChange, error) {
	return c.act(ctx, sessionID, "task_create", map[string]string{"subject": subject, "description": description})
}

// UpdateTask sets a task's status.
func (c *Client) UpdateTask(ctx context.Context, sessionID, taskID string, status schema.TaskStatus) (schema.SessionChange, error) {
	return c.act(ctx, sessionID, "task_update", map[string]string{"task_id": taskID, "status": string(status)})
}

// RememberFact notes a fact for the rest of a session.
func (c *Client) RememberFact(ctx context.Context, sessionID, content string) (schema.SessionChange, error) {
	return c.act(ctx, sessionID, "remember", map[string]string{"content": content})
}

func (c *Client) act(ctx context.Context, sessionID, action string, body map[string]string) (schema.SessionChange, error) {
	return httpcall.Call[schema.SessionChange](ctx, c.http, http.MethodPost, httpcall.Path("/sessions/%s/%s", sessionID, action), body)
}

// Context assembles what one turn should be told.
func (c *Client) Context(ctx context.Context, request schema.ContextRequest) (schema.ContextReply, error) {
	return httpcall.Call[schema.ContextReply](ctx, c.http, http.MethodPost, "/context", request)
}
