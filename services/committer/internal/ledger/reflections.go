package ledger

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/reflection"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

// AppliedReflection is what one reflection did.
type AppliedReflection struct {
	ID, UserID, SessionID string
	Steps                 []ReflectionStep
	Undone                bool
}

// ReflectionStep is one effect, with what it takes to undo it. Its JSON is stored.
type ReflectionStep struct {
	reflection.MemoryChange
	// Before is set for a reinforcement, and Witness too if it added one.
	Before  *Support `json:"before,omitempty"`
	Witness string   `json:"witness,omitempty"`
	// Doubt marks a dispute that no new memory carries.
	Doubt bool `json:"doubt,omitempty"`
}

// Support is what a reinforcement changes.
type Support struct {
	Confidence float64      `json:"confidence"`
	Sightings  int          `json:"sightings"`
	Basis      schema.Basis `json:"basis"`
	Always     bool         `json:"always"`
	Tentative  bool         `json:"tentative"`
}

// SupportOf reads a memory's support.
func SupportOf(r *memories.Record) Support {
	return Support{r.Confidence, r.Sightings, r.Basis, r.Always, r.Tentative}
}

// RemoveSupport undoes a reinforcement, but keeps what later witnesses or a reviewer have added. It does not save r.
func (c *Change) RemoveSupport(ctx context.Context, r *memories.Record, step ReflectionStep) error {
	removed, err := c.Tx.Exec(ctx, `DELETE FROM evidence WHERE memory_id = $1 AND witness = $2`, r.ID, step.Witness)
	if err != nil {
		return fmt.Errorf("remove evidence from %s: %w", r.ID, err)
	}
	r.Sightings -= int(removed.RowsAffected())
	if before := step.Before; r.Sightings == before.Sightings && !r.HumanVerified {
		r.Confidence, r.Basis = before.Confidence, before.Basis
		r.Always, r.Tentative = before.Always, before.Tentative
	}
	return nil
}

// InheritEvidence gives r the witnesses of the memory that it rewords, and saves its count of them.
func (c *Change) InheritEvidence(ctx context.Context, r, from *memories.Record) error {
	const columns = `project, witness, event_id, source, session_id, run_id, user_id, branch, code_commit, quote, created_at`
	copied, err := c.Tx.Exec(ctx, `INSERT INTO evidence (memory_id, `+columns+`)
		SELECT $1, `+columns+` FROM evidence WHERE memory_id = $2 ORDER BY id ON CONFLICT DO NOTHING`, r.ID, from.ID)
	if err != nil {
		return fmt.Errorf("copy the evidence of %s: %w", from.ID, err)
	}
	r.Sightings += int(copied.RowsAffected())
	return c.SaveQuietly(ctx, r)
}

// ReflectionWasPurged reports whether a reflection's session was erased while its answer was on the way here.
func (c *Change) ReflectionWasPurged(ctx context.Context, id string) (purged bool, err error) {
	err = c.Tx.QueryRow(ctx, `SELECT NOT EXISTS (SELECT FROM reflections WHERE id = $1)`, id).Scan(&purged)
	return purged, err
}

// RecordReflection notes what a reflection did.
func (c *Change) RecordReflection(ctx context.Context, applied AppliedReflection) error {
	const insert = `INSERT INTO applied_reflections (id, project, user_id, session_id, changes) VALUES ($1, $2, $3, $4, coalesce($5::jsonb, '[]'))`
	if _, err := c.Tx.Exec(ctx, insert, applied.ID, c.Project, applied.UserID, applied.SessionID, applied.Steps); err != nil {
		return fmt.Errorf("record reflection %s: %w", applied.ID, err)
	}
	return nil
}

// GetReflection returns what one of the project's reflections did.
func (c *Change) GetReflection(ctx context.Context, id string) (AppliedReflection, error) {
	rows, _ := c.Tx.Query(ctx, `SELECT id, user_id, session_id, changes, undone FROM applied_reflections WHERE project = $1 AND id = $2`, c.Project, id)
	applied, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[AppliedReflection])
	if errors.Is(err, pgx.ErrNoRows) {
		return applied, apierr.NotFound("no reflection %.40q has been applied in project %s", id, c.Project)
	}
	return applied, err
}

// MarkReflectionUndone keeps it from being undone again.
func (c *Change) MarkReflectionUndone(ctx context.Context, applied AppliedReflection) error {
	_, err := c.Tx.Exec(ctx, `UPDATE applied_reflections SET undone = true WHERE id = $1`, applied.ID)
	return err
}

// EraseReflectionQuotes removes from the trail the words with which a session's reflections retired or doubted memories.
// Those memories have no evidence from the session, so the rest of a purge does not reach them.
func (c *Change) EraseReflectionQuotes(ctx context.Context, sessionID, userID string, anyone bool) error {
	const erase = `UPDATE audit SET detail = '' WHERE quotes_session AND memory_id IN (
		SELECT step ->> 'memory_id' FROM applied_reflections, jsonb_array_elements(changes) step
		WHERE project = $1 AND session_id = $2 AND ($4 OR user_id = $3 AND user_id <> ''))`
	_, err := c.Tx.Exec(ctx, erase, c.Project, sessionID, userID, anyone)
	return err
}
