package committer_test

import (
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

// conflict stores two lessons that disagree.
func (r mergeRig) conflict() (first, second schema.Memory) {
	r.T.Helper()
	first = r.learn(stated("a", "The upload timeout is 30 seconds.")).Memory
	second = r.learn(stated("b", "The upload timeout is 90 seconds.")).Memory
	r.wantDisputed(first, second)
	return r.now(first), r.now(second)
}

func (r mergeRig) wantDisputed(a, b schema.Memory) {
	r.T.Helper()
	a, b = r.now(a), r.now(b)
	if !slices.Equal(a.ConflictsWith, []string{b.ID}) || !slices.Equal(b.ConflictsWith, []string{a.ID}) {
		r.T.Fatalf("the two sides list %v and %v", a.ConflictsWith, b.ConflictsWith)
	}
	if a.Status != schema.StatusActive || b.Status != schema.StatusActive {
		r.T.Fatalf("the two sides are %s and %s", a.Status, b.Status)
	}
}

// wantAsBefore compares everything but what a new revision changes.
func (r mergeRig) wantAsBefore(earlier ...schema.Memory) {
	r.T.Helper()
	for _, want := range earlier {
		got := r.now(want)
		got.Revision, got.UpdatedAt = want.Revision, want.UpdatedAt
		if !reflect.DeepEqual(got, want) {
			r.T.Fatalf("the memory is\n%+v, and was\n%+v", got, want)
		}
	}
}

func (r mergeRig) do(op rpc.Op[string, schema.Memory], m schema.Memory) schema.Memory {
	r.T.Helper()
	return testrig.Must(op.Call(r.T.Context(), r.Bus.Conn, r.reviewer, m.ID))
}

func (r mergeRig) verifyAsSeen(m schema.Memory, verdict api.Verification) error {
	_, err := ops.VerifyAsSeen.Call(r.T.Context(), r.Bus.Conn, r.reviewer, ops.About[api.Verification]{ID: m.ID, Argument: verdict})
	return err
}

func (r mergeRig) rewrite(caller auth.Caller, m schema.Memory, content string) (schema.Memory, error) {
	return ops.EditMemory.Call(r.T.Context(), r.Bus.Conn, caller, ops.Edit{ID: m.ID, Patch: schema.MemoryPatch{Content: &content}})
}

func wantRefusal(t *testing.T, err error, status int, words string) {
	t.Helper()
	if err == nil || apierr.Status(err) != status || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a %d that says %q", err, status, words)
	}
}

func TestVerifyingOneSideSupersedesTheOtherUntilThatIsUndone(t *testing.T) {
	r := newMergeRig(t)
	kept, other := r.conflict()
	if verified := r.do(ops.VerifyMemory, kept); len(verified.ConflictsWith) != 0 {
		t.Errorf("the verified side still conflicts with %v", verified.ConflictsWith)
	}
	if lost := r.now(other); lost.Status != schema.StatusSuperseded || lost.SupersededBy != kept.ID {
		t.Fatalf("the other side is %+v", lost)
	}
	r.wantQueued()

	r.do(ops.UndoChange, kept)
	r.wantAsBefore(kept, other)

	if err := r.verifyAsSeen(kept, api.Verification{BothHold: true}); err != nil {
		t.Fatal(err)
	}
	r.wantQueued("new")
	r.do(ops.UndoChange, kept)
	r.wantAsBefore(kept, other)
}

func TestAVerifiedSideIsSupersededOnlyByName(t *testing.T) {
	r := newMergeRig(t)
	first, second := r.conflict()
	if err := r.verifyAsSeen(first, api.Verification{Supersedes: &[]string{}}); err != nil {
		t.Fatal(err)
	}
	r.do(ops.VerifyMemory, second)
	r.wantDisputed(first, second)

	if err := r.verifyAsSeen(second, api.Verification{Supersedes: &[]string{first.ID}}); err != nil {
		t.Fatal(err)
	}
	if status := r.now(first).Status; status != schema.StatusSuperseded {
		t.Errorf("the side that was named is %s", status)
	}
}

func TestAConflictComesBackWithTheSideThatWasDeleted(t *testing.T) {
	r := newMergeRig(t)
	first, second := r.conflict()
	for _, back := range []rpc.Op[string, schema.Memory]{ops.UndoChange, ops.RestoreMemory} {
		r.do(ops.DeleteMemory, first)
		r.wantQueued("new")
		r.do(back, first)
		r.wantDisputed(first, second)

		r.do(ops.DeleteMemory, first)
		r.do(ops.DeleteMemory, second)
		if alone := r.do(back, first); len(alone.ConflictsWith) != 0 {
			t.Errorf("it conflicts with a deleted memory: %v", alone.ConflictsWith)
		}
		r.do(back, second)
		r.wantDisputed(first, second)
	}
}

func TestUndoWalksBackThroughOnesOwnChangesAndNoFurther(t *testing.T) {
	r := newMergeRig(t)
	m := r.learn(stated("a", oldLimit)).Memory
	r.learn(stated("b", oldLimit))
	retraction := lesson.Retraction{SessionID: "a", Content: oldLimit, Reason: "That was wrong."}
	testrig.Must(ops.Learn.Call(t.Context(), r.Bus.Conn, r.reviewer, lesson.Classified{Retractions: []lesson.Retraction{retraction}}))
	testrig.Must(ops.ReportWrong.Call(t.Context(), r.Bus.Conn, r.reviewer, ops.About[string]{ID: m.ID}))
	m = r.now(m)

	testrig.Must(r.rewrite(r.reviewer, m, "Uploads never time out."))
	r.do(ops.VerifyMemory, m)
	r.do(ops.DeleteMemory, m)
	_, err := ops.UndoChange.Call(t.Context(), r.Bus.Conn, testrig.Caller("another", auth.Reviewer), m.ID)
	wantRefusal(t, err, http.StatusConflict, "no recent change")
	for range 3 {
		r.do(ops.UndoChange, m)
	}
	r.wantAsBefore(m)
	r.wantQueued("doubted", "withheld")

	r.do(ops.VerifyMemory, m)
	testrig.Must(r.rewrite(testrig.Caller("writer", auth.Writer), m, "Uploads time out after a minute."))
	_, err = ops.UndoChange.Call(t.Context(), r.Bus.Conn, r.reviewer, m.ID)
	wantRefusal(t, err, http.StatusConflict, "changed since")
}

func TestAVerdictIsOnlyForTheTextThatWasSeen(t *testing.T) {
	r, writer := newMergeRig(t), testrig.Caller("writer", auth.Writer)
	m := r.learn(stated("a", oldLimit)).Memory
	testrig.Must(r.rewrite(writer, m, "Uploads never time out."))
	wantRefusal(t, r.verifyAsSeen(m, api.Verification{Revision: m.Revision}), http.StatusConflict, "someone else has changed it")

	r.do(ops.VerifyMemory, m)
	if own := testrig.Must(r.rewrite(r.reviewer, m, "Uploads do not time out.")); own.Confidence != schema.ConfidenceVerified {
		t.Errorf("a reviewer's rewrite left %v", own.Confidence)
	}
	if later := testrig.Must(r.rewrite(writer, m, "Uploads time out at once.")); later.Confidence != schema.ConfidenceManual {
		t.Errorf("a writer's rewrite left %v", later.Confidence)
	}

	r.do(ops.DeleteMemory, m)
	_, err := r.rewrite(writer, m, "Too late.")
	wantRefusal(t, err, http.StatusConflict, "is deleted")
}

func TestAMergedEntrySaysSoAndReplacesNothing(t *testing.T) {
	r := newMergeRig(t)
	entry := schema.NewMemory{Type: schema.TypePattern, Category: "api", Title: "Paging", Content: "Page by cursor.", CodeExample: "next()"}
	first := testrig.Must(ops.CreateMemory.Call(t.Context(), r.Bus.Conn, r.reviewer, entry))
	entry.Category, entry.CodeExample = "ui", "more()"
	second := testrig.Must(ops.CreateMemory.Call(t.Context(), r.Bus.Conn, testrig.Caller("writer", auth.Writer), entry))
	if first.Merged || !second.Merged || second.ID != first.ID || second.CodeExample != "next()" || second.Category != "api" {
		t.Errorf("the entries gave %+v and %+v", first, second)
	}
}

func TestAWriterWithdrawsTheirOwnEntryAndOverrulesNobody(t *testing.T) {
	r, author := newMergeRig(t), testrig.Caller("author", auth.Writer)
	entry := schema.NewMemory{Type: schema.TypePattern, Title: "Paging", Content: "Page by cursor."}
	m := testrig.Must(ops.CreateMemory.Call(t.Context(), r.Bus.Conn, author, entry)).Memory
	try := func(op rpc.Op[string, schema.Memory], caller auth.Caller) error {
		_, err := op.Call(t.Context(), r.Bus.Conn, caller, m.ID)
		return err
	}
	must := func(op rpc.Op[string, schema.Memory]) { testrig.Must(op.Call(t.Context(), r.Bus.Conn, author, m.ID)) }

	wantRefusal(t, try(ops.DeleteMemory, testrig.Caller("other", auth.Writer)), http.StatusForbidden, "your own entry")
	must(ops.DeleteMemory)
	must(ops.RestoreMemory)

	r.do(ops.DeleteMemory, m)
	wantRefusal(t, try(ops.RestoreMemory, author), http.StatusForbidden, "reviewer")
	r.do(ops.RestoreMemory, m)

	testrig.Must(ops.ReportWrong.Call(t.Context(), r.Bus.Conn, r.reviewer, ops.About[string]{ID: m.ID}))
	must(ops.DeleteMemory)
	wantRefusal(t, try(ops.RestoreMemory, author), http.StatusForbidden, "reviewer")
	must(ops.UndoChange)
	r.wantQueued("withheld")
}

func TestEachAnswerToAProposalCanBeUndone(t *testing.T) {
	r := newGateRig(t)
	served := r.now(r.approved(stated("a", "The upload timeout is 30 seconds.")))
	rival := r.now(r.learn(stated("b", "The upload timeout is 90 seconds.")).Memory)
	answers := []func(schema.Memory){
		func(m schema.Memory) { r.do(ops.VerifyMemory, m) },
		func(m schema.Memory) { r.answer(ops.ApproveMemory, m) },
		func(m schema.Memory) { r.answer(ops.RejectMemory, m) },
	}
	for _, answer := range append(answers, func(m schema.Memory) { r.do(ops.DeleteMemory, m) }) {
		answer(rival)
		r.do(ops.UndoChange, rival)
		r.wantAsBefore(served, rival)
	}

	r.do(ops.DeleteMemory, rival)
	finding := schema.Finding{ID: served.ID, Revision: r.now(served).Revision, Gone: "the code no longer has upload.go"}
	testrig.Must(ops.ApplyCheck.Call(t.Context(), r.Bus.Conn, r.reviewer, schema.CheckReport{Commit: "abc", Findings: []schema.Finding{finding}}))
	for _, answer := range answers {
		answer(served)
		r.do(ops.UndoChange, served)
		r.wantAsBefore(served)
		r.wantQueued("proposed")
	}
}
