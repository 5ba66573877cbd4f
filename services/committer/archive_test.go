package committer_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer"
)

func TestADecayedAndUnusedMemoryIsArchivedAndCanComeBack(t *testing.T) {
	t.Parallel()
	const day = 24 * time.Hour
	r := mergeRig{testrig.New(t), testrig.Caller("reviewer", auth.Reviewer)}
	stop := r.Start(testrig.Must(committer.New(committer.Config{Env: r.Env})))
	served := r.learn(stated("a", "The cache key includes the locale.")).Memory
	verified := r.do(ops.VerifyMemory, r.learn(stated("a", "Exports run on the replica.")).Memory)
	seenAgain := r.learn(stated("a", "The linker needs a shim on arm64.")).Memory
	fromFile := stated("a", "Commit messages are in the imperative.")
	fromFile.RuleFiles = []string{"AGENTS.md"}
	rule := r.learn(fromFile).Memory
	unused := r.learn(stated("a", "The mailer drops large attachments.")).Memory
	alsoUnused := r.learn(stated("a", "Webhooks arrive out of order.")).Memory

	r.Clock.Advance(100 * day)
	r.learn(stated("b", seenAgain.Content))
	testrig.Must(r.DB.Exec(t.Context(), `INSERT INTO use_counts VALUES ($1, 1, $2)`, served.ID, r.Now()))
	r.Clock.Advance(90 * day)
	stop()
	r.Start(testrig.Must(committer.New(committer.Config{Env: r.Env})))
	testrig.Eventually(t, "the unused ones are archived", func() bool {
		return strings.HasPrefix(r.now(unused).StatusReason, "archived") && r.now(alsoUnused).Status == schema.StatusSuperseded
	})

	r.do(ops.RestoreMemory, unused)
	r.learn(stated("c", alsoUnused.Content))
	for _, m := range []schema.Memory{served, verified, seenAgain, rule, unused, alsoUnused} {
		if got := r.now(m); got.Status != schema.StatusActive {
			t.Errorf("%q is %s", m.Content, got.Status)
		}
	}
}
