package committer_test

import (
	"slices"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/review"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

func (r mergeRig) wantQueued(reasons ...string) {
	r.T.Helper()
	var queued []string
	for _, item := range testrig.Must(review.Queue(r.T.Context(), r.DB, r.reviewer, review.Filter{}, r.Now())).Items {
		queued = append(queued, item.Reasons...)
	}
	if !slices.Equal(queued, reasons) {
		r.T.Fatalf("the review queue's reasons are %v, want %v", queued, reasons)
	}
}

func TestAKeptMemoryGoesStaleAgainOnlyForANewCause(t *testing.T) {
	r := newMergeRig(t)
	m := r.learn(stated("a", "Retries in pay/charge.go and pay/refund.go send the idempotency key.")).Memory
	check := func(gone string) {
		report := schema.CheckReport{Commit: "abc", Findings: []schema.Finding{{ID: m.ID, Revision: r.now(m).Revision, Gone: gone}}}
		testrig.Must(ops.ApplyCheck.Call(t.Context(), r.Bus.Conn, r.reviewer, report))
	}
	const cause = "the code no longer has pay/charge.go"
	check(cause)
	r.wantQueued("stale")
	testrig.Must(ops.VerifyMemory.Call(t.Context(), r.Bus.Conn, r.reviewer, m.ID))
	check(cause)
	r.wantQueued()
	check(cause + ", pay/refund.go")
	r.wantQueued("stale")
}

func TestACheckHoldsOffDecayOnlyWhileTheCodeIsAsItWas(t *testing.T) {
	r := newMergeRig(t)
	m := r.learn(stated("a", oldLimit)).Memory
	r.Clock.Advance(120 * 24 * time.Hour)
	for _, changed := range []bool{true, false} {
		report := schema.CheckReport{Commit: "abc", Findings: []schema.Finding{{ID: m.ID, Revision: m.Revision, Changed: changed}}}
		testrig.Must(ops.ApplyCheck.Call(t.Context(), r.Bus.Conn, r.reviewer, report))
		if decayed := r.now(m).Confidence < m.Confidence; decayed != changed {
			t.Fatalf("with changed = %v, its confidence is %v", changed, r.now(m).Confidence)
		}
	}
}

func TestADoubtedMemoryIsServedAndQueuedUntilItIsVerified(t *testing.T) {
	r := newMergeRig(t)
	m := r.learn(stated("a", oldLimit)).Memory
	r.learn(stated("b", oldLimit))
	for range 2 { // the second time, it is already verified
		testrig.Must(ops.Learn.Call(t.Context(), r.Bus.Conn, r.reviewer, lesson.Classified{Retractions: []lesson.Retraction{
			{SessionID: "a", Content: oldLimit, Reason: "That was wrong."},
		}}))
		r.wantQueued("doubted")
		if status := r.now(m).Status; status != schema.StatusActive {
			t.Fatalf("the memory is %s", status)
		}
		testrig.Must(ops.VerifyMemory.Call(t.Context(), r.Bus.Conn, r.reviewer, m.ID))
		r.wantQueued()
	}
}
