package memories

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/db"
)

// EachChanged streams a project's rows that were stamped later than since.
// A reader that starts from 0 has nothing to drop, so it is given only the active ones.
func EachChanged(ctx context.Context, q db.Querier, project string, since int64, visit func(*Record) error) error {
	return Each(ctx, q, visit, `m.project = $1 AND m.change > $2::bigint AND ($2 > 0 OR m.status = 'active')`, project, since)
}

// EachChangedGlobally is EachChanged for the rows, of any project, that are or were global.
func EachChangedGlobally(ctx context.Context, q db.Querier, since int64, visit func(*Record) error) error {
	return Each(ctx, q, visit, `m.global_change > 0 AND m.global_change > $1::bigint AND ($1 > 0 OR m.status = 'active')`, since)
}

// WithIDs returns the rows that have these ids, whoever may see them.
func WithIDs(ctx context.Context, q db.Querier, ids []string) ([]*Record, error) {
	return Select(ctx, q, `m.id = ANY($1)`, ids)
}

// Unserved returns the latest memories that a user of a project may see and that are kept back, pending a reviewer.
func Unserved(ctx context.Context, q db.Querier, project, userID string, limit int) ([]*Record, error) {
	const condition = `m.project = @project AND m.status IN ('withheld', 'stale', 'proposed') AND ` + VisibleSQL + `
		ORDER BY m.updated_at DESC LIMIT @limit`
	return Select(ctx, q, condition, pgx.NamedArgs{"project": project, "user": userID, "limit": limit})
}
