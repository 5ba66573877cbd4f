package committer_test

import (
	"net/http"
	"testing"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/review"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

func (r mergeRig) judge(event, session, memoryID string, judgement lesson.Judgement) {
	verdict := lesson.Verdict{MemoryID: memoryID, SessionID: session, Judgement: judgement}
	r.Deliver(bus.Candidates, r.Origin(event), lesson.Classified{UserID: "developer", Verdicts: []lesson.Verdict{verdict}})
	r.Drain()
}

func TestAVerdictCountsOnceForASession(t *testing.T) {
	r := newMergeRig(t)
	m := r.learn(stated("teacher", oldLimit)).Memory
	r.judge("1", "a", m.ID, lesson.Irrelevant)
	r.judge("2", "a", m.ID, lesson.Helped)
	r.judge("3", "a", m.ID, lesson.Helped)
	r.judge("4", "a", "no such memory", lesson.Helped)
	if r.Count(`SELECT count(*) FROM verdicts`) != 1 || r.Count(`SELECT count(*) FROM verdicts WHERE judgement = 'helped'`) != 1 {
		t.Error("want the session's latest verdict alone")
	}
	if now := r.now(m); now.ApplicationCount != 1 || now.SuccessRate != 1 {
		t.Errorf("want one successful use, got %+v", now)
	}
}

func TestRepeatedWrongVerdictsSendAMemoryToReview(t *testing.T) {
	r := newMergeRig(t)
	m := r.learn(stated("teacher", oldLimit)).Memory
	inReview := func() bool { return testrig.Must(review.Doubted(t.Context(), r.DB, m.ID)) }
	r.judge("1", "a", m.ID, lesson.Wrong)
	r.judge("2", "a", m.ID, lesson.Wrong)
	if inReview() {
		t.Fatal("one session sent it to review")
	}
	r.judge("3", "b", m.ID, lesson.Wrong)
	if !inReview() || r.now(m).Status != schema.StatusActive {
		t.Fatal("want it in review, and still served")
	}
	testrig.Must(ops.VerifyMemory.Call(t.Context(), r.Bus.Conn, r.reviewer, m.ID))
	r.judge("4", "c", m.ID, lesson.Wrong)
	if inReview() {
		t.Error("verdicts from before the reviewer's answer counted again")
	}
}

func TestOnlyAReviewerDecidesWhatAGuardStops(t *testing.T) {
	r, writer := newMergeRig(t), testrig.Caller("writer", auth.Writer)
	m := r.learn(stated("teacher", "Deploy only from main.")).Memory
	patch := func(caller auth.Caller, p schema.MemoryPatch, wantStatus int, wantGuard bool) {
		t.Helper()
		_, err := ops.EditMemory.Call(t.Context(), r.Bus.Conn, caller, ops.Edit{ID: m.ID, Patch: p})
		status := http.StatusOK
		if err != nil {
			status = apierr.Status(err)
		}
		if status != wantStatus || r.now(m).Guard != wantGuard {
			t.Errorf("got %d (%v) and guard %v, want %d and %v", status, err, r.now(m).Guard, wantStatus, wantGuard)
		}
	}
	on, off := schema.MemoryPatch{Guard: new(true)}, schema.MemoryPatch{Guard: new(false)}
	stops := func(command string) schema.MemoryPatch {
		return schema.MemoryPatch{Triggers: &schema.Triggers{Commands: []string{command}}}
	}
	patch(r.reviewer, on, http.StatusConflict, false)
	testrig.Must(ops.VerifyMemory.Call(t.Context(), r.Bus.Conn, r.reviewer, m.ID))
	patch(r.reviewer, on, http.StatusUnprocessableEntity, false)
	patch(writer, stops("make deploy"), http.StatusOK, false)
	patch(writer, on, http.StatusForbidden, false)
	patch(r.reviewer, on, http.StatusOK, true)
	patch(writer, off, http.StatusForbidden, true)
	patch(writer, schema.MemoryPatch{Tags: &[]string{"release"}}, http.StatusOK, true)
	patch(writer, stops("git"), http.StatusOK, false)
}
