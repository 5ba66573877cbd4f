package ledger

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

// AddEvidence records a sighting of a stored memory, and reports whether its witness is a new one.
// It appends to r.Evidence, but does not save r.
func (c *Change) AddEvidence(ctx context.Context, r *memories.Record, witness, userID string, e schema.Evidence) (bool, error) {
	const insert = `INSERT INTO evidence
		(memory_id, project, witness, event_id, source, session_id, run_id, user_id, branch, code_commit, quote, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12) ON CONFLICT DO NOTHING`
	e.UserID = userID
	e.Quote = c.ledger.env.Redactors.For(c.Project).Text(e.Quote)
	added, err := c.Tx.Exec(ctx, insert,
		r.ID, r.Project, witness, e.EventID, e.Source, e.SessionID, e.RunID, e.UserID, e.Branch, e.Commit, e.Quote, c.Now)
	if err != nil {
		return false, fmt.Errorf("add evidence to %s: %w", r.ID, err)
	}
	if added.RowsAffected() == 0 {
		return false, nil
	}
	r.Evidence = append(r.Evidence, e)
	return true, nil
}

// RecordUse applies one use to a memory's quality, unless its key has been counted. A successful use also holds off decay.
func (c *Change) RecordUse(ctx context.Context, r *memories.Record, use lesson.Use) error {
	const insert = `INSERT INTO applications (memory_id, key, agent_id, outcome, score, created_at)
		VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING RETURNING true`
	err := c.Tx.QueryRow(ctx, insert, r.ID, use.Key, use.AgentID, use.Outcome, use.Score, c.Now).Scan(new(bool))
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("record a use of %s: %w", r.ID, err)
	}
	r.CountUse(use.Score)
	if use.Outcome == lesson.Successful {
		r.SuccessCount++
		r.ConfirmedAt = c.Now
	}
	return c.SaveQuietly(ctx, r)
}

// DeleteVotes removes every vote on a memory. It does not save r.
func (c *Change) DeleteVotes(ctx context.Context, r *memories.Record) error {
	r.Likes, r.Dislikes = 0, 0
	_, err := c.Tx.Exec(ctx, `DELETE FROM votes WHERE memory_id = $1`, r.ID)
	return err
}
