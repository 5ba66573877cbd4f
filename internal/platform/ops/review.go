package ops

import (
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/pkg/schema"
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
