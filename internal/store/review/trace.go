package review

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

// Each query keeps to the caller's project, so a global memory shows nothing of the people in the others.
const (
	ofMemory     = ` WHERE memory_id = @id AND project = @project`
	firstAndLast = ` WHERE n = 1 OR n > total - @limit + 1 ORDER BY n`
	numbered     = `SELECT *, row_number() OVER (ORDER BY id) AS n, count(*) OVER () AS total FROM `

	selectAudit    = `SELECT at, actor, action, detail, round(confidence::numeric, 12)::float8 FROM (` + numbered + `audit` + ofMemory + `) a` + firstAndLast
	selectEvidence = `SELECT event_id, source, session_id, run_id, quote, user_id, branch, code_commit, user_id, created_at
		FROM (` + numbered + `evidence` + ofMemory + `) e` + firstAndLast
	selectValidations = `SELECT agent_id, score, outcome, notes, created_at FROM validations` + ofMemory + ` ORDER BY created_at DESC LIMIT @limit`

	selectServed = `SELECT session_id, user_id, agent_type, count(*), min(created_at), max(created_at),
			coalesce((array_agg(left(query, 200) ORDER BY created_at DESC) FILTER (WHERE query <> '' AND (@shared OR user_id = @user)))[1], ''),
			count(*) OVER ()
		FROM retrievals WHERE project = @project AND memory_ids @> ARRAY[@id::text]
		GROUP BY session_id, user_id, agent_type ORDER BY max(created_at) DESC LIMIT @limit`
)

// Trace returns the provenance of a memory, named by its id or the start of it.
// Other people's queries are left out unless sharedHistory is set.
func Trace(ctx context.Context, q db.Querier, caller auth.Caller, id string, sharedHistory bool, now time.Time) (schema.Provenance, error) {
	r, err := memories.Find(ctx, q, caller.Project, caller.UserID, id)
	if err != nil {
		return schema.Provenance{}, err
	}
	p := schema.Provenance{Memory: r.ViewFrom(caller.Project, now), Likes: r.Likes, Dislikes: r.Dislikes}
	args := argsOf(caller)
	args["id"], args["limit"], args["shared"] = r.ID, maxListed, sharedHistory

	p.Supersedes, err = visible(ctx, q, caller, `m.superseded_by <> '' AND m.superseded_by = @value`, r.ID, now)
	err = errors.Join(err,
		collect(ctx, q, selectAudit, args, &p.Audit, pgx.RowToStructByPos[schema.AuditEntry]),
		collect(ctx, q, selectEvidence, args, &p.Evidence, pgx.RowToStructByPos[schema.Sighting]),
		collect(ctx, q, selectValidations, args, &p.Validations, pgx.RowToStructByPos[schema.Validation]),
		collect(ctx, q, selectServed, args, &p.Served, func(row pgx.CollectableRow) (s schema.Showing, err error) {
			err = row.Scan(&s.SessionID, &s.UserID, &s.AgentType, &s.Times, &s.FirstAt, &s.LastAt, &s.Query, &p.ServedSessions)
			return s, err
		}))
	if err != nil {
		return p, fmt.Errorf("trace memory %s: %w", r.ID, err)
	}
	return p, nil
}

func collect[T any](ctx context.Context, q db.Querier, query string, args pgx.NamedArgs, into *[]T, scan pgx.RowToFunc[T]) (err error) {
	rows, _ := q.Query(ctx, query, args)
	*into, err = pgx.CollectRows(rows, scan)
	return err
}
