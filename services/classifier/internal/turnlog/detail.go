package turnlog

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/pkg/events"
)

// readable is true of a row of history that still holds something of its turn.
const readable = `(NOT deleted OR detail IS NOT NULL)`

// ID is the turn's row in history, once it has been read from there.
func (t *Turn) ID() int64 { return t.id }

// detail is the part of the turn's event that has no column of its own.
func (t *Turn) detail() events.ResponsePersisted {
	rest := t.ResponsePersisted
	rest.Prompt, rest.Text, rest.Served = "", "", nil
	return rest
}

// AddRemarks completes stored turns that have come again with their remarks, as when a transcript is imported.
// An erased turn stays erased, and nobody can add to someone else's.
func AddRemarks(ctx context.Context, q db.Querier, turns []*Turn) error {
	const complete = `UPDATE history SET detail = $5 || jsonb_strip_nulls(coalesce(detail, '{}'))
		WHERE project = $1 AND event_id = $2 AND source = $3 AND user_id = $4 AND ` + readable + ` AND detail -> 'remarks' IS NULL`
	for _, t := range turns {
		if _, err := q.Exec(ctx, complete, t.Origin.Project, t.Origin.ID, t.Origin.Source, t.UserID, t.detail()); err != nil {
			return fmt.Errorf("add remarks to a turn: %w", err)
		}
	}
	return nil
}

// Session is one user's conversation. With no ID, it stands for all their turns that have no session.
type Session struct {
	Project, UserID, ID string
}

func (s Session) args() pgx.NamedArgs {
	return pgx.NamedArgs{"project": s.Project, "user": s.UserID, "session": s.ID}
}

const (
	ofSession = ` project = @project AND user_id = @user AND session_id = @session`
	// A turn with no session is reflected on only if it was queued as it came.
	unreflected = readable + ` AND (NOT reflected OR reflected IS NULL AND @session <> '')`
)

// Unreflected returns the first turns of a session that no model has read.
func Unreflected(ctx context.Context, q db.Querier, session Session, limit int) ([]*Turn, error) {
	args := session.args()
	args["limit"] = limit
	return selectTurns(ctx, q, ofSession+` AND `+unreflected+` ORDER BY time, id LIMIT @limit`, args)
}

// ByID returns those of the turns that have not been erased, in order of time.
func ByID(ctx context.Context, q db.Querier, ids []int64) ([]*Turn, error) {
	return selectTurns(ctx, q, ` id = ANY(@ids) AND `+readable+` ORDER BY time, id`, pgx.NamedArgs{"ids": ids})
}

func selectTurns(ctx context.Context, q db.Querier, condition string, args pgx.NamedArgs) ([]*Turn, error) {
	const columns = `SELECT coalesce(detail, '{}'), id, project, source, event_id, time, arrived_at, session_id, user_id, agent_type,
		prompt, text, served, vector, vector_model, reflected IS TRUE FROM history WHERE`
	rows, _ := q.Query(ctx, columns+condition, args)
	turns, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (*Turn, error) {
		t := &Turn{}
		o := &t.Origin
		// The detail comes first, so that the columns take the place of whatever it holds for their fields.
		return t, row.Scan(&t.ResponsePersisted, &t.id, &o.Project, &o.Source, &o.ID, &o.Time, &o.Arrived, &t.SessionID, &t.UserID,
			&t.AgentType, &t.Prompt, &t.Text, &t.Served, &t.Vector, &t.VectorModel, &t.Reflected)
	})
	if err != nil {
		return nil, fmt.Errorf("read turns: %w", err)
	}
	return turns, nil
}
