// Package turnlog reads and writes the classifier's tables: turns, and the commands that failed in them.
package turnlog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/pkg/events"
)

// Kept is the outcome of a turn that taught something. Any other outcome is a reason for skipping.
const Kept = "kept"

// Turn is a row of the history table.
type Turn struct {
	events.ResponsePersisted
	Origin      bus.Origin
	Vector      []byte
	VectorModel string
	Outcome     string
	// Claims holds the content of each lesson that rests on the agent's word alone.
	Claims []string
	// Reflected says that no model is to read the turn: one has, or none could.
	Reflected bool

	id int64
}

// HasWords reports whether there is anything to search for in the turn.
func (t *Turn) HasWords() bool {
	return strings.TrimSpace(t.Prompt) != "" || strings.TrimSpace(t.Text) != ""
}

// SharesSession reports whether both turns belong to one conversation of one user.
func (t *Turn) SharesSession(other *Turn) bool {
	return t.SessionID != "" && t.SessionID == other.SessionID && t.UserID == other.UserID && t.Origin.Project == other.Origin.Project
}

// Stamps holds, by project, the number with which to mark the rows that a transaction changes.
type Stamps map[string]int64

// Stamp takes the next number of each of the turns' projects, in order of name so that replicas cannot deadlock.
func Stamp(ctx context.Context, tx pgx.Tx, turns []*Turn) (Stamps, error) {
	projects := make([]string, len(turns))
	for i, t := range turns {
		projects[i] = t.Origin.Project
	}
	slices.Sort(projects)
	stamps := Stamps{}
	for _, project := range slices.Compact(projects) {
		change, err := db.History(project).Next(ctx, tx)
		if err != nil {
			return nil, err
		}
		stamps[project] = change
	}
	return stamps, nil
}

// Insert adds turns, in the order given.
func Insert(ctx context.Context, tx pgx.Tx, turns []*Turn, stamps Stamps) error {
	const insert = `INSERT INTO history (project, source, event_id, session_id, user_id, agent_type, time, arrived_at, prompt, text,
			vector, vector_model, change, outcome, claims, served, deleted, detail, reflected)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, coalesce($15::text[], '{}'), coalesce($16::text[], '{}'), $17,
			$18, $19)`
	var batch pgx.Batch
	for _, t := range turns {
		o := t.Origin
		batch.Queue(insert, o.Project, o.Source, o.ID, t.SessionID, t.UserID, t.AgentType, o.Time, o.Arrived, t.Prompt, t.Text,
			t.Vector, t.VectorModel, stamps[o.Project], t.Outcome, t.Claims, t.Served, !t.HasWords(), t.detail(), t.Reflected)
	}
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("write history: %w", err)
	}
	return nil
}

// Stale returns some turns that the named model has not embedded, with only their project and words filled in.
func Stale(ctx context.Context, q db.Querier, model string, limit int) ([]*Turn, error) {
	// Two ranges use the index, where <> would read the whole table on every poll.
	const stale = `(SELECT id, project, prompt, text FROM history WHERE NOT deleted AND vector_model < $1 ORDER BY vector_model LIMIT $2)
		UNION ALL (SELECT id, project, prompt, text FROM history WHERE NOT deleted AND vector_model > $1 ORDER BY vector_model LIMIT $2) LIMIT $2`
	rows, _ := q.Query(ctx, stale, model, limit)
	turns, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (*Turn, error) {
		t := &Turn{}
		return t, row.Scan(&t.id, &t.Origin.Project, &t.Prompt, &t.Text)
	})
	if err != nil {
		return nil, fmt.Errorf("find turns to embed: %w", err)
	}
	return turns, nil
}

// SetVectors saves the vectors of turns that Stale returned, unless they have been erased since.
func SetVectors(ctx context.Context, tx pgx.Tx, turns []*Turn) error {
	stamps, err := Stamp(ctx, tx, turns)
	if err != nil {
		return err
	}
	var batch pgx.Batch
	for _, t := range turns {
		batch.Queue(`UPDATE history SET vector = $2, vector_model = $3, change = $4 WHERE id = $1 AND NOT deleted`,
			t.id, t.Vector, t.VectorModel, stamps[t.Origin.Project])
	}
	if err := tx.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("save the vectors of turns: %w", err)
	}
	return nil
}
