package turnlog

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/reflection"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/services/classifier/internal/reflector"
)

// Reflection is a row of the reflections table, with what the committer made of it.
type Reflection struct {
	reflection.Reflection
	Project, UserID string
	// These are enough to make the same digest again, when the answer comes.
	TurnIDs   []int64
	Offers    []reflector.Offer
	MaxTokens int
	WithSteps bool
	// Replies counts the answers so far.
	Replies int
}

// Session is the one that was reflected on.
func (r *Reflection) Session() Session { return Session{r.Project, r.UserID, r.SessionID} }

// InsertReflection records a request as it is handed out.
func InsertReflection(ctx context.Context, q db.Querier, r *Reflection) error {
	const insert = `INSERT INTO reflections (id, project, user_id, session_id, runner, arrived_at, turn_ids, offers, max_tokens, with_steps, state)
		VALUES ($1, $2, $3, $4, $5, $6, $7, coalesce($8::jsonb, '[]'), $9, $10, $11)`
	_, err := q.Exec(ctx, insert, r.ID, r.Project, r.UserID, r.SessionID, r.Runner, r.Time, r.TurnIDs, r.Offers, r.MaxTokens, r.WithSteps, r.State)
	if err != nil {
		return fmt.Errorf("record a reflection: %w", err)
	}
	return nil
}

// UpdateReflection records an answer.
func UpdateReflection(ctx context.Context, q db.Querier, r *Reflection) error {
	const update = `UPDATE reflections SET (state, replies, error, dropped, input_tokens, output_tokens) = ($2, $3, $4, $5, $6, $7) WHERE id = $1`
	if _, err := q.Exec(ctx, update, r.ID, r.State, r.Replies, r.Error, r.Dropped, r.InputTokens, r.OutputTokens); err != nil {
		return fmt.Errorf("record the answer of a reflection: %w", err)
	}
	return nil
}

// FindReflection returns one of a user's reflections, or nil.
func FindReflection(ctx context.Context, q db.Querier, project, userID, id string) (*Reflection, error) {
	found, err := selectReflections(ctx, q, `AND r.id = $3`, project, userID, id)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// RecentReflections returns a user's latest reflections, newest first.
func RecentReflections(ctx context.Context, q db.Querier, project, userID string, limit int) ([]*Reflection, error) {
	return selectReflections(ctx, q, `ORDER BY r.arrived_at DESC LIMIT $3`, project, userID, limit)
}

func selectReflections(ctx context.Context, q db.Querier, rest string, args ...any) ([]*Reflection, error) {
	const query = `SELECT r.id, r.project, r.user_id, r.session_id, runner, arrived_at, turn_ids, offers, max_tokens, with_steps, state,
			replies, error, dropped, input_tokens, output_tokens, a.undone, coalesce(a.changes, '[]')
		FROM reflections r LEFT JOIN applied_reflections a USING (id) WHERE r.project = $1 AND r.user_id = $2 `
	rows, _ := q.Query(ctx, query+rest, args...)
	found, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (*Reflection, error) {
		r := &Reflection{}
		var undone *bool
		err := row.Scan(&r.ID, &r.Project, &r.UserID, &r.SessionID, &r.Runner, &r.Time, &r.TurnIDs, &r.Offers, &r.MaxTokens, &r.WithSteps,
			&r.State, &r.Replies, &r.Error, &r.Dropped, &r.InputTokens, &r.OutputTokens, &undone, &r.Changes)
		switch {
		case undone == nil:
		case *undone:
			r.State = reflection.Undone
		default:
			r.State = reflection.Applied
		}
		return r, err
	})
	if err != nil {
		return nil, fmt.Errorf("read reflections: %w", err)
	}
	return found, nil
}

// ReflectionUse sums up a project's reflections since a time, by runner, and counts the sessions that are due.
func ReflectionUse(ctx context.Context, q db.Querier, project string, since, now time.Time) (use reflection.ReflectionUse, err error) {
	const byRunner = `SELECT runner, count(*) FILTER (WHERE state = $3), count(*) FILTER (WHERE state = $4),
			sum(input_tokens)::bigint, sum(output_tokens)::bigint
		FROM reflections WHERE project = $1 AND arrived_at >= $2 GROUP BY runner ORDER BY runner`
	rows, _ := q.Query(ctx, byRunner, project, since, reflection.Accepted, reflection.Failed)
	if use.Runners, err = pgx.CollectRows(rows, pgx.RowToStructByPos[reflection.RunnerUse]); err == nil {
		err = q.QueryRow(ctx, `SELECT count(*) FROM reflection_queue WHERE project = $1 AND due_at <= $2`, project, now).Scan(&use.Backlog)
	}
	if err != nil {
		return use, fmt.Errorf("sum up reflections: %w", err)
	}
	return use, nil
}
