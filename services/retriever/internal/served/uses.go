package served

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/db"
)

// AddUses counts a use for each time that an id is listed, and returns the new totals.
func AddUses(ctx context.Context, q db.Querier, ids []string, now time.Time) (map[string]int, error) {
	// It takes its rows in order, so that two replicas cannot deadlock.
	const add = `INSERT INTO use_counts (memory_id, times_used, last_used)
		SELECT id, count(*), $2 FROM unnest($1::text[]) id GROUP BY id ORDER BY id
		ON CONFLICT (memory_id) DO UPDATE SET times_used = use_counts.times_used + excluded.times_used, last_used = $2
		RETURNING memory_id, times_used`
	totals := map[string]int{}
	var id string
	var total int
	rows, _ := q.Query(ctx, add, ids, now)
	_, err := pgx.ForEachRow(rows, []any{&id, &total}, func() error {
		totals[id] = total
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("count uses: %w", err)
	}
	return totals, nil
}
