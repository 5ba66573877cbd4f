package ops

import (
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/schema"
)

// The operations of working memory. Those that take a string take a session's id.
var (
	GetSession    = rpc.Op[string, schema.WorkingMemory]{Name: "session.get"}
	ResumeSession = rpc.Op[string, schema.WorkingMemory]{Name: "session.resume"}
	DeleteSession = rpc.Op[string, rpc.Empty]{Name: "session.delete"}
	// ListSessions takes a limit.
	ListSessions = rpc.Op[int, schema.SessionList]{Name: "session.list"}
	PageSessions = rpc.Op[api.SessionsQuery, schema.SessionList]{Name: "session.page"}

	SetGoal      = rpc.Op[About[string], schema.SessionChange]{Name: "session.set_goal"}
	CreateTask   = rpc.Op[About[schema.Task], schema.SessionChange]{Name: "session.task_create"}
	UpdateTask   = rpc.Op[About[schema.Task], schema.SessionChange]{Name: "session.task_update"}
	RememberFact = rpc.Op[About[string], schema.SessionChange]{Name: "session.remember"}
	// EndSession takes a summary, which may be empty.
	EndSession = rpc.Op[About[string], schema.WorkingMemory]{Name: "session.end"}

	Context = rpc.Op[schema.ContextRequest, schema.ContextReply]{Name: "session.context"}
)
