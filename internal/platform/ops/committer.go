package ops

import (
	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/pkg/schema"
)

// The committer's operations on one memory. An id may be shortened.
var (
	CreateMemory  = rpc.Op[schema.NewMemory, api.SavedEntry]{Name: "committer.create"}
	EditMemory    = rpc.Op[Edit, schema.Memory]{Name: "committer.edit"}
	VerifyMemory  = rpc.Op[string, schema.Memory]{Name: "committer.verify"}
	DeleteMemory  = rpc.Op[string, schema.Memory]{Name: "committer.delete"}
	RestoreMemory = rpc.Op[string, schema.Memory]{Name: "committer.restore"}
	ApproveMemory = rpc.Op[About[api.ProposalAsSeen], schema.Memory]{Name: "committer.approve"}
	RejectMemory  = rpc.Op[About[api.ProposalAsSeen], schema.Memory]{Name: "committer.reject"}
	VerifyAsSeen  = rpc.Op[About[api.Verification], schema.Memory]{Name: "committer.verify-as-seen"}
	UndoChange    = rpc.Op[string, schema.Memory]{Name: "committer.undo"}
)

// Learn merges candidates as the queue would, at once, and says what became of each.
var Learn = rpc.Op[lesson.Classified, []lesson.Result]{Name: "committer.learn"}

// Edit is a patch and its memory.
type Edit struct {
	ID    string             `json:"id"`
	Patch schema.MemoryPatch `json:"patch"`
}
