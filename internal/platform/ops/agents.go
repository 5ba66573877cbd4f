package ops

import (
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
