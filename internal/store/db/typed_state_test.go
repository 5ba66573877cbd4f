package db_test

import (
	"slices"
	"testing"

	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/pgtest"
	"github.com/cairn/cairn/internal/testkit/testrig"
)

// releasedRows are as schema 10 held them, with state in the wording of messages.
const releasedRows = `
INSERT INTO memories OVERRIDING USER VALUE
SELECT id, 0, 'shop', id || '.md', 1, now(), now(), 'gotcha', 'general', 'Title', 'Content', '', '{}', '{}', facets::jsonb, '', NULL, '{}',
	0.7, false, 'agent', 'claimed', status, reason, '', '{}', '', 'project', '', '', 0, 0, NULL, 0, 0, 0, 0, 0, 1, now(), now(), false,
	'', '', NULL, '', 1, 0, false
FROM (VALUES
	('rule', '{"rule_file": "AGENTS.md, docs/CLAUDE.md"}', 'active', ''),
	('taken-back', '{}', 'withheld', 'perhaps retracted later in its session: No: I misread it.'),
	('kept', '{}', 'active', ''),
	('came-back', '{}', 'active', '')) AS given (id, facets, status, reason);
INSERT INTO audit (memory_id, project, at, actor, action, detail, confidence)
SELECT id, 'shop', now(), 'someone', action, detail, 0.7 FROM (VALUES
	('taken-back', 'retracted', 'No: I misread it.'),
	('kept', 'marked stale', 'a.go is gone; b.go too; by a check of commit 0123456789ab'), ('kept', 'verified', ''),
	('came-back', 'marked stale', 'c.go is gone; by a check of commit 0123456789ab'), ('came-back', 'restored', ''),
	('came-back', 'verified', '')) AS given (id, action, detail)`

func TestStateMovesFromWordingIntoColumns(t *testing.T) {
	t.Parallel()
	url := pgtest.Database(t)
	released := testrig.Must(db.OpenAt(t.Context(), url, 10))
	testrig.Must(released.Exec(t.Context(), releasedRows))
	released.Close()

	pool := testrig.Must(db.Open(t.Context(), url))
	defer pool.Close()
	get := func(id string) *memories.Record {
		return testrig.Must(memories.Find(t.Context(), pool, "shop", "", id))
	}
	if got := get("rule").RuleFiles; !slices.Equal(got, []string{"AGENTS.md", "docs/CLAUDE.md"}) {
		t.Errorf("rule files: %q", got)
	}
	takenBack := get("taken-back")
	takenBack.EraseStatusQuote()
	if takenBack.StatusReason != "perhaps retracted later in its session" {
		t.Errorf("after erasing the quote: %q", takenBack.StatusReason)
	}
	if kept, cameBack := get("kept").KeptDespite, get("came-back").KeptDespite; kept != "a.go is gone; b.go too" || cameBack != "" {
		t.Errorf("kept despite %q and %q", kept, cameBack)
	}
	var quoting []string
	if err := pool.QueryRow(t.Context(), `SELECT array_agg(action) FROM audit WHERE quotes_session`).Scan(&quoting); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(quoting, []string{"retracted"}) {
		t.Errorf("the trail's quotes are in %q", quoting)
	}
}
