package ledger

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"reflect"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

// Cause says who changed a memory, and how.
type Cause struct {
	// Actor is a person, a service, or the part of Cairn that acted.
	Actor  string
	Action memories.Action
	Detail string
	// QuotesSession says that Detail holds a session's own words, which a purge erases.
	QuotesSession bool
	// Origin is the event behind the change, if any, and its trace.
	Origin bus.Origin
	// FromFile says that the memory's file already shows the change, so the row is not marked unwritten for it.
	FromFile bool
	// Merged says that the change is the merge of a proposal, whose other files speak for themselves.
	Merged bool
	// MovedFrom is the path that the memory's file had, if it has moved.
	MovedFrom string
}

// NewID returns a random memory id.
func NewID() string {
	var random [8]byte
	_, _ = rand.Read(random[:]) // never fails
	return hex.EncodeToString(random[:])
}

// Insert stores a new memory, filling in whichever of its id, path and times are empty.
func (c *Change) Insert(ctx context.Context, r *memories.Record, cause Cause) error {
	r.ID = cmp.Or(r.ID, NewID())
	r.Project = c.Project
	r.Revision = max(r.Revision-1, 0) // Storing it adds one.
	r.CreatedAt = cmp.Or(r.CreatedAt, c.Now)
	r.LessonTime = cmp.Or(r.LessonTime, c.Now)
	r.ConfirmedAt = cmp.Or(r.ConfirmedAt, c.Now)
	r.Normalize()
	c.gateNew(r)
	if err := c.revise(ctx, r, cause, events.ActionCreated, statements().insert); err != nil {
		return err
	}
	c.noteGrowth(r.Position)
	return c.announceIfProposed(r, cause)
}

// Save stores a new revision of a memory. After changing the title or content, set Vector and VectorModel or clear them.
// If the change must wait for a reviewer, r is put back as it was.
func (c *Change) Save(ctx context.Context, r *memories.Record, cause Cause) error {
	return c.gateChange(ctx, r, cause)
}

func (c *Change) update(ctx context.Context, r *memories.Record, cause Cause) error {
	action := events.ActionUpdated
	if cause.Action == memories.Reinforced {
		action = events.ActionReinforced
	}
	return c.revise(ctx, r, cause, action, statements().update)
}

// SaveQuietly stores what the file does not show, such as counts and vectors: no revision, commit, audit row or announcement.
func (c *Change) SaveQuietly(ctx context.Context, r *memories.Record) error {
	batch := &pgx.Batch{}
	if err := c.queueRow(ctx, batch, r, statements().update); err != nil {
		return err
	}
	return c.send(ctx, batch, r)
}

// Audit adds to a memory's trail without changing it.
func (c *Change) Audit(ctx context.Context, r *memories.Record, cause Cause) error {
	batch := &pgx.Batch{}
	c.queueAudit(batch, r, cause)
	return c.send(ctx, batch, r)
}

func (c *Change) revise(ctx context.Context, r *memories.Record, cause Cause, action, statement string) error {
	c.redact(r)
	r.Normalize()
	if err := r.Validate(); err != nil {
		return apierr.FromValidation(err)
	}
	if err := c.beforeRevising(ctx, r); err != nil {
		return err
	}
	r.Revision++
	r.UpdatedAt = c.Now
	r.HashText()
	r.Tentative = r.Tentative && !r.HumanVerified
	shared := r.Scope != schema.ScopePersonal
	if shared && r.Path == "" {
		if err := c.AssignPath(ctx, r, 0); err != nil {
			return err
		}
	}
	inGit := shared && !r.Unapproved
	r.Unwritten = r.Unwritten || inGit && !cause.FromFile

	batch := &pgx.Batch{}
	if err := c.queueRow(ctx, batch, r, statement); err != nil {
		return err
	}
	c.queueAudit(batch, r, cause)
	if inGit || r.Unwritten {
		c.queueAnnouncement(batch, r, cause, action)
	}
	return c.send(ctx, batch, r)
}

// queueAnnouncement leaves an event for the git writer to publish once the revision is committed.
func (c *Change) queueAnnouncement(batch *pgx.Batch, r *memories.Record, cause Cause, action string) {
	reason := ""
	if r.Status != schema.StatusActive {
		action, reason = events.ActionRetired, string(r.Status)
	}
	const insert = `INSERT INTO announcements
		(memory_id, project, revision, action, reason, actor, event_source, event_id, traceparent, tracestate)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`
	origin := cause.Origin
	batch.Queue(insert, r.ID, r.Project, r.Revision, action, reason, cause.Actor,
		origin.Source, origin.ID, origin.Traceparent, origin.Tracestate)
	c.signal(c.ledger.unwritten)
}

func (c *Change) queueRow(ctx context.Context, batch *pgx.Batch, r *memories.Record, statement string) (err error) {
	if err := c.hideUnapprovedRivals(ctx, r); err != nil {
		return err
	}
	r.Change = c.Stamp
	if r.Scope == schema.ScopeGlobal || r.GlobalChange > 0 {
		if c.globalStamp == 0 {
			if c.globalStamp, err = db.GlobalMemories.Next(ctx, c.Tx); err != nil {
				return err
			}
		}
		r.GlobalChange = c.globalStamp
	}
	if r.VectorModel != c.ledger.env.Model.Model() {
		c.signal(c.ledger.unembedded)
	}
	values := r.Fields()
	for i, field := range values {
		values[i] = reflect.ValueOf(field).Elem().Interface()
	}
	batch.Queue(statement, values...).QueryRow(func(row pgx.Row) error { return row.Scan(&r.Position) })
	return nil
}

func (c *Change) queueAudit(batch *pgx.Batch, r *memories.Record, cause Cause) {
	batch.Queue(`INSERT INTO audit (memory_id, project, at, actor, action, detail, quotes_session, moved_from, confidence)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		r.ID, r.Project, c.Now, cause.Actor, cause.Action, cause.Detail, cause.QuotesSession, cause.MovedFrom, r.CurrentConfidence(c.Now))
}

func (c *Change) send(ctx context.Context, batch *pgx.Batch, r *memories.Record) error {
	if err := c.Tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("write memory %s: %w", r.ID, err)
	}
	return nil
}

var statements = sync.OnceValue(func() (s struct{ insert, update string }) {
	placeholders := make([]string, strings.Count(memories.Columns(), ",")+1)
	for i := range placeholders {
		placeholders[i] = fmt.Sprintf("$%d", i+1)
	}
	values := strings.Join(placeholders, ", ")
	s.insert = `INSERT INTO memories (` + memories.Columns() + `) VALUES (` + values + `) RETURNING position`
	s.update = `UPDATE memories SET (` + memories.Columns() + `) = (` + values + `) WHERE id = $1 RETURNING position`
	return s
})
