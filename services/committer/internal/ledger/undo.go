package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

// Revised is a memory as a change found it and as it left it.
type Revised struct {
	Before, After *memories.Record
}

// Watch runs work, and returns the memories that it gave a new revision.
func (c *Change) Watch(ctx context.Context, work func() error) (revised []Revised, err error) {
	c.watched = &revised
	defer func() { c.watched = nil }()
	if err := work(); err != nil {
		return nil, err
	}
	for i := range revised {
		if revised[i].After, err = c.Get(ctx, revised[i].Before.ID); err != nil {
			return nil, err
		}
	}
	return revised, nil
}

// beforeRevising is called with each memory that is about to be given a new revision.
func (c *Change) beforeRevising(ctx context.Context, r *memories.Record) error {
	noted := func(each Revised) bool { return each.Before.ID == r.ID }
	if c.watched != nil && !slices.ContainsFunc(*c.watched, noted) {
		stored, err := c.getAll(ctx, []string{r.ID})
		if err != nil {
			return err
		}
		for _, before := range stored {
			before.EraseStatusQuote() // so that an undo cannot bring back words that have been purged since
			*c.watched = append(*c.watched, Revised{Before: before})
		}
	}
	if r.Status == schema.StatusActive {
		return c.reopenConflicts(ctx, r)
	}
	return nil
}

// TakeBack saves r, which is as a change left it, as that change found it, with the conflicts that it then had.
func (c *Change) TakeBack(ctx context.Context, r *memories.Record, revised Revised, cause Cause) error {
	r.TakeBack(revised.Before, revised.After)
	r.FormerConflicts = withIDs(r.FormerConflicts, revised.Before.ConflictsWith...)
	if retired(r) {
		return c.SaveSettled(ctx, r, cause)
	}
	if err := c.reopenConflicts(ctx, r); err != nil {
		return err
	}
	if err := c.Save(ctx, r, cause); err != nil || !r.Unapproved {
		return err
	}
	// It is a proposal again, and saving its rivals has them stop naming it.
	rivals, err := c.getAll(ctx, r.ConflictsWith)
	for _, rival := range rivals {
		err = errors.Join(err, c.SaveQuietly(ctx, rival))
	}
	return err
}

// ProposeAgain has a change that was approved, rejected or overtaken wait for a reviewer once more.
func (c *Change) ProposeAgain(ctx context.Context, p *memories.Proposal) error {
	values, err := json.Marshal(p.Values)
	if err != nil {
		return err
	}
	if _, err := c.Tx.Exec(ctx, `DELETE FROM proposals WHERE memory_id = $1 AND digest = $2`, p.MemoryID, p.Digest); err != nil {
		return fmt.Errorf("propose a change to %s again: %w", p.MemoryID, err)
	}
	c.wakeProposals()
	_, err = c.saveProposal(ctx, p, values)
	return err
}
