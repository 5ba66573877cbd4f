package ops

import (
	"encoding/json"

	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/pkg/schema"
)

// The operations of working memory. Those that take a string take a session's id.
var (
	GetSession    = rpc.Op[string, schema.WorkingMemory]{Name: "session.get"}
	ResumeSession = rpc.Op[string, schema.WorkingMemory]{Name: "session.resume"}
	DeleteSession = rpc.Op[string, rpc.Empty]{Name: "session.delete"}
	// ListSessions takes a limit.
	ListSessions = rpc.Op[int, schema.SessionList]{Name: "session.list"}

	SetGoal      = rpc.Op[About[string], schema.SessionChange]{Name: "session.set_goal"}
	CreateTask   = rpc.Op[About[schema.Task], schema.SessionChange]{Name: "session.task_create"}
	UpdateTask   = rpc.Op[About[schema.Task], schema.SessionChange]{Name: "session.task_update"}
	RememberFact = rpc.Op[About[string], schema.SessionChange]{Name: "session.remember"}
	// EndSession takes a summary, which may be empty.
	EndSession = rpc.Op[About[string], schema.WorkingMemory]{Name: "session.end"}

	Context = rpc.Op[schema.ContextRequest, schema.ContextReply]{Name: "session.context"}
)

// The operations of the tiered store. A string is a store's id, or under About a snapshot's name.
var (
	OpenStore       = rpc.Op[schema.OpenStoreRequest, schema.OpenedStore]{Name: "session.store_open"}
	StoreEntries    = rpc.Op[About[EntryBatch], schema.StoredEntries]{Name: "session.store_write"}
	RetrieveEntries = rpc.Op[About[EntryPage], schema.FoundEntries]{Name: "session.store_retrieve"}
	ForgetEntries   = rpc.Op[About[schema.EntryFilter], schema.DeletedEntries]{Name: "session.store_forget"}
	SaveStore       = rpc.Op[About[string], schema.StoreSnapshot]{Name: "session.store_save"}
	RestoreStore    = rpc.Op[About[string], schema.StoreSnapshot]{Name: "session.store_restore"}
	ClearStore      = rpc.Op[string, schema.DeletedEntries]{Name: "session.store_clear"}
	CloseStore      = rpc.Op[string, rpc.Empty]{Name: "session.store_close"}
)

// About is an argument, and the id of the session or store that it is for.
type About[T any] struct {
	ID       string `json:"id"`
	Argument T      `json:"argument"`
}

// MaxEntryBytes is how many bytes of entries go in one message, which leaves room for its envelope.
const MaxEntryBytes = 7 << 20

// EntryBatch is as much of a caller's batch as fits in a message.
type EntryBatch struct {
	Entries []json.RawMessage `json:"entries"`
	// First is the place of Entries[0] in the caller's batch.
	First int `json:"first"`
}

// EntryPage asks for as much of a query's result as fits in a message. The reply is truncated if there is more.
type EntryPage struct {
	schema.EntryQuery
	Skip int `json:"skip"`
}
