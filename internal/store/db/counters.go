package db

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// Counter numbers the changes to a set of rows, so that a reader can load just those it has not seen.
// Its row stays locked until the change commits, so numbers become visible in order; a sequence's would not.
type Counter string

// GlobalMemories counts changes to memories that are or were global, in any project.
const GlobalMemories Counter = "global"

// ProjectSettings counts changes to any project's settings.
const ProjectSettings Counter = "settings"

// Memories counts changes to a project's memories.
func Memories(project string) Counter { return Counter("memories/" + project) }

// History counts changes to a project's turns.
func History(project string) Counter { return Counter("history/" + project) }

// Next increments c and returns the number with which to stamp the rows that tx changes.
func (c Counter) Next(ctx context.Context, tx pgx.Tx) (int64, error) {
	const increment = `INSERT INTO counters (name, value) VALUES ($1, 1)
		ON CONFLICT (name) DO UPDATE SET value = counters.value + 1 RETURNING value`
	var value int64
	if err := tx.QueryRow(ctx, increment, string(c)).Scan(&value); err != nil {
		return 0, fmt.Errorf("increment counter %s: %w", c, err)
	}
	return value, nil
}

// Read returns the number of the last committed change, or 0.
func (c Counter) Read(ctx context.Context, q Querier) (int64, error) {
	var value int64
	if err := q.QueryRow(ctx, `SELECT coalesce((SELECT value FROM counters WHERE name = $1), 0)`, string(c)).Scan(&value); err != nil {
		return 0, fmt.Errorf("read counter %s: %w", c, err)
	}
	return value, nil
}
