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

	selectServed = `WITH shown AS (
			SELECT session_id, user_id, agent_type, count(*) FILTER (WHERE kind <> 'notice') AS times,
				min(created_at) AS first_at, max(created_at) FILTER (WHERE kind <> 'notice') AS last_at,
				(array_agg(left(query, 200) ORDER BY created_at DESC) FILTER (WHERE query <> '' AND ` + mayRead + `))[1] AS query,
				bool_or(kind = 'notice') AS recalled, count(*) OVER () AS total
			FROM retrievals WHERE project = @project AND memory_ids @> ARRAY[@id::text]
			GROUP BY session_id, user_id, agent_type HAVING bool_or(kind <> 'notice') ORDER BY last_at DESC LIMIT @limit)
		SELECT session_id, user_id, agent_type, times, first_at, last_at, coalesce(query, ''), recalled, total,
			coalesce((SELECT judgement FROM verdicts WHERE memory_id = @id AND project = @project
				AND user_id = shown.user_id AND session_id = shown.session_id), ''),
			array(SELECT DISTINCT detail ->> 'branch'` + turnsSinceShown + ` AND detail ->> 'branch' <> '' ORDER BY 1 LIMIT 50),
			array(SELECT DISTINCT jsonb_path_query(detail, '$.files[*]') #>> '{}'` + turnsSinceShown + ` ORDER BY 1 LIMIT 50)
		FROM shown ORDER BY last_at DESC`

	mayRead = `(@shared OR user_id = @user)`
	// A sub-agent's turns are filed under its coordinator's session, which is the part of its id before the slash.
	turnsSinceShown = ` FROM history WHERE project = @project AND user_id = shown.user_id AND ` + mayRead + ` AND session_id <> ''
		AND session_id IN (shown.session_id, split_part(shown.session_id, '/', 1)) AND arrived_at >= shown.first_at`
)

// Trace returns the provenance of a memory, named by its id or the start of it.
// Other people's queries, branches and files are left out unless sharedHistory is set.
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
			var touched schema.Touched
			err = row.Scan(&s.SessionID, &s.UserID, &s.AgentType, &s.Times, &s.FirstAt, &s.LastAt, &s.Query, &s.Recalled,
				&p.ServedSessions, &s.Verdict, &touched.Branches, &touched.Files)
			if len(touched.Branches)+len(touched.Files) > 0 {
				s.Touched = &touched
			}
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
