package ops

import (
	"time"

	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/pkg/schema"
)

// An agent's operations. Each is About the agent's type.
var (
	Remember = rpc.Op[About[schema.RememberRequest], schema.Memory]{Name: "committer.remember"}
	Apply    = rpc.Op[About[schema.ApplyRequest], schema.Memory]{Name: "committer.apply"}
	Validate = rpc.Op[About[schema.ValidateRequest], schema.Memory]{Name: "committer.validate"}

	Recall          = rpc.Op[About[schema.RecallRequest], schema.Recalled]{Name: "retriever.agent-recall"}
	Search          = rpc.Op[About[schema.SearchRequest], schema.Recalled]{Name: "retriever.agent-search"}
	LearnFromOthers = rpc.Op[About[schema.LearnRequest], schema.Recalled]{Name: "retriever.agent-learn"}
	BestPractices   = rpc.Op[About[schema.BestPracticesRequest], schema.Recalled]{Name: "retriever.agent-best"}
)

// The operations of feedback. A string, or the id of an About, is a vote's id.
var (
	CastVote    = rpc.Op[schema.NewVote, schema.Vote]{Name: "committer.vote"}
	EditReport  = rpc.Op[About[schema.ReportPatch], schema.Vote]{Name: "committer.vote-edit"}
	RetractVote = rpc.Op[string, rpc.Empty]{Name: "committer.vote-retract"}
	IgnoreVote  = rpc.Op[string, schema.Vote]{Name: "committer.vote-ignore"}
)

// ReportWrong takes a reason About a memory, and withholds it until a reviewer decides.
var ReportWrong = rpc.Op[About[string], schema.Memory]{Name: "committer.wrong"}

// PurgeSession erases a session everywhere. A caller reaches only its own part of it, unless it is an administrator.
var PurgeSession = rpc.Op[string, schema.Purge]{Name: "committer.purge", Timeout: 10 * time.Minute}

// PurgeQueries is the retriever's part of PurgeSession, and says how many queries it erased.
var PurgeQueries = rpc.Op[string, int]{Name: "retriever.purge"}

// RecordShown has the retriever record memories that another service chose and put before a session.
var RecordShown = rpc.Op[Shown, rpc.Empty]{Name: "retriever.shown"}

// Shown is some memories and the session that was shown them.
type Shown struct {
	SessionID string   `json:"session_id"`
	AgentType string   `json:"agent_type"`
	MemoryIDs []string `json:"memory_ids"`
}
