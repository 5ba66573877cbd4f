package memories

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/pkg/schema"
)

// Extracted reports whether the built-in classifier took the memory from a turn, and no person has vouched for it since.
// What an agent saved on purpose has no event behind it.
func (r *Record) Extracted() bool {
	fromTurn := len(r.Evidence) > 0 && r.Evidence[0].EventID != ""
	return fromTurn && r.Source == schema.SourceAgent && r.ReflectionID == "" && !r.HumanVerified
}

// EachStanding streams the active and proposed memories that a user of a project may see.
func EachStanding(ctx context.Context, q db.Querier, project, userID string, visit func(*Record) error) error {
	return Each(ctx, q, visit, VisibleSQL+` AND m.status IN ('active', 'proposed')`, pgx.NamedArgs{"project": project, "user": userID})
}

// VisibleByID returns those of the memories that a user of a project may see.
func VisibleByID(ctx context.Context, q db.Querier, project, userID string, ids []string) ([]*Record, error) {
	return Select(ctx, q, `m.id = ANY(@ids) AND `+VisibleSQL, pgx.NamedArgs{"project": project, "user": userID, "ids": ids})
}
