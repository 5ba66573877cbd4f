package committer

import (
	"context"
	"slices"
	"sync"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// maxDecisions is how many of the latest decisions can be undone.
const maxDecisions = 2000

// decision is what a person's verdict on a memory, or edit of it, changed.
type decision struct {
	memoryID, actor string
	// revised holds the memory, and any that it superseded.
	revised []ledger.Revised
	// answered is the reports and doubts that it closed.
	answered questions
	// waiting is the automatic change to the memory that awaited approval, if any.
	waiting *memories.Proposal
}

// decisions holds the latest ones, oldest first. They are for a slip that is noticed at once, so they are not stored:
// text that someone edited out does not linger, and a restart forgets them.
type decisions struct {
	sync.Mutex
	latest []*decision
}

func (d *decisions) add(made *decision) {
	d.Lock()
	defer d.Unlock()
	d.latest = append(slices.Delete(d.latest, 0, max(0, len(d.latest)+1-maxDecisions)), made)
}

// take removes an actor's last decision on a memory, and returns it, or nil.
func (d *decisions) take(memoryID, actor string) *decision {
	d.Lock()
	defer d.Unlock()
	for i, made := range slices.Backward(d.latest) {
		if made.memoryID == memoryID && made.actor == actor {
			d.latest = slices.Delete(d.latest, i, i+1)
			return made
		}
	}
	return nil
}

// renumber tells earlier decisions that a memory is again as they left it, though under a new revision.
func (d *decisions) renumber(memoryID string, old, current int) {
	d.Lock()
	defer d.Unlock()
	for _, made := range d.latest {
		for _, revised := range made.revised {
			if revised.After.ID == memoryID && revised.After.Revision == old {
				revised.After.Revision = current
			}
		}
	}
}

// decide is modify for a change that its caller can undo.
func (s *Service) decide(ctx context.Context, caller auth.Caller, id string,
	work func(*ledger.Change, *memories.Record, *decision) error,
) (schema.Memory, error) {
	return s.modify(ctx, caller, id, func(change *ledger.Change, r *memories.Record) (err error) {
		made := &decision{memoryID: r.ID, actor: caller.Actor()}
		if made.waiting, err = memories.ProposalFor(ctx, change.Tx, r.Project, r.ID); err != nil {
			return err
		}
		if made.revised, err = change.Watch(ctx, func() error { return work(change, r, made) }); err != nil {
			return err
		}
		// The memory is put back before those that it superseded, whose conflicts depend on what it is.
		if at := slices.IndexFunc(made.revised, func(each ledger.Revised) bool { return each.Before.ID == r.ID }); at > 0 {
			made.revised[0], made.revised[at] = made.revised[at], made.revised[0]
		}
		// One that changed nothing counts too, or undoing it would undo the one before.
		change.Tx.AfterCommit(func() { s.decisions.add(made) })
		return nil
	})
}

// undo reverses the caller's last decision on a memory, unless anything that it changed has been changed again.
func (s *Service) undo(ctx context.Context, caller auth.Caller, id string) (schema.Memory, error) {
	found, err := memories.Find(ctx, s.env.DB, caller.Project, caller.UserID, id)
	if err != nil {
		return schema.Memory{}, err
	}
	made := s.decisions.take(found.ID, caller.Actor())
	if made == nil {
		return schema.Memory{}, apierr.Conflict("you have made no recent change to memory %s that can be undone", found.ID)
	}
	undone, err := s.modify(ctx, caller, found.ID, func(change *ledger.Change, r *memories.Record) error {
		for _, revised := range made.revised {
			if err := s.takeBack(ctx, change, caller, revised); err != nil {
				return err
			}
		}
		if made.waiting != nil {
			if err := change.ProposeAgain(ctx, made.waiting); err != nil {
				return err
			}
		}
		latest, err := change.Get(ctx, r.ID)
		if err != nil {
			return err
		}
		*r = *latest
		return reopenQuestions(ctx, change, r, caller, made.answered)
	})
	if err != nil {
		s.decisions.add(made)
	}
	return undone, err
}

func (s *Service) takeBack(ctx context.Context, change *ledger.Change, caller auth.Caller, revised ledger.Revised) error {
	r, err := change.Get(ctx, revised.After.ID)
	if err != nil {
		return err
	}
	if r.Revision != revised.After.Revision {
		return apierr.Conflict("memory %s has changed since, so that cannot be undone", r.ID)
	}
	if err := checkStaysShared(r.ID, r.Scope, revised.Before.Scope); err != nil {
		return err
	}
	if err := change.TakeBack(ctx, r, revised, causeBy(caller, memories.Undone)); err != nil {
		return err
	}
	change.Tx.AfterCommit(func() { s.decisions.renumber(r.ID, revised.Before.Revision, r.Revision) })
	return nil
}
