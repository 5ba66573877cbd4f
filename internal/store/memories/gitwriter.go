package memories

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/db"
)

// The queries in this file serve the committer's git writer.

// IDsAndRevisions lists the two side by side, for a query to unnest.
func IDsAndRevisions(records []*Record) (ids []string, revisions []int) {
	for _, r := range records {
		ids = append(ids, r.ID)
		revisions = append(revisions, r.Revision)
	}
	return ids, revisions
}

// AwaitingGit returns up to limit of a project's memories that have a file to write or an event to announce.
func AwaitingGit(ctx context.Context, q db.Querier, project string, except []string, limit int) ([]*Record, error) {
	const waiting = `SELECT id FROM memories WHERE project = $1 AND unwritten
		UNION SELECT memory_id FROM announcements WHERE project = $1`
	const chosen = `m.id = ANY (ARRAY(SELECT id FROM (` + waiting + `) waiting WHERE id <> ALL ($2) LIMIT $3)) ORDER BY position`
	// It is planned anew each time: a plan cached while the tables were small would read them whole.
	return Select(ctx, q, chosen, pgx.QueryExecModeCacheDescribe, project, except, limit)
}

// EachWithFile streams the project's memories that belong in git.
func EachWithFile(ctx context.Context, q db.Querier, project string, visit func(*Record) error) error {
	return Each(ctx, q, visit, `m.project = $1 AND m.status <> 'deleted' AND m.scope <> 'personal' AND NOT m.unapproved`, project)
}

// AtPath returns the memory that has a path, or else the last that had it, or nil.
func AtPath(ctx context.Context, q db.Querier, project, path string) (*Record, error) {
	found, err := Select(ctx, q, `m.project = $1 AND m.path = $2 ORDER BY m.status = 'deleted', m.position DESC LIMIT 1`, project, path)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// FormerPaths returns the paths from which people have moved a memory's file.
func FormerPaths(ctx context.Context, q db.Querier, id string) ([]string, error) {
	rows, _ := q.Query(ctx, `SELECT moved_from FROM audit WHERE memory_id = $1 AND moved_from <> ''`, id)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// OnceHadConfidence reports whether a memory's trail shows that confidence, to the precision of a file.
func OnceHadConfidence(ctx context.Context, q db.Querier, id string, confidence float64) (had bool, err error) {
	const held = `SELECT EXISTS (SELECT FROM audit WHERE memory_id = $1 AND abs(confidence - $2) < 0.0001)`
	err = q.QueryRow(ctx, held, id, confidence).Scan(&had)
	return had, err
}
