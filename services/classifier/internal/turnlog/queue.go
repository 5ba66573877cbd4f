package turnlog

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/db"
)

const (
	// idleFor is how long after its last turn a session is due, if it has neither ended nor been compacted.
	idleFor = 30 * time.Minute
	// MaxFailures is how often a session is tried before it waits for a person to ask, or for a new turn.
	MaxFailures = 4
)

// Enqueue notes that the turns' sessions have something new to reflect on, and when each will be due.
func Enqueue(ctx context.Context, tx pgx.Tx, turns []*Turn, now time.Time) error {
	// A session's last turn may well come after the word that it has ended.
	const enqueue = `INSERT INTO reflection_queue AS q (project, user_id, session_id, time, arrived_at, due_at, compacted)
		VALUES (@project, @user, @session, @time, @now, @due, @compacted)
		ON CONFLICT (project, user_id, session_id) DO UPDATE SET time = greatest(q.time, @time), arrived_at = @now,
			due_at = CASE WHEN @session = '' THEN q.due_at WHEN q.ended_at >= @time OR q.compacted THEN @now ELSE @due END,
			compacted = q.compacted OR @compacted, failures = least(q.failures, @most - 1)`
	var batch pgx.Batch
	for _, t := range turns {
		if t.Reflected {
			continue
		}
		due := t.Origin.Time.Add(idleFor)
		if t.SessionID == "" || t.Compaction != nil || due.Before(now) {
			due = now
		}
		args := Session{t.Origin.Project, t.UserID, t.SessionID}.args()
		args["time"], args["now"], args["due"], args["most"] = t.Origin.Time, now, due, MaxFailures
		args["compacted"] = t.Compaction != nil
		batch.Queue(enqueue, args)
	}
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("queue sessions for reflection: %w", err)
	}
	return nil
}

// End makes a session due.
func End(ctx context.Context, q db.Querier, session Session, now time.Time) error {
	const end = `INSERT INTO reflection_queue (project, user_id, session_id, time, arrived_at, ended_at, due_at)
		VALUES (@project, @user, @session, @now, @now, @now, @now)
		ON CONFLICT (project, user_id, session_id) DO UPDATE SET ended_at = @now, due_at = @now`
	args := session.args()
	args["now"] = now
	if _, err := q.Exec(ctx, end, args); err != nil {
		return fmt.Errorf("note the end of a session: %w", err)
	}
	return nil
}

// Retry makes a session due because a person asked, whatever failed before.
func Retry(ctx context.Context, q db.Querier, session Session, latest, now time.Time) error {
	const retry = `INSERT INTO reflection_queue AS q (project, user_id, session_id, time, arrived_at, due_at)
		VALUES (@project, @user, @session, @time, @now, @now)
		ON CONFLICT (project, user_id, session_id) DO UPDATE SET due_at = @now, failures = 0,
			held_until = CASE WHEN q.reflection_id = '' THEN '-infinity' ELSE q.held_until END`
	args := session.args()
	args["time"], args["now"] = latest, now
	if _, err := q.Exec(ctx, retry, args); err != nil {
		return fmt.Errorf("queue a session for reflection: %w", err)
	}
	return nil
}

// Wanted says which sessions a runner may take.
type Wanted struct {
	// Owner keeps to one user's sessions in one project. Nil, for the server's model, takes anyone's.
	Owner *Session
	// Runner is the name of the one who asks.
	Runner string
	// Since leaves out sessions whose latest turn is older.
	Since time.Time
	// DueBy is usually Now.
	DueBy, Now time.Time
}

// sql gives the condition on reflection_queue. A session that its owner names is taken even from a runner of the same
// name that holds it: that is how an import resumes after a crash. The earlier runner's answer is then refused.
func (w Wanted) sql() (string, pgx.NamedArgs) {
	const due = ` due_at <= @due_by AND held_until <= @now AND failures < @most AND time >= @since`
	args := pgx.NamedArgs{}
	condition := due
	if w.Owner != nil {
		args = w.Owner.args()
		condition = due + ` AND project = @project AND user_id = @user AND session_id <> ''`
		if w.Owner.ID != "" {
			condition = ofSession + ` AND (reflection_id = '' OR held_until <= @now
				OR EXISTS (SELECT FROM reflections r WHERE r.id = reflection_id AND r.runner = @runner))`
			args["runner"] = w.Runner
		}
	}
	args["due_by"], args["now"], args["most"], args["since"] = w.DueBy, w.Now, MaxFailures, w.Since
	return condition, args
}

// order is oldest first. The server's model is everyone's, so there live sessions go before imported ones.
func (w Wanted) order() string {
	if w.Owner == nil {
		return ` ORDER BY arrived_at > time + interval '1 hour', time`
	}
	return ` ORDER BY time`
}

// Due lists the sessions that Hold would take, in its order.
func Due(ctx context.Context, q db.Querier, wanted Wanted, limit int) ([]Session, error) {
	condition, args := wanted.sql()
	args["limit"] = limit
	rows, _ := q.Query(ctx, `SELECT project, user_id, session_id FROM reflection_queue WHERE`+condition+wanted.order()+` LIMIT @limit`, args)
	sessions, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Session])
	if err != nil {
		return nil, fmt.Errorf("list the sessions that are due: %w", err)
	}
	return sessions, nil
}

// Hold gives the first wanted session to one reflection until a time. It reports false if there is none.
func Hold(ctx context.Context, q db.Querier, wanted Wanted, reflectionID string, until time.Time) (Session, bool, error) {
	condition, args := wanted.sql()
	args["id"], args["until"] = reflectionID, until
	rows, _ := q.Query(ctx, `UPDATE reflection_queue SET reflection_id = @id, held_until = @until
		WHERE (project, user_id, session_id) = (
			SELECT project, user_id, session_id FROM reflection_queue WHERE`+condition+wanted.order()+` LIMIT 1 FOR UPDATE SKIP LOCKED)
		RETURNING project, user_id, session_id`, args)
	session, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Session])
	if errors.Is(err, pgx.ErrNoRows) {
		return session, false, nil
	}
	if err != nil {
		return session, false, fmt.Errorf("claim a session: %w", err)
	}
	return session, true, nil
}

// LockHeld reports whether a reflection still has its session, and keeps it so until the transaction ends.
// It also gives how often the session has failed.
func LockHeld(ctx context.Context, tx pgx.Tx, session Session, reflectionID string, now time.Time) (held bool, failures int, err error) {
	args := session.args()
	args["id"], args["now"] = reflectionID, now
	const lock = `SELECT failures FROM reflection_queue WHERE` + ofSession + ` AND reflection_id = @id AND held_until > @now FOR UPDATE`
	err = tx.QueryRow(ctx, lock, args).Scan(&failures)
	if errors.Is(err, pgx.ErrNoRows) {
		return false, 0, nil
	}
	return err == nil, failures, err
}

// Finish marks turns as read, and takes their locked session off the queue unless it has more.
func Finish(ctx context.Context, tx pgx.Tx, session Session, turnIDs []int64) error {
	args := session.args()
	args["ids"] = turnIDs
	var batch pgx.Batch
	batch.Queue(`UPDATE history SET reflected = true WHERE id = ANY(@ids)`, args)
	batch.Queue(`DELETE FROM reflection_queue WHERE`+ofSession+` AND NOT EXISTS (SELECT FROM history WHERE`+ofSession+` AND `+unreflected+`)`, args)
	batch.Queue(`UPDATE reflection_queue SET reflection_id = '', held_until = '-infinity', failures = 0, compacted = false
		WHERE`+ofSession, args)
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("finish a reflection: %w", err)
	}
	return nil
}

// Release gives a locked session back, to be tried again no sooner than a time.
func Release(ctx context.Context, tx pgx.Tx, session Session, failures int, notBefore time.Time) error {
	args := session.args()
	args["failures"], args["until"] = failures, notBefore
	_, err := tx.Exec(ctx, `UPDATE reflection_queue SET reflection_id = '', held_until = @until, failures = @failures WHERE`+ofSession, args)
	if err != nil {
		return fmt.Errorf("release a session: %w", err)
	}
	return nil
}

// Backlog counts the queued sessions of one user.
func Backlog(ctx context.Context, q db.Querier, project, userID string, now time.Time) (due, waiting, givenUp int, err error) {
	const count = `SELECT count(*) FILTER (WHERE failures < $4 AND greatest(due_at, held_until) <= $3),
			count(*) FILTER (WHERE failures < $4 AND greatest(due_at, held_until) > $3), count(*) FILTER (WHERE failures >= $4)
		FROM reflection_queue WHERE project = $1 AND user_id = $2 AND session_id <> ''`
	if err = q.QueryRow(ctx, count, project, userID, now, MaxFailures).Scan(&due, &waiting, &givenUp); err != nil {
		err = fmt.Errorf("count the sessions that await reflection: %w", err)
	}
	return due, waiting, givenUp, err
}

// SessionsToReflect lists a user's sessions that have turns which no model has read, oldest first. Nil ids means all.
func SessionsToReflect(ctx context.Context, q db.Querier, project, userID string, ids []string) ([]string, error) {
	const list = `SELECT session_id FROM history WHERE project = $1 AND user_id = $2 AND session_id <> ''
			AND ($3::text[] IS NULL OR session_id = ANY($3)) AND reflected IS NOT TRUE AND ` + readable + `
		GROUP BY session_id ORDER BY max(time), session_id`
	rows, _ := q.Query(ctx, list, project, userID, ids)
	found, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, fmt.Errorf("list the sessions to reflect on: %w", err)
	}
	return found, nil
}
