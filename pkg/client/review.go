package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/pkg/schema"
)

// Vote votes a served memory up or down, in place of the caller's earlier vote on it.
func (c *Client) Vote(ctx context.Context, vote schema.NewVote) (schema.Vote, error) {
	return httpcall.Call[schema.Vote](ctx, c.http, http.MethodPost, "/votes", vote)
}

// MyReports returns a page of the caller's open reports. The first page's cursor is empty.
func (c *Client) MyReports(ctx context.Context, cursor string) (schema.ReportPage, error) {
	return httpcall.Call[schema.ReportPage](ctx, c.http, http.MethodGet, "/votes/my-reports?cursor="+url.QueryEscape(cursor), nil)
}

// MyReportsSummary counts the caller's open reports.
func (c *Client) MyReportsSummary(ctx context.Context) (schema.ReportSummary, error) {
	return httpcall.Call[schema.ReportSummary](ctx, c.http, http.MethodGet, "/votes/my-reports-summary", nil)
}

// EditReport changes one of the caller's own reports.
func (c *Client) EditReport(ctx context.Context, voteID string, patch schema.ReportPatch) (schema.Vote, error) {
	return httpcall.Call[schema.Vote](ctx, c.http, http.MethodPut, httpcall.Path("/votes/report/%s", voteID), patch)
}

// RetractVote deletes one of the caller's own votes or reports.
func (c *Client) RetractVote(ctx context.Context, voteID string) error {
	return c.http.Do(ctx, http.MethodDelete, httpcall.Path("/votes/report/%s", voteID), nil, nil)
}

// Reports returns a page of everyone's open reports. It and the five below need the memory_feedback:review permission.
func (c *Client) Reports(ctx context.Context, cursor string) (schema.ReportPage, error) {
	return httpcall.Call[schema.ReportPage](ctx, c.http, http.MethodGet, "/votes/feedback-entries?cursor="+url.QueryEscape(cursor), nil)
}

// ReportsSummary counts everyone's open reports.
func (c *Client) ReportsSummary(ctx context.Context) (schema.ReportSummary, error) {
	return httpcall.Call[schema.ReportSummary](ctx, c.http, http.MethodGet, "/votes/review-summary", nil)
}

// PendingReviews groups the open reports by file.
func (c *Client) PendingReviews(ctx context.Context) (schema.PendingReviews, error) {
	return httpcall.Call[schema.PendingReviews](ctx, c.http, http.MethodGet, "/votes/pending-reviews", nil)
}

// PendingSummary counts the reported files and their open reports.
func (c *Client) PendingSummary(ctx context.Context) (schema.PendingSummary, error) {
	return httpcall.Call[schema.PendingSummary](ctx, c.http, http.MethodGet, "/votes/pending-reviews/summary", nil)
}

// IgnoreReport dismisses a report, and leaves its memory as it is.
func (c *Client) IgnoreReport(ctx context.Context, voteID string) (schema.Vote, error) {
	return httpcall.Call[schema.Vote](ctx, c.http, http.MethodPost, httpcall.Path("/votes/%s/ignore", voteID), nil)
}

// ReviewQueue lists the memories that await a reviewer, most served first. A limit of 0 means 20.
func (c *Client) ReviewQueue(ctx context.Context, limit int) (schema.ReviewQueue, error) {
	return httpcall.Call[schema.ReviewQueue](ctx, c.http, http.MethodGet, "/review?limit="+strconv.Itoa(limit), nil)
}

// ReportWrong withholds a memory until a reviewer decides. The reason may be empty.
func (c *Client) ReportWrong(ctx context.Context, id, reason string) (schema.Memory, error) {
	return c.onMemory(ctx, http.MethodPost, id, "/wrong", map[string]string{"reason": reason})
}

// Why returns a memory's audit trail and evidence, and the sessions that were served it.
func (c *Client) Why(ctx context.Context, id string) (schema.Provenance, error) {
	return httpcall.Call[schema.Provenance](ctx, c.http, http.MethodGet, httpcall.Path("/memories/%s/why", id), nil)
}

// PurgeSession erases one of the caller's sessions, or for an administrator anyone's, and says where its words remain.
func (c *Client) PurgeSession(ctx context.Context, sessionID string) (schema.Purge, error) {
	return httpcall.Call[schema.Purge](ctx, c.http, http.MethodDelete, httpcall.Path("/history/sessions/%s", sessionID), nil)
}
