package client

import (
	"context"

	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/schema"
)

// Memories returns one page of the project's memories, newest first.
func (c *Client) Memories(ctx context.Context, filter schema.MemoryFilter) (schema.MemoryPage, error) {
	return api.ListMemories.Call(ctx, c.http, filter)
}

// Memory returns one memory. Here and below, an id may be shortened to four or more characters.
func (c *Client) Memory(ctx context.Context, id string) (schema.Memory, error) {
	return api.GetMemory.Call(ctx, c.http, nil, id)
}

// CreateMemory adds a person's memory, which a search finds as soon as this returns.
func (c *Client) CreateMemory(ctx context.Context, entry schema.NewMemory) (schema.Memory, error) {
	saved, err := api.CreateMemory.Call(ctx, c.http, entry)
	return saved.Memory, err
}

// EditMemory changes the fields that patch sets.
func (c *Client) EditMemory(ctx context.Context, id string, patch schema.MemoryPatch) (schema.Memory, error) {
	return api.EditMemory.Call(ctx, c.http, patch, id)
}

// VerifyMemory marks a memory as verified by a person. It supersedes the unverified memories that it conflicts with.
func (c *Client) VerifyMemory(ctx context.Context, id string) (schema.Memory, error) {
	return api.VerifyMemory.Call(ctx, c.http, api.Verification{}, id)
}

// DeleteMemory stops a memory from being served. RestoreMemory undoes it.
func (c *Client) DeleteMemory(ctx context.Context, id string) (schema.Memory, error) {
	return api.DeleteMemory.Call(ctx, c.http, nil, id)
}

// RestoreMemory makes a deleted, superseded, stale or withheld memory active again.
func (c *Client) RestoreMemory(ctx context.Context, id string) (schema.Memory, error) {
	return api.RestoreMemory.Call(ctx, c.http, nil, id)
}

// Stats counts the project's active memories, or only those of one agent type.
func (c *Client) Stats(ctx context.Context, agentType string) (schema.Stats, error) {
	return api.GetStats.Call(ctx, c.http, api.StatsQuery{AgentType: agentType})
}
