package served

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cairn/cairn/services/retriever/internal/offer"
)

const (
	// Older verdicts no longer count, so a memory that has fallen silent gets another chance.
	verdictsLast = 90 * 24 * time.Hour
	// latestSessions is how many of a person's sessions tell whether a trigger is common.
	latestSessions = 20
)

// Match is a cause that called a memory up in a session.
type Match struct {
	MemoryID string
	offer.Cause
	Offered bool
	// Known says that the session has been shown the memory, and InTime that this was surely before the step was chosen.
	// A command's warning may reach the model only with that command's result.
	Known, InTime bool
}

// RecordMatches keeps one row for each cause in a session. A failure that comes after a warning, or comes again, is unheeded.
func RecordMatches(ctx context.Context, pool *pgxpool.Pool, s Session, matches []Match, now time.Time) error {
	const upsert = `INSERT INTO matches AS m (project, user_id, session_id, memory_id, kind, trigger, offered, unheeded, created_at)
		SELECT $1, $2, $3, $4, $5::text, $6, $7, $5 = 'error' AND $8, $9 FROM set_config('synchronous_commit', 'off', true)
		ON CONFLICT (project, user_id, session_id, memory_id, kind, md5(trigger))
		DO UPDATE SET offered = m.offered OR excluded.offered, unheeded = m.unheeded OR m.kind = 'error' AND $10
		WHERE excluded.offered OR m.kind = 'error' AND NOT m.unheeded`
	var batch pgx.Batch
	for _, m := range matches {
		batch.Queue(upsert, s.Project, s.UserID, s.ID, m.MemoryID, m.Kind, m.Trigger, m.Offered, m.InTime, now, m.Known)
	}
	if err := pool.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("record what called memories up: %w", err)
	}
	return nil
}

// ReadTrackRecords returns how memories have fared in a project, as it bears on a session.
// A person who verifies or edits a memory gives it a fresh start.
func ReadTrackRecords(ctx context.Context, pool *pgxpool.Pool, s Session, ids []string, now time.Time) (offer.TrackRecords, error) {
	const tallies = `WITH counted AS (
			SELECT id AS memory_id, greatest($3::timestamptz,
				(SELECT max(at) FROM audit WHERE memory_id = ids.id AND action IN ('verified', 'edited'))) AS since
			FROM unnest($2::text[]) ids (id))
		SELECT memory_id, user_id, kind, trigger, judgement, count(*) FROM verdicts JOIN counted USING (memory_id)
			WHERE project = $1 AND created_at > since GROUP BY 1, 2, 3, 4, 5
		UNION ALL SELECT memory_id, user_id, '', '', 'unheeded', count(DISTINCT session_id) FROM matches JOIN counted USING (memory_id)
			WHERE project = $1 AND created_at > since AND unheeded GROUP BY 1, 2
		UNION ALL SELECT memory_id, user_id, '', '', vote_type, 1 FROM votes JOIN counted USING (memory_id)
			WHERE project = $1 AND NOT ignored`
	// A sub-agent's id has a slash. It is not counted, since it does a small part of a session's work.
	const latest = `WITH latest AS (SELECT DISTINCT session_id FROM (
		SELECT session_id FROM retrievals WHERE project = $1 AND user_id = $2 AND kind = 'briefing'
			AND session_id NOT IN ('', $3) AND strpos(session_id, '/') = 0 ORDER BY created_at DESC LIMIT $4) briefed) `
	const firings = latest + `SELECT memory_id, kind, trigger, count(*), (SELECT count(*) FROM latest)
		FROM matches JOIN latest USING (session_id) WHERE project = $1 AND user_id = $2 AND memory_id = ANY($5) GROUP BY 1, 2, 3`

	records := offer.TrackRecords{UserID: s.UserID}
	var batch pgx.Batch
	batch.Queue(tallies, s.Project, ids, now.Add(-verdictsLast)).Query(func(rows pgx.Rows) (err error) {
		records.Tallies, err = pgx.CollectRows(rows, pgx.RowToStructByPos[offer.Tally])
		return err
	})
	batch.Queue(firings, s.Project, s.UserID, s.ID, latestSessions, ids).Query(func(rows pgx.Rows) (err error) {
		records.Firings, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (f offer.Firings, err error) {
			err = row.Scan(&f.MemoryID, &f.Kind, &f.Trigger, &f.Sessions, &records.LatestSessions)
			return f, err
		})
		return err
	})
	if err := pool.SendBatch(ctx, &batch).Close(); err != nil {
		return offer.TrackRecords{}, fmt.Errorf("read how memories have fared: %w", err)
	}
	return records, nil
}
