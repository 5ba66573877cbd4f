package memories

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/pkg/schema"
)

// FromTurns returns a project's memories, of any status, that came from agents. It also says which of them a person
// has had a hand in, even by no more than a tag or by restoring it.
func FromTurns(ctx context.Context, q db.Querier, project string) (records []*Record, curated map[string]bool, err error) {
	if records, err = Select(ctx, q, `m.project = $1 AND m.source = $2 ORDER BY m.position`, project, schema.SourceAgent); err != nil {
		return nil, nil, err
	}
	const byPerson = `SELECT DISTINCT memory_id FROM audit WHERE project = $1 AND action = ANY($2)`
	rows, _ := q.Query(ctx, byPerson, project, []Action{Edited, Restated, Verified, Restored, Moved})
	curated = map[string]bool{}
	var id string
	if _, err := pgx.ForEachRow(rows, []any{&id}, func() error { curated[id] = true; return nil }); err != nil {
		return nil, nil, fmt.Errorf("read which memories people have changed: %w", err)
	}
	return records, curated, nil
}
