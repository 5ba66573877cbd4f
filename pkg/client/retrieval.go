package client

import (
	"context"

	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/schema"
)

// Cues asks what an agent should be told now. No cues is the answer when nothing is relevant.
// Here and below, an empty agent type is taken from CAIRN_AGENT_TYPE.
func (c *Client) Cues(ctx context.Context, request schema.CueRequest) (schema.CueReply, error) {
	request.AgentType = agentTypeOr(request.AgentType)
	return api.GetCues.Call(ctx, c.http, request)
}

// Briefing asks what an agent should know before it starts.
func (c *Client) Briefing(ctx context.Context, request schema.BriefingRequest) (schema.Briefing, error) {
	request.AgentType = agentTypeOr(request.AgentType)
	return api.GetBriefing.Call(ctx, c.http, request)
}

// SearchHistory searches the past turns that the caller may see.
func (c *Client) SearchHistory(ctx context.Context, request schema.HistoryRequest) (schema.HistoryReply, error) {
	return api.SearchHistory.Call(ctx, c.http, request)
}

// Entity returns the memories that name a file, symbol or package, as an agent of a type is served them.
// The type may be empty.
func (c *Client) Entity(ctx context.Context, name, agentType string) (schema.Entity, error) {
	return api.GetEntity.Call(ctx, c.http, api.EntityQuery{AgentType: agentTypeOr(agentType)}, name)
}

// RecordUsage counts a use of each memory, for a program that chose them from a listing.
func (c *Client) RecordUsage(ctx context.Context, ids ...string) (schema.UsageReply, error) {
	return api.RecordUsage.Call(ctx, c.http, schema.UsageRequest{IDs: append([]string{}, ids...)})
}
