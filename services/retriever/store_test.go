package retriever

import (
	"slices"
	"testing"

	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

func TestGoAndSQLAgreeOnWhoSeesAMemory(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var all []*memories.Record
	var ids []string
	for _, scope := range []schema.Scope{schema.ScopeProject, schema.ScopeGlobal, schema.ScopePersonal} {
		for _, author := range []string{"owner", ""} {
			m := r.as("home", author).add(cents, func(m *memories.Record) { m.Scope = scope })
			all, ids = append(all, m), append(ids, m.ID)
		}
	}
	for _, project := range []string{"home", "away"} {
		for _, user := range []string{"owner", "other", ""} {
			visible := testrig.Must(memories.VisibleIDs(t.Context(), r.DB, project, user, ids))
			for _, m := range all {
				if slices.Contains(visible, m.ID) != m.VisibleTo(project, user) {
					t.Errorf("they disagree on a %s memory by %q, for %q in %s", m.Scope, m.Author, user, project)
				}
			}
		}
	}
}

func TestListingsAndAgentsShareOneWordSearch(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	m := r.add("Money is kept in\ninteger cents.", func(m *memories.Record) {
		m.CodeExample, m.Tags, m.AffectedFiles = "toMinorUnits(x)", []string{"Équipe"}, []string{"src/billing/money.ts"}
	})
	r.add("Count cents as an integer, in money and in tax.")
	for query, want := range map[string]int{
		"INTEGER cents": 2, `"in integer cents"`: 1, `money “integer cents`: 1, "tominorunits": 1, "équipe": 1, m.ID[:8]: 1,
		"billing/money.ts": 1, m.Path: 1, "knowledge": 0, "cents\x00 (": 1,
	} {
		listed := testrig.Must(memories.List(t.Context(), r.DB, m.Project, "", schema.MemoryFilter{Q: query}, r.Now())).Memories
		best := testrig.Must(memories.Best(t.Context(), r.DB, memories.Selection{Project: m.Project, Words: query, Limit: 9, Now: r.Now()}))
		if len(listed) != want || len(best) != want {
			t.Errorf("%q: a listing has %d and an agent's search %d, want %d", query, len(listed), len(best), want)
		}
	}
	for tag, want := range map[string]int{"éQUIPE": 1, "quipe": 0} {
		if got := testrig.Must(memories.List(t.Context(), r.DB, m.Project, "", schema.MemoryFilter{Tag: tag}, r.Now())).Memories; len(got) != want {
			t.Errorf("tag %q: got %d, want %d", tag, len(got), want)
		}
	}
}
