package committer

import (
	"context"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// curate is modify for what only a reviewer may do, except that a personal memory is its author's to curate.
func (s *Service) curate(ctx context.Context, caller auth.Caller, id string, work func(*ledger.Change, *memories.Record) error) (schema.Memory, error) {
	return s.modify(ctx, caller, id, func(change *ledger.Change, r *memories.Record) error {
		if r.Scope != schema.ScopePersonal && !caller.Can(auth.Curate) {
			return apierr.Forbidden("deleting or restoring a shared memory needs the reviewer role")
		}
		return work(change, r)
	})
}

// verify is also a reviewer's verdict on a reported, withheld, stale or disputed memory.
func (s *Service) verify(ctx context.Context, caller auth.Caller, id string) (schema.Memory, error) {
	return s.curate(ctx, caller, id, func(change *ledger.Change, r *memories.Record) error {
		if r.Status == schema.StatusDeleted || r.Status == schema.StatusSuperseded {
			return apierr.Conflict("memory %s is %s: restore it first", r.ID, r.Status)
		}
		questioned, err := closeQuestions(ctx, change, r, caller.Project)
		if err != nil {
			return err
		}
		if r.HumanVerified && r.Confidence == schema.ConfidenceVerified && r.Status == schema.StatusActive && len(r.ConflictsWith) == 0 && !questioned {
			return nil
		}
		r.Verify(change.Now)
		return change.SaveSettled(ctx, r, causeBy(caller, memories.Verified))
	})
}

func (s *Service) remove(ctx context.Context, caller auth.Caller, id string) (schema.Memory, error) {
	return s.curate(ctx, caller, id, func(change *ledger.Change, r *memories.Record) error {
		if r.Status == schema.StatusDeleted {
			return nil
		}
		r.Delete("deleted by " + caller.Actor())
		return change.SaveSettled(ctx, r, causeBy(caller, memories.Deleted))
	})
}

func (s *Service) restore(ctx context.Context, caller auth.Caller, id string) (schema.Memory, error) {
	return s.curate(ctx, caller, id, func(change *ledger.Change, r *memories.Record) error {
		if r.Status == schema.StatusActive {
			return nil
		}
		r.Restore(change.Now)
		return change.Save(ctx, r, causeBy(caller, memories.Restored))
	})
}
