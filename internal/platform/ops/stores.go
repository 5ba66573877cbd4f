package ops

import (
	"encoding/json"

	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/pkg/schema"
)

// The operations of the tiered store. Each is given a store's id, as its whole input or as About's ID.
// The argument of SaveStore and RestoreStore is the snapshot's name.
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
