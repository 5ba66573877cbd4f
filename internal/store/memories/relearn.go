package memories

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/pkg/schema"
)

// FromTurns returns a project's memories, of any status, that came from agents, and says which of them are Curated.
func FromTurns(ctx context.Context, q db.Querier, project string) (records []*Record, curated map[string]bool, err error) {
	if records, err = Select(ctx, q, `m.project = $1 AND m.source = $2 ORDER BY m.position`, project, schema.SourceAgent); err != nil {
		return nil, nil, err
	}
	ids := make([]string, len(records))
	for i, r := range records {
		ids[i] = r.ID
	}
	curated, err = Curated(ctx, q, ids)
	return records, curated, err
}

// Curated says which of these memories a person has had a hand in, even by no more than a tag or by restoring it.
func Curated(ctx context.Context, q db.Querier, ids []string) (map[string]bool, error) {
	const byPerson = `SELECT DISTINCT memory_id FROM audit WHERE memory_id = ANY($1) AND action = ANY($2)`
	rows, _ := q.Query(ctx, byPerson, ids, []Action{Edited, Restated, Verified, Restored, Moved})
	curated := map[string]bool{}
	var id string
	if _, err := pgx.ForEachRow(rows, []any{&id}, func() error { curated[id] = true; return nil }); err != nil {
		return nil, fmt.Errorf("read which memories people have changed: %w", err)
	}
	return curated, nil
}
