package turnlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/toolsteps"
)

const (
	// A session has one row for a failure, which takes the fix from whichever of its turns found one.
	saveFailure = `INSERT INTO tool_failures AS f (project, key, witness, source, event_id, session_id, run_id, user_id, time, arrived_at,
			command, error, signatures, fix, prepares, recurred)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15,
			EXISTS (SELECT FROM tool_failures WHERE project = $1 AND key = $2 AND taught))
		ON CONFLICT (project, key, witness) DO UPDATE SET command = excluded.command, fix = excluded.fix, prepares = excluded.prepares
		WHERE f.fix = '' AND excluded.fix <> ''`
	// Of several fixes, the one that most sessions found wins, and then the shortest.
	chooseFix = `SELECT command, fix, prepares, min(error), min(signatures) FROM tool_failures
		WHERE project = $1 AND key = $2 AND fix <> '' AND (SELECT count(*) FROM tool_failures WHERE project = $1 AND key = $2) > 1
		GROUP BY command, fix, prepares ORDER BY count(*) DESC, length(fix), fix LIMIT 1`
	takeSightings = `WITH taken AS (UPDATE tool_failures SET taught = true WHERE project = $1 AND key = $2 AND NOT taught RETURNING *)
		SELECT event_id, source, session_id, run_id, '$ ' || command || E'\n' || error FROM taken ORDER BY time DESC LIMIT 5`
)

// RecordFailure notes a failed command. Once two sessions have met the failure and any has fixed it, it also returns
// the best fix, and the sightings that it has not returned before.
func RecordFailure(ctx context.Context, tx pgx.Tx, t *Turn, a toolsteps.Attempt) (fixed toolsteps.Attempt, sightings []schema.Evidence, err error) {
	o := t.Origin
	_, err = tx.Exec(ctx, saveFailure, o.Project, a.Key, cmp.Or(t.SessionID, t.RunID, o.Key()), o.Source, o.ID, t.SessionID, t.RunID, t.UserID,
		o.Time, o.Arrived, a.Command, a.Error, a.Signatures, a.Fix, a.Prepares)
	if err == nil {
		err = tx.QueryRow(ctx, chooseFix, o.Project, a.Key).Scan(&fixed.Command, &fixed.Fix, &fixed.Prepares, &fixed.Error, &fixed.Signatures)
	}
	if err == nil {
		rows, _ := tx.Query(ctx, takeSightings, o.Project, a.Key)
		sightings, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (e schema.Evidence, err error) {
			return e, row.Scan(&e.EventID, &e.Source, &e.SessionID, &e.RunID, &e.Quote)
		})
	}
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return fixed, nil, fmt.Errorf("record a failed command: %w", err)
	}
	return fixed, sightings, nil
}
