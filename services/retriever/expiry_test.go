package retriever

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/services/retriever/internal/served"
)

// addRetrievals gives a project $3 retrievals and as many matches, each $2 days old.
const addRetrievals = `WITH made AS (
		SELECT md5(random()::text) AS id, now() - make_interval(days => $2) AS at FROM generate_series(1, $3)),
	matched AS (INSERT INTO matches SELECT $1, 'ada', id, 'm', 'path', 'a.go', true, false, at FROM made)
	INSERT INTO retrievals (id, project, kind, session_id, user_id, agent_type, query, memory_ids, tokens, created_at)
	SELECT id, $1, 'cues', id, 'ada', '', 'money', '{m}', 9, at FROM made`

func TestEachProjectKeepsRetrievalsForItsOwnTime(t *testing.T) {
	t.Parallel()
	r := testrig.New(t, func(s *config.Settings) {
		brief, long := s.Project, s.Project
		brief.RetrievalDays, long.HistoryDays = 30, 500
		s.Projects["brief"], s.Projects["long"] = brief, long
	})
	for _, project := range []string{"usual", "brief", "long"} {
		for _, age := range []int{10, 60, 200, 400, 600} {
			testrig.Must(r.DB.Exec(t.Context(), addRetrievals, project, age, 1))
		}
	}
	if err := (&Service{env: r.Env}).expire(t.Context()); err != nil {
		t.Fatal(err)
	}
	for project, want := range map[string][3]int{"usual": {3, 3, 2}, "brief": {1, 1, 1}, "long": {4, 4, 4}} {
		got := [3]int{
			r.Count(`SELECT count(*) FROM retrievals WHERE project = $1`, project),
			r.Count(`SELECT count(*) FROM matches WHERE project = $1`, project),
			r.Count(`SELECT count(*) FROM retrievals WHERE project = $1 AND query <> ''`, project),
		}
		if got != want {
			t.Errorf("%s keeps %v retrievals, matches and queries, want %v", project, got, want)
		}
	}
}

func TestExpiryReadsLittleButWhatExpires(t *testing.T) {
	t.Parallel()
	r := testrig.New(t)
	const due, kept = 5100, 20000 // More than one batch is due.
	testrig.Must(r.DB.Exec(t.Context(), addRetrievals, "shop", 400, due))
	testrig.Must(r.DB.Exec(t.Context(), addRetrievals, "shop", 1, kept))
	testrig.Must(r.DB.Exec(t.Context(), `ANALYZE retrievals`))
	service := &Service{env: r.Env}

	ctx := t.Context()
	tx := testrig.Must(r.DB.Begin(ctx))
	defer func() { _ = tx.Rollback(context.WithoutCancel(ctx)) }()
	count := func(query string) int {
		return testrig.Must(pgx.CollectOneRow(testrig.Must(tx.Query(ctx, query)), pgx.RowTo[int]))
	}
	const rowsRead = `SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'retrievals'`
	before := count(rowsRead)
	if err := served.Expire(ctx, tx, service.retrievalCutoff, service.historyCutoff); err != nil {
		t.Fatal(err)
	}
	if read := count(rowsRead) - before; read < due || read > 2*due+10 {
		t.Errorf("expiring %d of %d retrievals read %d", due, due+kept, read)
	}
	if left := count(`SELECT count(*) FROM retrievals`); left != kept {
		t.Errorf("%d retrievals are left, want %d", left, kept)
	}
}
