package memories

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/jsonlimit"
	"github.com/cairn/cairn/internal/store/db"
)

// derivedColumns follow those of Record.Fields in a query.
const derivedColumns = `, position,
	coalesce((SELECT times_used FROM use_counts WHERE memory_id = m.id), 0),
	(SELECT coalesce(json_agg(json_build_object('event_id', e.event_id, 'source', e.source, 'session_id', e.session_id,
			'run_id', e.run_id, 'user_id', e.user_id, 'branch', e.branch, 'commit', e.code_commit, 'quote', e.quote) ORDER BY e.id), '[]')
		FROM (SELECT DISTINCT ON (id) * FROM ((SELECT * FROM evidence WHERE memory_id = m.id ORDER BY id LIMIT 1)
			UNION ALL (SELECT * FROM evidence WHERE memory_id = m.id ORDER BY id DESC LIMIT 19)) ends ORDER BY id) e)
	FROM memories m WHERE `

// Each streams the rows that match a condition, which may end in ORDER BY and LIMIT, over the table as m.
func Each(ctx context.Context, q db.Querier, visit func(*Record) error, condition string, args ...any) error {
	rows, err := q.Query(ctx, `SELECT `+Columns()+derivedColumns+condition, args...)
	if err != nil {
		return fmt.Errorf("read memories: %w", err)
	}
	defer rows.Close()
	for rows.Next() {
		r := &Record{}
		if err := rows.Scan(append(r.Fields(), &r.Position, &r.TimesUsed, &r.Evidence)...); err != nil {
			return fmt.Errorf("read a memory: %w", err)
		}
		r.CreatedAt, r.UpdatedAt = r.CreatedAt.UTC(), r.UpdatedAt.UTC()
		r.Metadata = jsonlimit.Flatten(r.Metadata)
		if err := visit(r); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return fmt.Errorf("read memories: %w", err)
	}
	return nil
}

// Select is Each into a slice.
func Select(ctx context.Context, q db.Querier, condition string, args ...any) ([]*Record, error) {
	var records []*Record
	err := Each(ctx, q, func(r *Record) error { records = append(records, r); return nil }, condition, args...)
	return records, err
}

const shortestPrefix = 4

// Find returns the memory that an id, or the start of one, names among those that a user of a project may see.
func Find(ctx context.Context, q db.Querier, project, userID, id string) (*Record, error) {
	missing := apierr.NotFound("no memory %.80q in project %s", id, project)
	if strings.ContainsRune(id, 0) || strings.ToValidUTF8(id, "") != id {
		return nil, missing
	}
	args := pgx.NamedArgs{"project": project, "user": userID, "id": id, "end": id + "\U0010FFFF"}
	if len(id) < shortestPrefix {
		args["end"] = id
	}
	found, err := Select(ctx, q, `m.id ~>=~ @id AND m.id ~<=~ @end AND `+VisibleSQL+` ORDER BY m.id USING ~<~ LIMIT 2`, args)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, missing
	case len(found) > 1 && found[0].ID != id:
		return nil, apierr.Conflict("%s is ambiguous: it starts both %s and %s", id, found[0].ID, found[1].ID)
	}
	return found[0], nil
}
