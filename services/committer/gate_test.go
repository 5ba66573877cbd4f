package committer_test

import (
	"net/http"
	"slices"
	"testing"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer"
)

// gateRig is a committer whose review_mode is before.
type gateRig struct{ mergeRig }

func newGateRig(t *testing.T) gateRig {
	t.Parallel()
	rig := testrig.New(t, func(s *config.Settings) { s.ReviewMode = config.ReviewBefore })
	rig.Start(testrig.Must(committer.New(committer.Config{Env: rig.Env})))
	return gateRig{mergeRig{rig, testrig.Caller("reviewer", auth.Reviewer)}}
}

type answerOp = rpc.Op[ops.About[api.ProposalAsSeen], schema.Memory]

func (r gateRig) answerAsSeen(op answerOp, m schema.Memory, seen api.ProposalAsSeen) (schema.Memory, error) {
	return op.Call(r.T.Context(), r.Bus.Conn, r.reviewer, ops.About[api.ProposalAsSeen]{ID: m.ID, Argument: seen})
}

func (r gateRig) answer(op answerOp, m schema.Memory) schema.Memory {
	return testrig.Must(r.answerAsSeen(op, m, api.ProposalAsSeen{}))
}

func (r gateRig) approved(candidate lesson.Candidate) schema.Memory {
	return r.answer(ops.ApproveMemory, r.learn(candidate).Memory)
}

func (r gateRig) wantStatus(m schema.Memory, want schema.Status) {
	r.T.Helper()
	if got := r.now(m); got.Status != want {
		r.T.Fatalf("%q is %s, want %s", got.Title, got.Status, want)
	}
}

func (r gateRig) waiting(m schema.Memory) *memories.Proposal {
	return testrig.Must(memories.ProposalFor(r.T.Context(), r.DB, testrig.Project, m.ID))
}

// wantAnnounced compares the actions of all the events so far, and the number of files in git.
func (r gateRig) wantAnnounced(proposed, stored []string, files int) {
	r.T.Helper()
	testrig.Eventually(r.T, "everything is announced", func() bool {
		return r.Count(`SELECT (SELECT count(*) FROM announcements) + (SELECT count(*) FROM outbox)`) == 0
	})
	var gotProposed, gotStored []string
	held := r.Events(events.StreamEvents)
	for _, e := range testrig.Data[events.MemoryProposed](held, events.TypeMemoryProposed) {
		gotProposed = append(gotProposed, e.Action)
	}
	for _, e := range testrig.Data[events.MemoryStored](held, events.TypeMemoryStored) {
		gotStored = append(gotStored, e.Action)
	}
	v := testrig.Must(ops.RepoVerify.Call(r.T.Context(), r.Bus.Conn, r.reviewer, rpc.Empty{}))
	if !slices.Equal(gotProposed, proposed) || !slices.Equal(gotStored, stored) || !v.OK || v.Files != files {
		r.T.Fatalf("proposed %v, want %v; stored %v, want %v; %+v, want %d files", gotProposed, proposed, gotStored, stored, v, files)
	}
}

func TestAProposalGathersEvidenceAndIsStoredOnlyOnceVerified(t *testing.T) {
	r := newGateRig(t)
	m := r.learn(stated("a", oldLimit)).Memory
	if again := r.learn(stated("b", oldLimit)); again.Action != lesson.Reinforced {
		t.Fatalf("a second sighting was %s: %s", again.Action, again.Reason)
	}
	r.wantStatus(m, schema.StatusProposed)
	r.wantAnnounced([]string{"created"}, nil, 0)

	title := "Uploads time out after half a minute"
	writer := testrig.Caller("writer", auth.Writer)
	testrig.Must(ops.EditMemory.Call(t.Context(), r.Bus.Conn, writer, ops.Edit{ID: m.ID, Patch: schema.MemoryPatch{Title: &title}}))
	r.wantStatus(m, schema.StatusProposed)
	if m = r.do(ops.VerifyMemory, m); m.Path != "knowledge/conventions/general/uploads-time-out-after-half-a-minute.md" {
		t.Errorf("its file is %s", m.Path)
	}
	r.wantStatus(m, schema.StatusActive)
	r.wantAnnounced([]string{"created"}, []string{"created"}, 1)
}

func TestARejectedLessonIsNotProposedAgain(t *testing.T) {
	r := newGateRig(t)
	m := r.answer(ops.RejectMemory, r.learn(stated("a", "Money is kept in integer cents.")).Memory)
	if again := r.learn(stated("b", "Money is always kept in integer cents.")); again.Action != lesson.Skipped {
		t.Fatalf("a paraphrase was %s", again.Action)
	}
	r.wantAnnounced([]string{"created"}, nil, 0)
	r.wantStatus(r.do(ops.RestoreMemory, m), schema.StatusProposed)
}

func TestOnlyAPersonsEntryAndAPersonalMemoryDoNotWait(t *testing.T) {
	r := newGateRig(t)
	runtime := auth.Caller{Project: testrig.Project, Name: "runtime", UserID: "runtime", Kind: auth.Service, Role: auth.Writer}
	enter := func(caller auth.Caller, text string) schema.Memory {
		entry := schema.NewMemory{Type: schema.TypeGotcha, Category: "api", Title: text, Content: text}
		return testrig.Must(ops.CreateMemory.Call(t.Context(), r.Bus.Conn, caller, entry)).Memory
	}
	entered := enter(testrig.Caller("writer", auth.Writer), "Refunds take a day.")
	r.wantStatus(entered, schema.StatusActive)
	r.wantStatus(enter(runtime.ActingFor("writer"), "Invoices are numbered by year."), schema.StatusActive)
	r.wantStatus(enter(runtime, "The cart expires at midnight."), schema.StatusProposed)

	content := "Refunds are instant."
	edit := ops.Edit{ID: entered.ID, Patch: schema.MemoryPatch{Content: &content}}
	if m := testrig.Must(ops.EditMemory.Call(t.Context(), r.Bus.Conn, runtime, edit)); m.Content != entered.Content || r.waiting(m) == nil {
		t.Errorf("after a service's edit it says %q, and %+v waits", m.Content, r.waiting(m))
	}
	personal := stated("a", "I prefer short commit subjects.")
	personal.Memory.Scope = schema.ScopePersonal
	if status := r.learn(personal).Memory.Status; status != schema.StatusActive {
		t.Errorf("a personal memory is %s", status)
	}
}

func TestACorrectionReplacesNothingUntilItIsApproved(t *testing.T) {
	r := newGateRig(t)
	old := r.approved(stated("a", oldLimit))
	correction := r.learn(stated("b", newLimit)).Memory
	r.wantStatus(old, schema.StatusActive)
	r.answer(ops.RejectMemory, correction)
	r.wantStatus(old, schema.StatusActive)
	r.do(ops.VerifyMemory, r.do(ops.RestoreMemory, correction))
	if old = r.now(old); old.Status != schema.StatusSuperseded || old.SupersededBy != correction.ID {
		t.Fatalf("the old lesson is %s, by %q", old.Status, old.SupersededBy)
	}
}

func TestAModelsRevisionIsProposedOnceAndNotAgainOnceRejected(t *testing.T) {
	r := newGateRig(t)
	old := r.approved(stated("a", oldLimit))
	revise := func(session string) lesson.Result {
		proposal := lesson.Proposal{Action: lesson.Revise, Target: old.ID, Candidate: stated(session, newLimit)}
		return testrig.Must(ops.Learn.Call(t.Context(), r.Bus.Conn, r.reviewer, lesson.Classified{Proposals: []lesson.Proposal{proposal}}))[0]
	}
	first := revise("b").Memory
	if again := revise("c"); again.Action != lesson.Reinforced || again.Memory.ID != first.ID {
		t.Fatalf("a second session's revision was %s", again.Action)
	}
	r.answer(ops.RejectMemory, first)
	if again := revise("d"); again.Action != lesson.Skipped {
		t.Fatalf("after its rejection it was %s", again.Action)
	}
	r.wantStatus(old, schema.StatusActive)
}

func TestAProposalDisputesNothingUntilItIsApproved(t *testing.T) {
	r := newGateRig(t)
	served := r.do(ops.VerifyMemory, r.learn(stated("a", oldLimit)).Memory)
	rival := r.learn(stated("b", newLimit)).Memory
	if !slices.Equal(rival.ConflictsWith, []string{served.ID}) || len(r.now(served).ConflictsWith) > 0 {
		t.Fatalf("the proposal disputes %v, and the served memory %v", rival.ConflictsWith, r.now(served).ConflictsWith)
	}
	r.answer(ops.ApproveMemory, rival)
	if disputes := r.now(served).ConflictsWith; !slices.Equal(disputes, []string{rival.ID}) {
		t.Fatalf("after approval the served memory disputes %v", disputes)
	}
}

func TestAnAutomaticRevisionWaitsWhileItsSightingCounts(t *testing.T) {
	r := newGateRig(t)
	first, rewrite := stated("a", oldLimit), stated("b", newLimit)
	first.Key, rewrite.Key, rewrite.Rewrite = "failure", "failure", true
	m := r.approved(first)
	r.wantAnnounced([]string{"created"}, []string{"created"}, 1)
	if seen := r.learn(rewrite).Memory; seen.Content != oldLimit || seen.Confidence <= m.Confidence {
		t.Fatalf("before approval it says %q at %v", seen.Content, seen.Confidence)
	}
	r.wantAnnounced([]string{"created", "updated"}, []string{"created", "reinforced"}, 1)
	if m = r.answer(ops.ApproveMemory, m); m.Content != newLimit || r.waiting(m) != nil {
		t.Fatalf("after approval it says %q", m.Content)
	}
	r.wantAnnounced([]string{"created", "updated"}, []string{"created", "reinforced", "updated"}, 1)
}

func TestAnAnswerToWhatNoLongerWaitsIsRefused(t *testing.T) {
	r := newGateRig(t)
	rewrite := func(session, content string) schema.Memory {
		candidate := stated(session, content)
		candidate.Key, candidate.Rewrite = "failure", true
		return r.now(r.learn(candidate).Memory)
	}
	wantBothRefused := func(m schema.Memory, seen api.ProposalAsSeen, cause string) {
		t.Helper()
		for _, op := range []answerOp{ops.ApproveMemory, ops.RejectMemory} {
			_, err := r.answerAsSeen(op, m, seen)
			wantRefusal(t, err, http.StatusConflict, cause)
		}
	}
	read := rewrite("a", "Retry the upload once.")
	m := rewrite("b", "Retry the upload twice.")
	wantBothRefused(m, api.ProposalAsSeen{Revision: read.Revision}, "someone else has changed it")
	r.wantStatus(m, schema.StatusProposed)
	testrig.Must(r.answerAsSeen(ops.ApproveMemory, m, api.ProposalAsSeen{Revision: m.Revision}))

	shown := r.waiting(rewrite("c", "Retry the upload three times."))
	latest := r.waiting(rewrite("d", "Never retry the upload."))
	wantBothRefused(m, api.ProposalAsSeen{Digest: shown.Digest}, "another change")
	if m = testrig.Must(r.answerAsSeen(ops.ApproveMemory, m, api.ProposalAsSeen{Digest: latest.Digest})); m.Content != "Never retry the upload." {
		t.Fatalf("after approval it says %q", m.Content)
	}
}

func TestAnAutomaticRetirementWaitsAndIsNotRepeatedOnceRejected(t *testing.T) {
	r := newGateRig(t)
	m := r.approved(stated("a", "Retries in pay/charge.go send the idempotency key."))
	check := func(gone string, waits bool) {
		t.Helper()
		report := schema.CheckReport{Commit: "abc", Findings: []schema.Finding{{ID: m.ID, Revision: r.now(m).Revision, Gone: gone}}}
		testrig.Must(ops.ApplyCheck.Call(t.Context(), r.Bus.Conn, r.reviewer, report))
		r.wantStatus(m, schema.StatusActive)
		if p := r.waiting(m); (p != nil) != waits {
			t.Fatalf("after finding %q, %+v waits", gone, p)
		}
	}
	const cause = "the code no longer has pay/charge.go"
	check(cause, true)
	check("", false)
	check(cause, true)
	r.do(ops.VerifyMemory, m)
	check(cause, false)
	check(cause+", retryCharge", true)
	r.answer(ops.RejectMemory, m)
	check(cause+", retryCharge", false)
	check(cause+", refund", true)
	r.do(ops.VerifyMemory, m) // It is verified already, and this still answers.
	check(cause+", refund", false)
	check("the code no longer has pay", true)
	r.wantStatus(r.answer(ops.ApproveMemory, m), schema.StatusStale)
}
