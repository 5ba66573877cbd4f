package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

// propose records the held fields of wanted as a change to stored, on top of any that is already waiting.
func (c *Change) propose(ctx context.Context, stored, wanted *memories.Record, held []string, waiting *memories.Proposal, cause Cause) error {
	if slices.Contains(held, "superseded_by") && wanted.SupersededBy != "" {
		successor, err := c.Get(ctx, wanted.SupersededBy)
		if err != nil {
			return err
		}
		if successor.Unapproved {
			return c.proposeReplacement(ctx, stored, successor)
		}
	}
	next := &memories.Proposal{MemoryID: stored.ID, Action: cause.Action, Actor: cause.Actor, At: c.Now}
	if cause.Action == memories.Reinforced { // The sighting counts at once. What waits is the text that came with it.
		next.Action = memories.Updated
	}
	changed := *stored
	if waiting != nil {
		waiting.ApplyTo(&changed)
		if waiting.Retires() && !slices.Contains(held, "status") {
			next.Action = waiting.Action
		}
	}
	changed.CopyFields(wanted.Memory, held)
	next.Fields = ReviewedFields(stored.Memory, changed.Memory)
	var values memories.Record
	values.CopyFields(changed.Memory, next.Fields)
	next.Values = values.Memory
	encoded, err := json.Marshal(next.Values)
	if err != nil {
		return err
	}
	next.Digest = memories.TextHash(strings.Join(next.Fields, ",") + string(encoded))
	if added, err := c.saveProposal(ctx, next, encoded); err != nil || !added {
		return err
	}

	trail := cause
	trail.Action, trail.Detail = memories.Proposed, strings.TrimSuffix(string(next.Action)+": "+cause.Detail, ": ")
	if err := c.Audit(ctx, stored, trail); err != nil {
		return err
	}
	action := events.ActionUpdated
	if next.Retires() {
		action = events.ActionRetired
	}
	return c.announceProposed(&changed, action, next.Digest, cause)
}

// saveProposal puts p in the place of what was waiting. It reports false if the same change is waiting or was rejected.
func (c *Change) saveProposal(ctx context.Context, p *memories.Proposal, values []byte) (added bool, err error) {
	var known bool
	const find = `SELECT EXISTS (SELECT FROM proposals WHERE memory_id = $1 AND digest = $2)`
	if err := c.Tx.QueryRow(ctx, find, p.MemoryID, p.Digest).Scan(&known); err != nil || known {
		return false, err
	}
	if _, err := c.Tx.Exec(ctx, deleteWaiting, p.MemoryID); err != nil {
		return false, err
	}
	const insert = `INSERT INTO proposals (memory_id, digest, project, fields, memory, action, actor, rejected, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, false, $8)`
	if _, err := c.Tx.Exec(ctx, insert, p.MemoryID, p.Digest, c.Project, p.Fields, values, p.Action, p.Actor, p.At); err != nil {
		return false, fmt.Errorf("propose a change to %s: %w", p.MemoryID, err)
	}
	return true, nil
}

const deleteWaiting = `DELETE FROM proposals WHERE memory_id = $1 AND NOT rejected`

// WithdrawProposal drops the change that waits for a memory, if there is one. The same may be proposed again.
func (c *Change) WithdrawProposal(ctx context.Context, r *memories.Record) error {
	c.wakeProposals()
	_, err := c.Tx.Exec(ctx, deleteWaiting, r.ID)
	return err
}

// RejectProposal drops the change that waits for a memory, if there is one, for good.
func (c *Change) RejectProposal(ctx context.Context, r *memories.Record, actor string) error {
	rejected, err := c.Tx.Exec(ctx, `UPDATE proposals SET rejected = true WHERE memory_id = $1 AND NOT rejected`, r.ID)
	if err != nil || rejected.RowsAffected() == 0 {
		return err
	}
	c.wakeProposals()
	return c.Audit(ctx, r, Cause{Actor: actor, Action: memories.Rejected, Detail: "a proposed change"})
}

// ApproveProposal makes the change that waits for a memory, on a reviewer's word.
func (c *Change) ApproveProposal(ctx context.Context, r *memories.Record, p *memories.Proposal, actor string) error {
	c.ByPerson()
	if err := c.WithdrawProposal(ctx, r); err != nil {
		return err
	}
	p.ApplyTo(r)
	cause := Cause{Actor: actor, Action: p.Action, Detail: "as proposed by " + p.Actor}
	if p.Retires() {
		return c.SaveSettled(ctx, r, cause)
	}
	return c.Save(ctx, r, cause)
}

// proposeReplacement has the approval of successor supersede older.
func (c *Change) proposeReplacement(ctx context.Context, older, successor *memories.Record) error {
	c.wakeProposals()
	const insert = `INSERT INTO proposed_replacements (successor_id, memory_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`
	_, err := c.Tx.Exec(ctx, insert, successor.ID, older.ID)
	return err
}

// RejectReplacement keeps older in force even if its proposed successor is approved.
func (c *Change) RejectReplacement(ctx context.Context, older *memories.Record, successorID, actor string) error {
	const remove = `DELETE FROM proposed_replacements WHERE successor_id = $1 AND memory_id = $2`
	removed, err := c.Tx.Exec(ctx, remove, successorID, older.ID)
	if err != nil || removed.RowsAffected() == 0 {
		return err
	}
	return c.Audit(ctx, older, Cause{Actor: actor, Action: memories.Rejected, Detail: "its replacement by " + successorID})
}

// inheritReplacements passes on what a proposal would have superseded to the proposal that supersedes it.
func (c *Change) inheritReplacements(ctx context.Context, heirID, formerID string) error {
	const inherit = `INSERT INTO proposed_replacements (successor_id, memory_id)
		SELECT heir.id, p.memory_id FROM proposed_replacements p JOIN memories heir ON heir.id = $1
		WHERE p.successor_id = $2 AND p.memory_id <> heir.id ON CONFLICT DO NOTHING`
	_, err := c.Tx.Exec(ctx, inherit, heirID, formerID)
	return err
}

func (c *Change) announceIfProposed(r *memories.Record, cause Cause) error {
	if r.Status != schema.StatusProposed {
		return nil
	}
	return c.announceProposed(r, events.ActionCreated, "proposed", cause)
}

// announceProposed does not wait for git, as the other announcements do, since a proposal is not in it.
func (c *Change) announceProposed(r *memories.Record, action, idSuffix string, cause Cause) error {
	c.wakeProposals()
	memory := r.View(c.Now)
	memory.Evidence = []schema.Evidence{} // It quotes sessions.
	origin := bus.Origin{
		Project: c.Project, Source: "/cairn/" + c.Project, ID: fmt.Sprintf("%s-%d-%s", r.ID, r.Revision, idSuffix), Time: c.Now,
		Traceparent: cause.Origin.Traceparent, Tracestate: cause.Origin.Tracestate,
	}
	event, err := origin.Event(events.TypeMemoryProposed, events.MemoryProposed{Memory: memory, Action: action})
	if err != nil {
		return err
	}
	event.SetSubject(r.ID)
	return c.Tx.EmitEvent(events.Subject(c.Project, events.TypeMemoryProposed), event)
}

// ProposalsChanged is signalled after a commit that changed what waits for review. Its one reader then calls TakeProposing.
func (l *Ledger) ProposalsChanged() <-chan struct{} { return l.proposalsChanged }

// TakeProposing returns the projects whose proposals have changed since the last call.
func (l *Ledger) TakeProposing() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	projects := slices.Collect(maps.Keys(l.proposing))
	clear(l.proposing)
	return projects
}

func (c *Change) wakeProposals() {
	l := c.ledger
	c.Tx.AfterCommit(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.proposing[c.Project] = true
		loop.Signal(l.proposalsChanged)
	})
}
