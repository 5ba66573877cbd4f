package ops

import (
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/pkg/schema"
)

// The retriever's operations. Each applies the request's user_id itself.
var (
	Cues          = rpc.Op[schema.CueRequest, schema.CueReply]{Name: "retriever.cues"}
	Briefing      = rpc.Op[schema.BriefingRequest, schema.Briefing]{Name: "retriever.briefing"}
	SearchHistory = rpc.Op[schema.HistoryRequest, schema.HistoryReply]{Name: "retriever.history"}
	Entity        = rpc.Op[schema.EntityRequest, schema.Entity]{Name: "retriever.entity"}
	RecordUsage   = rpc.Op[schema.UsageRequest, schema.UsageReply]{Name: "retriever.usage"}
)

// RepeatedCues is Cues for a prompt that replaces the last one, so it also gives what the session has seen.
var RepeatedCues = rpc.Op[schema.CueRequest, schema.CueReply]{Name: "retriever.repeated_cues"}

// TopPatterns gives the memories of type pattern that a briefing would put first, and records nothing.
var TopPatterns = rpc.Op[schema.BriefingRequest, []schema.Memory]{Name: "retriever.patterns"}

// RecordShown has the retriever record memories that another service chose and put before a session.
var RecordShown = rpc.Op[Shown, rpc.Empty]{Name: "retriever.shown"}

// Shown is some memories and the session that was shown them.
type Shown struct {
	SessionID string   `json:"session_id"`
	AgentType string   `json:"agent_type"`
	MemoryIDs []string `json:"memory_ids"`
}
