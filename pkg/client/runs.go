package client

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/cairn/cairn/internal/lib/envscrub"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/schema"
)

// DistillOptions adjusts a pass.
type DistillOptions struct {
	// DryRun reports what the pass would do, and writes nothing.
	DryRun bool `json:"dry_run,omitempty"`
}

// Distill learns from the project's CI runs that have not been read yet, and returns once the memories can be found.
// Report a run by publishing an events.RunCompleted.
func (c *Client) Distill(ctx context.Context, options DistillOptions) (schema.DistillPass, error) {
	return api.Distill.Call(ctx, c.http, api.DistillRequest(options))
}

// Failures lists the project's 50 most frequent failures with their fixes, as many flaky ones, and the last pass.
func (c *Client) Failures(ctx context.Context) (schema.FailureOverview, error) {
	return api.ListFailures.Call(ctx, c.http, api.FailuresQuery{Limit: 50})
}

// ExplainLog finds the failures in a log of up to 64 MiB, the likeliest cause first. The server stores nothing.
func (c *Client) ExplainLog(ctx context.Context, log string) ([]schema.LogFailure, error) {
	scrubbed := strings.NewReader(envscrub.New(os.Environ()).Text(log))
	response, err := c.http.Send(ctx, api.ExplainLog.Method, api.ExplainLog.Path, "text/plain; charset=utf-8", scrubbed)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var reply api.LogFailures
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return nil, fmt.Errorf("read the log's failures: %w", err)
	}
	return reply.Failures, nil
}
