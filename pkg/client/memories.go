package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/pkg/schema"
)

// Memories returns one page of the project's memories, newest first.
func (c *Client) Memories(ctx context.Context, filter schema.MemoryFilter) (schema.MemoryPage, error) {
	query := url.Values{}
	for name, value := range map[string]string{
		"type": string(filter.Type), "category": filter.Category, "tag": filter.Tag, "status": string(filter.Status),
		"source": string(filter.Source), "agent_type": filter.AgentType, "q": filter.Q, "cursor": filter.Cursor,
		"min_quality": strconv.FormatFloat(filter.MinQuality, 'f', -1, 64), "limit": strconv.Itoa(filter.Limit),
	} {
		if value != "" {
			query.Set(name, value)
		}
	}
	return httpcall.Call[schema.MemoryPage](ctx, c.http, http.MethodGet, "/memories?"+query.Encode(), nil)
}

// Memory returns one memory. Here and below, an id may be shortened to four or more characters.
func (c *Client) Memory(ctx context.Context, id string) (schema.Memory, error) {
	return c.onMemory(ctx, http.MethodGet, id, "", nil)
}

// CreateMemory adds a person's memory, which a search finds as soon as this returns.
func (c *Client) CreateMemory(ctx context.Context, entry schema.NewMemory) (schema.Memory, error) {
	return httpcall.Call[schema.Memory](ctx, c.http, http.MethodPost, "/memories", entry)
}

// EditMemory changes the fields that patch sets.
func (c *Client) EditMemory(ctx context.Context, id string, patch schema.MemoryPatch) (schema.Memory, error) {
	return c.onMemory(ctx, http.MethodPatch, id, "", patch)
}

// VerifyMemory marks a memory as verified by a person.
func (c *Client) VerifyMemory(ctx context.Context, id string) (schema.Memory, error) {
	return c.onMemory(ctx, http.MethodPost, id, "/verify", nil)
}

// DeleteMemory stops a memory from being served. RestoreMemory undoes it.
func (c *Client) DeleteMemory(ctx context.Context, id string) (schema.Memory, error) {
	return c.onMemory(ctx, http.MethodDelete, id, "", nil)
}

// RestoreMemory makes a deleted, superseded, stale or withheld memory active again.
func (c *Client) RestoreMemory(ctx context.Context, id string) (schema.Memory, error) {
	return c.onMemory(ctx, http.MethodPost, id, "/restore", nil)
}

// Stats counts the project's active memories, or only those of one agent type.
func (c *Client) Stats(ctx context.Context, agentType string) (schema.Stats, error) {
	return httpcall.Call[schema.Stats](ctx, c.http, http.MethodGet, "/stats?agent_type="+url.QueryEscape(agentType), nil)
}

func (c *Client) onMemory(ctx context.Context, method, id, action string, in any) (schema.Memory, error) {
	return httpcall.Call[schema.Memory](ctx, c.http, method, httpcall.Path("/memories/%s", id)+action, in)
}
