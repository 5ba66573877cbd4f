package ops

import (
	"time"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/domain/reflection"
	"github.com/cairn/cairn/internal/platform/rpc"
)

// The classifier's operations for reflection. Each keeps to the caller's own sessions.
var (
	// NoteSessionEnd makes the session with that id due. A hook is waiting, and idleness will do the same later.
	NoteSessionEnd      = rpc.Op[string, rpc.Empty]{Name: "classifier.session-end", Timeout: time.Second}
	PlanReflections     = rpc.Op[reflection.SessionSelection, reflection.ReflectionPlan]{Name: "classifier.reflection-plan", Timeout: 5 * time.Minute}
	ClaimReflection     = rpc.Op[reflection.ReflectionClaim, reflection.ReflectionRequests]{Name: "classifier.reflection-claim", Timeout: 2 * time.Minute}
	AnswerReflection    = rpc.Op[ReflectionReply, reflection.Reflection]{Name: "classifier.reflection-answer"}
	GetReflectionStatus = rpc.Op[rpc.Empty, reflection.ReflectionStatus]{Name: "classifier.reflection-status"}
)

// UndoReflection takes back what the reflection with that id did.
var UndoReflection = rpc.Op[string, reflection.Reflection]{Name: "committer.reflection-undo"}

// ReflectionReply is an answer and its reflection.
type ReflectionReply struct {
	ID     string                      `json:"id"`
	Answer reflection.ReflectionAnswer `json:"answer"`
}

// Relearning has the classifier read a project's history again, and the committer make up the difference.
var (
	Relearn         = rpc.Op[reflection.RelearnRequest, reflection.Relearnt]{Name: "classifier.relearn", Timeout: time.Hour}
	ApplyRelearning = rpc.Op[Relearning, reflection.Relearnt]{Name: "committer.relearn", Timeout: 30 * time.Minute}
)

// Relearning is what history teaches that is not stored, and what is stored that it no longer teaches.
type Relearning struct {
	Candidates []lesson.Candidate `json:"candidates"`
	Proposals  []lesson.Proposal  `json:"proposals"`
	DryRun     bool               `json:"dry_run"`
}
