package committer

import (
	"context"
	"slices"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/reflection"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// undoReflection takes back all that one reflection did, for its own person or a reviewer. It returns what it reversed.
func (s *Service) undoReflection(ctx context.Context, caller auth.Caller, id string) (undone reflection.Reflection, err error) {
	err = s.ledger.Update(ctx, caller.Project, func(change *ledger.Change) error {
		applied, err := change.GetReflection(ctx, id)
		if err != nil {
			return err
		}
		if applied.UserID != caller.UserID && !caller.Can(auth.Curate) {
			return apierr.Forbidden("undoing someone else's reflection needs the reviewer role")
		}
		undone = reflection.Reflection{
			ID: id, SessionID: applied.SessionID, State: reflection.Undone, Dropped: []string{}, Changes: []reflection.MemoryChange{},
		}
		if applied.Undone {
			return nil
		}
		change.ByPerson()
		for _, step := range slices.Backward(applied.Steps) {
			r, err := change.Get(ctx, step.MemoryID)
			if err != nil {
				return err
			}
			reversed, err := reverse(ctx, change, caller, applied, step, r)
			if err != nil {
				return err
			}
			if reversed && r.VisibleTo(caller.Project, caller.UserID) {
				undone.Changes = append(undone.Changes, step.MemoryChange)
			}
		}
		if err := withdrawVerdicts(ctx, change, applied.UserID, applied.SessionID); err != nil {
			return err
		}
		return change.MarkReflectionUndone(ctx, applied)
	})
	return undone, err
}

// reverse leaves alone a memory that a person has verified since, or that has moved on in some other way.
func reverse(ctx context.Context, change *ledger.Change, caller auth.Caller, applied ledger.AppliedReflection,
	step ledger.ReflectionStep, r *memories.Record,
) (reversed bool, err error) {
	because := func(action memories.Action) ledger.Cause {
		cause := causeBy(caller, action)
		cause.Detail = "undoing reflection " + applied.ID
		return cause
	}
	switch step.Effect {
	case reflection.Added:
		if r.HumanVerified || r.Status == schema.StatusDeleted || r.Status == schema.StatusSuperseded {
			return false, nil
		}
		r.Delete("its reflection was undone by " + caller.Actor())
		return true, change.SaveSettled(ctx, r, because(memories.Deleted))

	case reflection.Replaced, reflection.Retired:
		if r.Status == schema.StatusActive && step.Effect == reflection.Retired { // The change was still waiting for a reviewer.
			return true, change.WithdrawProposal(ctx, r)
		}
		if stands, err := successorStands(ctx, change, applied, r); stands || err != nil || r.Status != schema.StatusSuperseded {
			return false, err
		}
		r.Restore(change.Now)
		return true, change.Save(ctx, r, because(memories.Restored))

	case reflection.Reinforced:
		if err := change.RemoveSupport(ctx, r, step); err != nil {
			return false, err
		}
		return true, change.Save(ctx, r, because(memories.Updated))
	}
	// A dispute ends with the memory that raised it. A doubt has none, and is answered in the trail.
	if step.Doubt {
		err = change.Audit(ctx, r, because(memories.DoubtWithdrawn))
	}
	return true, err
}

// successorStands reports whether what replaced r will outlast the undoing, in which case r must stay retired.
func successorStands(ctx context.Context, change *ledger.Change, applied ledger.AppliedReflection, r *memories.Record) (bool, error) {
	if r.SupersededBy == "" {
		return false, nil
	}
	successor, err := change.Get(ctx, r.SupersededBy)
	if err != nil {
		return false, err
	}
	return successor.ReflectionID != applied.ID || successor.HumanVerified || successor.Status == schema.StatusSuperseded, nil
}
