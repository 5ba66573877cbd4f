package served

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/db"
)

// expiryBatch bounds one statement, so that lowering a setting holds no lock, and delays no vacuum, for long.
const expiryBatch = 5000

// Cutoffs gives, for a project, the time before which something is not kept.
type Cutoffs func(project string) time.Time

// expiry is one thing that expires. Its table has an index on (project, created_at) for the rows that match.
type expiry struct {
	table, match string
	// remove is the start of a statement after which a row no longer matches.
	remove string
}

var (
	oldRetrievals = expiry{table: "retrievals", match: "true", remove: `DELETE FROM retrievals`}
	oldMatches    = expiry{table: "matches", match: "true", remove: `DELETE FROM matches`}
	oldQueries    = expiry{table: "retrievals", match: `query <> ''`, remove: `UPDATE retrievals SET query = ''`}
)

// Expire deletes old retrievals and matches, and erases the old queries of the retrievals that stay.
// It reads one row of each project and those that it changes. Replicas that run it together share the work.
func Expire(ctx context.Context, q db.Querier, rows, queries Cutoffs) error {
	if err := oldRetrievals.run(ctx, q, rows); err != nil {
		return err
	}
	if err := oldMatches.run(ctx, q, rows); err != nil {
		return err
	}
	return oldQueries.run(ctx, q, queries)
}

func (e expiry) run(ctx context.Context, q db.Querier, cutoffs Cutoffs) error {
	oldest, err := e.oldestByProject(ctx, q)
	if err != nil {
		return fmt.Errorf("find what is to expire in %s: %w", e.table, err)
	}
	for project, at := range oldest {
		if cutoff := cutoffs(project); at.Before(cutoff) {
			if err := e.removeBefore(ctx, q, project, cutoff); err != nil {
				return fmt.Errorf("expire the %s of %s: %w", e.table, project, err)
			}
		}
	}
	return nil
}

// oldestByProject steps through the index from each project's first entry to the next one's. GROUP BY would read them all.
func (e expiry) oldestByProject(ctx context.Context, q db.Querier) (map[string]time.Time, error) {
	firstAfter := func(project string) string {
		return `(SELECT project, created_at FROM ` + e.table + ` WHERE ` + e.match + ` AND project > ` + project + `
			ORDER BY project, created_at LIMIT 1)`
	}
	rows, _ := q.Query(ctx, `WITH RECURSIVE oldest AS (`+firstAfter(`''`)+`
			UNION ALL SELECT next.* FROM oldest, LATERAL `+firstAfter(`oldest.project`)+` next)
		SELECT project, created_at FROM oldest`, pgx.QueryExecModeDescribeExec)
	oldest := map[string]time.Time{}
	var project string
	var at time.Time
	_, err := pgx.ForEachRow(rows, []any{&project, &at}, func() error {
		oldest[project] = at
		return nil
	})
	return oldest, err
}

func (e expiry) removeBefore(ctx context.Context, q db.Querier, project string, cutoff time.Time) error {
	batch := e.remove + ` WHERE ctid = ANY (ARRAY(SELECT ctid FROM ` + e.table + `
		WHERE ` + e.match + ` AND project = $1 AND created_at < $2 ORDER BY created_at LIMIT $3 FOR UPDATE SKIP LOCKED))`
	for {
		removed, err := q.Exec(ctx, batch, project, cutoff, expiryBatch)
		if err != nil || removed.RowsAffected() < expiryBatch {
			return err
		}
	}
}
