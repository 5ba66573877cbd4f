package committer_test

import (
	"testing"
	"time"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer"
)

func narrated(session, content string) lesson.Candidate {
	candidate := stated(session, content)
	candidate.Memory.Basis, candidate.Memory.Tentative = schema.BasisClaimed, true
	return candidate
}

func TestATentativeMemoryIsConfirmedOrLapses(t *testing.T) {
	t.Parallel()
	r := mergeRig{testrig.New(t), testrig.Caller("reviewer", auth.Reviewer)}
	stop := r.Start(testrig.Must(committer.New(committer.Config{Env: r.Env})))
	alone := r.learn(narrated("a", "The mailer drops large attachments.")).Memory
	r.learn(narrated("a", alone.Content))
	seenAgain := r.learn(narrated("a", "The cache key ignores the locale.")).Memory
	r.learn(narrated("b", seenAgain.Content))
	statedToo := r.learn(narrated("a", "Exports run on the replica.")).Memory
	r.learn(stated("a", statedToo.Content), statedToo.ID)
	used := r.learn(narrated("a", "The linker needs a shim on arm64.")).Memory
	use := lesson.Use{MemoryID: used.ID, Key: "run", Outcome: lesson.Successful, Score: 1}
	testrig.Must(ops.Learn.Call(t.Context(), r.Bus.Conn, r.reviewer, lesson.Classified{Uses: []lesson.Use{use}}))
	r.Clock.Advance(20 * 24 * time.Hour)
	young := r.learn(narrated("a", "Webhooks arrive out of order.")).Memory

	r.Clock.Advance(11 * 24 * time.Hour)
	stop()
	r.Start(testrig.Must(committer.New(committer.Config{Env: r.Env})))
	testrig.Eventually(t, "the unconfirmed memory to lapse", func() bool { return r.now(alone).Status == schema.StatusSuperseded })
	for _, m := range []schema.Memory{seenAgain, statedToo, used, young} {
		if got := r.now(m); got.Status != schema.StatusActive || got.Tentative != (m.ID == young.ID) {
			t.Errorf("%q is %s, and tentative is %v", m.Content, got.Status, got.Tentative)
		}
	}

	if back := r.learn(narrated("c", alone.Content)).Memory; back.ID != alone.ID || back.Status != schema.StatusActive || back.Tentative {
		t.Errorf("a late second witness gave %+v", back)
	}
}

func TestASharedContextDoesNotMergeDecisions(t *testing.T) {
	r := newMergeRig(t)
	for _, rule := range []string{"Coupons expire at midnight.", "Gift cards apply last."} {
		candidate := stated(rule, rule)
		candidate.AddContext("Shoppers report that coupons stack into negative basket totals at checkout, and support refunds them by hand.")
		if result := r.learn(candidate); result.Action != lesson.Created {
			t.Errorf("%q was %s", rule, result.Action)
		}
	}
}
