package client

import (
	"context"

	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/schema"
)

// Vote votes a served memory up or down, in place of the caller's earlier vote on it.
func (c *Client) Vote(ctx context.Context, vote schema.NewVote) (schema.Vote, error) {
	return api.CastVote.Call(ctx, c.http, vote)
}

// MyReports returns a page of the caller's open reports. The first page's cursor is empty.
func (c *Client) MyReports(ctx context.Context, cursor string) (schema.ReportPage, error) {
	return api.ListMyReports.Call(ctx, c.http, api.PageQuery{Cursor: cursor})
}

// MyReportsSummary counts the caller's open reports.
func (c *Client) MyReportsSummary(ctx context.Context) (schema.ReportSummary, error) {
	return api.GetMyReportsSummary.Call(ctx, c.http, nil)
}

// EditReport changes one of the caller's own reports.
func (c *Client) EditReport(ctx context.Context, voteID string, patch schema.ReportPatch) (schema.Vote, error) {
	return api.EditReport.Call(ctx, c.http, patch, voteID)
}

// RetractVote deletes one of the caller's own votes or reports.
func (c *Client) RetractVote(ctx context.Context, voteID string) error {
	_, err := api.RetractReport.Call(ctx, c.http, nil, voteID)
	return err
}

// Reports returns a page of everyone's open reports. It and the five below need the memory_feedback:review permission.
func (c *Client) Reports(ctx context.Context, cursor string) (schema.ReportPage, error) {
	return api.ListFeedbackEntries.Call(ctx, c.http, api.PageQuery{Cursor: cursor})
}

// ReportsSummary counts everyone's open reports.
func (c *Client) ReportsSummary(ctx context.Context) (schema.ReportSummary, error) {
	return api.GetReviewSummary.Call(ctx, c.http, nil)
}

// PendingReviews groups the open reports by file.
func (c *Client) PendingReviews(ctx context.Context) (schema.PendingReviews, error) {
	return api.ListPendingReviews.Call(ctx, c.http, nil)
}

// PendingSummary counts the reported files and their open reports.
func (c *Client) PendingSummary(ctx context.Context) (schema.PendingSummary, error) {
	return api.GetPendingSummary.Call(ctx, c.http, nil)
}

// IgnoreReport dismisses a report, and leaves its memory as it is.
func (c *Client) IgnoreReport(ctx context.Context, voteID string) (schema.Vote, error) {
	return api.IgnoreVote.Call(ctx, c.http, nil, voteID)
}

// ReviewQueue lists the memories that await a reviewer, the most useful first. A limit of 0 means 20.
func (c *Client) ReviewQueue(ctx context.Context, limit int) (schema.ReviewQueue, error) {
	return api.GetReviewQueue.Call(ctx, c.http, api.ReviewQuery{Limit: limit})
}

// ReportWrong withholds a memory until a reviewer decides. The reason may be empty.
func (c *Client) ReportWrong(ctx context.Context, id, reason string) (schema.Memory, error) {
	return api.ReportWrong.Call(ctx, c.http, api.WrongReason{Reason: reason}, id)
}

// Why returns a memory's audit trail and evidence, and the sessions that were served it.
func (c *Client) Why(ctx context.Context, id string) (schema.Provenance, error) {
	return api.TraceMemory.Call(ctx, c.http, nil, id)
}

// PurgeSession erases one of the caller's sessions, or for an administrator anyone's, and says where its words remain.
func (c *Client) PurgeSession(ctx context.Context, sessionID string) (schema.Purge, error) {
	return api.PurgeSession.Call(ctx, c.http, nil, sessionID)
}
