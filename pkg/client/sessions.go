package client

import (
	"context"

	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/schema"
)

// Session returns a session's working memory, which is empty if nothing was written to it.
func (c *Client) Session(ctx context.Context, id string) (schema.WorkingMemory, error) {
	return api.GetSession.Call(ctx, c.http, nil, id)
}

// Sessions lists up to limit of the user's sessions that have working memory, the latest first. A limit of 0 means 50.
func (c *Client) Sessions(ctx context.Context, limit int) ([]schema.SessionSummary, error) {
	list, err := api.ListSessions.Call(ctx, c.http, api.SessionsQuery{Limit: limit})
	return list.Sessions, err
}

// ResumeSession is Session for when a session starts again: its text also lists the session's episodes.
func (c *Client) ResumeSession(ctx context.Context, id string) (schema.WorkingMemory, error) {
	return api.ResumeSession.Call(ctx, c.http, nil, id)
}

// EndSession stores an episode: the summary, or if that is empty, one built from the goal, tasks and facts.
func (c *Client) EndSession(ctx context.Context, id, summary string) (schema.WorkingMemory, error) {
	return api.EndSession.Call(ctx, c.http, api.SessionEnd{Summary: summary}, id)
}

// DeleteSession erases a session's working memory and episodes.
func (c *Client) DeleteSession(ctx context.Context, id string) error {
	_, err := api.DeleteSession.Call(ctx, c.http, nil, id)
	return err
}

// SetGoal replaces a session's goal.
func (c *Client) SetGoal(ctx context.Context, sessionID, goal string) (schema.SessionChange, error) {
	return api.SetGoal.Call(ctx, c.http, api.NewGoal{Goal: goal}, sessionID)
}

// CreateTask adds a pending task, whose number is the reply's TaskID. The description may be empty.
func (c *Client) CreateTask(ctx context.Context, sessionID, subject, description string) (schema.SessionChange, error) {
	return api.CreateTask.Call(ctx, c.http, api.NewTask{Subject: subject, Description: description}, sessionID)
}

// UpdateTask sets a task's status.
func (c *Client) UpdateTask(ctx context.Context, sessionID, taskID string, status schema.TaskStatus) (schema.SessionChange, error) {
	return api.UpdateTask.Call(ctx, c.http, api.TaskProgress{TaskID: taskID, Status: status}, sessionID)
}

// RememberFact notes a fact for the rest of a session.
func (c *Client) RememberFact(ctx context.Context, sessionID, content string) (schema.SessionChange, error) {
	return api.RememberFact.Call(ctx, c.http, api.NewFact{Content: content}, sessionID)
}

// Context assembles what one turn should be told.
func (c *Client) Context(ctx context.Context, request schema.ContextRequest) (schema.ContextReply, error) {
	return api.GetContext.Call(ctx, c.http, request)
}
