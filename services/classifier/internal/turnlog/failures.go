package turnlog

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/toolsteps"
)

// Witness is what counts once as evidence: the turn's session, else its run, else the turn itself.
func (t *Turn) Witness() string { return cmp.Or(t.SessionID, t.RunID, t.Origin.Key()) }

// RecordFailure notes a failed command. It returns the failure's key, and what each of the latest sessions made of it.
func RecordFailure(ctx context.Context, tx pgx.Tx, t *Turn, a toolsteps.Attempt) (key string, attempts []toolsteps.Attempt, err error) {
	const (
		// Rows from before failures were pooled across commands have another key, which their memory is known by.
		findKey = `SELECT coalesce((SELECT key FROM tool_failures WHERE project = $1 AND remedy IS NULL AND command = $3
			AND signatures[1] = ($4::text[])[1] LIMIT 1), $2)`
		// A session has one row for a failure, which takes the fix from whichever of its turns found one.
		save = `INSERT INTO tool_failures AS f (project, key, witness, source, event_id, session_id, run_id, user_id, time, arrived_at,
				command, error, signatures, fix, remedy, recurred)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15,
				EXISTS (SELECT FROM tool_failures WHERE project = $1 AND key = $2 AND taught))
			ON CONFLICT (project, key, witness) DO UPDATE SET command = excluded.command, fix = excluded.fix, remedy = excluded.remedy
			WHERE f.fix = '' AND excluded.fix <> ''`
		read = `SELECT key, command, error, signatures, fix, coalesce(remedy, CASE WHEN prepares THEN $3 ELSE $4 END) FROM tool_failures
			WHERE project = $1 AND key = $2 ORDER BY fix = '', time DESC LIMIT 50`
	)
	o := t.Origin
	if err := tx.QueryRow(ctx, findKey, o.Project, a.Key, a.Command, a.Signatures).Scan(&key); err != nil {
		return "", nil, wrap("look for a failed command", err)
	}
	_, err = tx.Exec(ctx, save, o.Project, key, t.Witness(), o.Source, o.ID, t.SessionID, t.RunID, t.UserID, o.Time, o.Arrived,
		a.Command, a.Error, a.Signatures, a.Fix, a.Remedy)
	if err != nil {
		return "", nil, wrap("record a failed command", err)
	}
	rows, _ := tx.Query(ctx, read, o.Project, key, toolsteps.Before, toolsteps.Instead)
	attempts, err = pgx.CollectRows(rows, pgx.RowToStructByPos[toolsteps.Attempt])
	return key, attempts, wrap("read a failed command", err)
}

// TakeFailures marks the sessions that met a failure as taught, and returns the latest few that were not yet.
func TakeFailures(ctx context.Context, tx pgx.Tx, project, key string) ([]schema.Evidence, error) {
	const take = `WITH taken AS (UPDATE tool_failures SET taught = true WHERE project = $1 AND key = $2 AND NOT taught RETURNING *)
		SELECT event_id, source, session_id, run_id, user_id, '$ ' || command || E'\n' || error FROM taken ORDER BY time DESC LIMIT 5`
	rows, _ := tx.Query(ctx, take, project, key)
	evidence, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (e schema.Evidence, err error) {
		err = row.Scan(&e.EventID, &e.Source, &e.SessionID, &e.RunID, &e.UserID, &e.Quote)
		return e, err
	})
	return evidence, wrap("take the evidence of a failed command", err)
}
