package turnlog

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/services/classifier/internal/sighting"
)

// NearestSightings returns the stored sightings that are closest to a new one, closest first. With no vector to go by,
// it returns the latest.
func NearestSightings(ctx context.Context, tx pgx.Tx, project string, next sighting.Sighting, model string) ([]sighting.Earlier, error) {
	const (
		latest = `SELECT id, CASE WHEN vector_model = $3 THEN vector END FROM sightings
			WHERE project = $1 AND rule = $2 ORDER BY id DESC LIMIT $4`
		chosen = `SELECT id, candidate, key FROM sightings WHERE id = ANY($1) ORDER BY array_position($1, id)`
	)
	var id int64
	var vector []byte
	var ids []int64
	cosines := map[int64]float32{}
	rows, _ := tx.Query(ctx, latest, project, next.Rule, model, sighting.Compared)
	_, err := pgx.ForEachRow(rows, []any{&id, &vector}, func() error {
		ids = append(ids, id)
		cosines[id] = vectors.Cosine(next.Vector, vector)
		return nil
	})
	if err != nil || len(ids) == 0 {
		return nil, wrap("compare sightings", err)
	}
	slices.SortStableFunc(ids, func(a, b int64) int { return cmp.Compare(cosines[b], cosines[a]) })

	rows, _ = tx.Query(ctx, chosen, ids[:min(len(ids), sighting.Judged)])
	nearest, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (earlier sighting.Earlier, err error) {
		err = row.Scan(&earlier.ID, &earlier.Candidate, &earlier.Key)
		earlier.Cosine = cosines[earlier.ID]
		return earlier, err
	})
	return nearest, wrap("read sightings", err)
}

// AddSighting stores a turn's sighting, and notes the memory that it and any earlier ones now count towards.
// A row holds only its own session's words, so that a purge of that session leaves none behind.
func AddSighting(ctx context.Context, tx pgx.Tx, t *Turn, next sighting.Sighting, model string, outcome sighting.Outcome) error {
	const add = `WITH counted AS (UPDATE sightings SET key = $9 WHERE id = ANY($10))
		INSERT INTO sightings (project, session_id, user_id, arrived_at, rule, candidate, vector, vector_model, key)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`
	_, err := tx.Exec(ctx, add, t.Origin.Project, t.SessionID, t.UserID, t.Origin.Arrived, next.Rule, next.Candidate, next.Vector, model,
		outcome.Key, outcome.Counted)
	return wrap("store a sighting", err)
}

func wrap(doing string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", doing, err)
	}
	return nil
}
