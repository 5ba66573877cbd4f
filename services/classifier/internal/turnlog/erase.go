package turnlog

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cairn/cairn/internal/store/db"
)

// Projects lists the projects that have a history.
func Projects(ctx context.Context, q db.Querier) ([]string, error) {
	rows, _ := q.Query(ctx, `SELECT substr(name, length($1) + 1) FROM counters WHERE starts_with(name, $1)`, string(db.History("")))
	projects, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, fmt.Errorf("list the projects with a history: %w", err)
	}
	return projects, nil
}

// Expire erases what arrived before the cutoff, and returns the number of turns.
func Expire(ctx context.Context, pool *pgxpool.Pool, project string, cutoff time.Time) (int, error) {
	return erase(ctx, pool, `arrived_at < @cutoff`, pgx.NamedArgs{"project": project, "cutoff": cutoff}, project)
}

// Purge erases what one user, or anyone, said in a session, and returns the number of turns.
func Purge(ctx context.Context, pool *pgxpool.Pool, project, sessionID, userID string, anyone bool) (int, error) {
	args := pgx.NamedArgs{"project": project, "session": sessionID, "user": userID, "anyone": anyone}
	return erase(ctx, pool, `session_id = @session AND (@anyone OR user_id = @user AND user_id <> '')`, args, project)
}

// erase leaves a tombstone for each turn that meets the condition, and deletes what else was kept from those turns.
func erase(ctx context.Context, pool *pgxpool.Pool, condition string, args pgx.NamedArgs, project string) (erased int, err error) {
	condition = ` WHERE project = @project AND ` + condition
	err = pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		var found bool
		look := `SELECT EXISTS (SELECT FROM history` + condition + ` AND ` + readable + `) OR EXISTS (SELECT FROM tool_failures` + condition + `)
			OR EXISTS (SELECT FROM sightings` + condition + `)
			OR EXISTS (SELECT FROM reflection_queue` + condition + `) OR EXISTS (SELECT FROM reflections` + condition + `)`
		if err := tx.QueryRow(ctx, look, args).Scan(&found); err != nil || !found {
			return err
		}
		if args["change"], err = db.History(project).Next(ctx, tx); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `DELETE FROM tool_failures`+condition, args); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `DELETE FROM sightings`+condition, args); err != nil {
			return err
		}
		// The queue's row goes before the turns, since a reflection locks them in that order.
		if _, err := tx.Exec(ctx, `DELETE FROM reflection_queue`+condition, args); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `DELETE FROM reflections`+condition, args); err != nil {
			return err
		}
		tag, err := tx.Exec(ctx, `UPDATE history SET deleted = true, prompt = '', text = '', detail = NULL, vector = NULL, claims = '{}',
			reflected = true, change = @change`+condition+` AND `+readable, args)
		erased = int(tag.RowsAffected())
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("erase history of project %s: %w", project, err)
	}
	return erased, nil
}
