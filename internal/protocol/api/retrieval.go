package api

import (
	"net/http"

	"github.com/cairn/cairn/pkg/schema"
)

// What an agent is told.
var (
	GetCues = Route[schema.CueRequest, schema.CueReply]{
		ID: "get-cues", Method: http.MethodPost, Path: "/cues",
		Summary: "Find the memories that fit a prompt or a tool call, if any do",
	}
	GetBriefing = Route[schema.BriefingRequest, schema.Briefing]{
		ID: "get-briefing", Method: http.MethodPost, Path: "/briefing",
		Summary: "Get what an agent should know before it starts",
	}
	SearchHistory = Route[schema.HistoryRequest, schema.HistoryReply]{
		ID: "search-history", Method: http.MethodPost, Path: "/history/search",
		Summary: "Search past turns",
	}
	RecordUsage = Route[schema.UsageRequest, schema.UsageReply]{
		ID: "record-usage", Method: http.MethodPost, Path: "/usage",
		Summary: "Count a use of memories that the caller listed itself",
	}
	GetEntity = Route[EntityQuery, schema.Entity]{
		ID: "get-entity", Method: http.MethodGet, Path: "/entities/{name...}",
		Summary: "List the memories that name an entity, and the entities named beside it",
	}
)

// EntityQuery says whose view of an entity to give.
type EntityQuery struct {
	AgentType string `query:"agent_type"`
	Limit     int    `query:"limit" minimum:"0" maximum:"200" doc:"50 by default"`
}
