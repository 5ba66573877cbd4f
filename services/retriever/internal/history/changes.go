package history

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/db"
)

// Change is a turn that was added or deleted, with the number that its row is stamped with.
type Change struct {
	Stamp   int64
	Deleted bool
	Turn    Turn
}

// EachChanged streams a project's turns that were stamped later than since, with their vectors if model made them.
// A reader that starts from 0 has nothing to drop, so it is given no deleted turns. The Change is reused between calls.
func EachChanged(ctx context.Context, q db.Querier, project string, since int64, model string, visit func(*Change)) error {
	const changed = `SELECT change, deleted, id, event_id, session_id, user_id, time, arrived_at, prompt, text,
			CASE WHEN vector_model = $3 THEN vector END
		FROM history WHERE project = $1 AND change > $2::bigint AND ($2 > 0 OR NOT deleted)`
	var c Change
	t := &c.Turn
	fields := []any{&c.Stamp, &c.Deleted, &t.Key, &t.EventID, &t.SessionID, &t.UserID, &t.Time, &t.ArrivedAt, &t.Prompt, &t.Text, &t.Vectors}
	rows, _ := q.Query(ctx, changed, project, since, model)
	_, err := pgx.ForEachRow(rows, fields, func() error {
		t.Time = t.Time.UTC()
		visit(&c)
		return nil
	})
	if err != nil {
		return fmt.Errorf("read the history of %s: %w", project, err)
	}
	return nil
}
