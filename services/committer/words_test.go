package committer_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"pgregory.net/rapid"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

func (r mergeRig) search(q db.Querier, words string) (ids []string) {
	page := testrig.Must(memories.List(r.T.Context(), q, testrig.Project, "", schema.MemoryFilter{Q: words}, r.Now()))
	for _, m := range page.Memories {
		ids = append(ids, m.ID)
	}
	return ids
}

func TestAnyPartOfAMemorysTextFindsItInAnyCase(t *testing.T) {
	r := newMergeRig(t)
	m := r.learn(stated("a", "Money is kept in cents.")).Memory
	text := "Größe: set MAX_UploadBytes=25\tin C:\\app's config; Привет, 日本語のテキスト 100%"
	testrig.Must(ops.EditMemory.Call(t.Context(), r.Bus.Conn, r.reviewer, ops.Edit{ID: m.ID, Patch: schema.MemoryPatch{Title: &text, Content: &text}}))
	if found := r.search(r.DB, "money"); len(found) > 0 {
		t.Error("it is found by what it used to say")
	}
	letters := []rune(text)
	rapid.Check(t, func(t *rapid.T) {
		start := rapid.IntRange(0, len(letters)-1).Draw(t, "start")
		part := string(letters[start:rapid.IntRange(start+1, len(letters)).Draw(t, "end")])
		inCase := rapid.SampledFrom([]func(string) string{strings.ToLower, strings.ToUpper}).Draw(t, "case")
		if query := `"` + inCase(part) + `"`; !slices.Contains(r.search(r.DB, query), m.ID) {
			t.Fatalf("%s does not find it", query)
		}
	})
}

func TestAWordSearchReadsLittleButWhatItFinds(t *testing.T) {
	r := newMergeRig(t)
	ctx := t.Context()
	wanted := r.learn(stated("a", "The zeppelin importer needs a lockfile.")).Memory
	const copies = `INSERT INTO memories OVERRIDING SYSTEM VALUE
		SELECT (jsonb_populate_record(m, jsonb_build_object('id', md5(n::text), 'path', '', 'position', n + 1, 'unwritten', false,
			'title', 'Note', 'content', 'The importer needs note ' || n))).* FROM memories m, generate_series(1, 3000) n`
	testrig.Must(r.DB.Exec(ctx, copies))
	testrig.Must(r.DB.Exec(ctx, `VACUUM ANALYZE`))

	tx := testrig.Must(r.DB.Begin(ctx))
	defer func() { _ = tx.Rollback(context.WithoutCancel(ctx)) }()
	rowsRead := func() int {
		const read = `SELECT sum(seq_tup_read + idx_tup_fetch)::int FROM pg_stat_xact_user_tables WHERE relname IN ('memories', 'memory_trigrams')`
		return testrig.Must(pgx.CollectOneRow(testrig.Must(tx.Query(ctx, read)), pgx.RowTo[int]))
	}
	before := rowsRead()
	listed := r.search(tx, "importer Zeppel")
	best := testrig.Must(memories.Best(ctx, tx, memories.Selection{Project: testrig.Project, Words: "importer Zeppel", Limit: 5, Now: r.Now()}))
	if read := rowsRead() - before; !slices.Equal(listed, []string{wanted.ID}) || len(best) != 1 || read > 50 {
		t.Errorf("the listing found %v and an agent's search %d, by reading %d rows", listed, len(best), read)
	}
}
