package memories

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/pkg/schema"
)

// Visibility is all that decides who may know that a memory exists. The rule is in this file alone: once in Go, and
// once in SQL for the queries that must filter by it. A test holds the two together.
type Visibility struct {
	Project string
	Scope   schema.Scope
	// Owner is set for a personal memory only.
	Owner string
}

// Allows reports whether a user of a project may see the memory. An empty user is nobody, who owns nothing.
func (v Visibility) Allows(project, userID string) bool {
	if v.Scope == schema.ScopePersonal {
		return v.Project == project && userID != "" && v.Owner == userID
	}
	return v.Project == project || v.Scope == schema.ScopeGlobal
}

// VisibleSQL is Visibility.Allows, over the table as m. It reads the arguments @project and @user.
const VisibleSQL = `((m.project = @project OR m.scope = 'global')
	AND (m.scope <> 'personal' OR (m.author = @user AND m.author <> '')))`

// Visibility returns what decides who may see the record.
func (r *Record) Visibility() Visibility {
	v := Visibility{Project: r.Project, Scope: r.Scope}
	if r.Scope == schema.ScopePersonal {
		v.Owner = r.Author
	}
	return v
}

// VisibleTo reports whether a user of a project may know that the memory exists.
func (r *Record) VisibleTo(project, userID string) bool {
	return r.Visibility().Allows(project, userID)
}

// VisibleIDs returns those of the ids that name a memory which a user of a project may see.
func VisibleIDs(ctx context.Context, q db.Querier, project, userID string, ids []string) (visible []string, err error) {
	const query = `SELECT array(SELECT id FROM memories m WHERE id = ANY(@ids) AND ` + VisibleSQL + `)`
	if err := q.QueryRow(ctx, query, pgx.NamedArgs{"ids": ids, "project": project, "user": userID}).Scan(&visible); err != nil {
		return nil, fmt.Errorf("find memories by id: %w", err)
	}
	return visible, nil
}
