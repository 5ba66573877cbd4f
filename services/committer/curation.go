package committer

import (
	"context"
	"slices"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/store/review"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// mayCurate is true of a reviewer, and of the author of a personal memory, since nobody else can reach that.
func mayCurate(caller auth.Caller, r *memories.Record) bool {
	return r.Scope == schema.ScopePersonal || caller.Can(auth.Curate)
}

func isOwnEntry(caller auth.Caller, r *memories.Record) bool {
	return r.Source == schema.SourceManual && caller.UserID != "" && r.ContributedBy == caller.UserID
}

// checkRevision refuses a change that was decided on an earlier revision. Zero stands for any.
func checkRevision(r *memories.Record, seen int) error {
	if seen != 0 && seen != r.Revision {
		return apierr.Conflict("memory %s is at revision %d, not %d: someone else has changed it", r.ID, r.Revision, seen)
	}
	return nil
}

func (s *Service) verify(ctx context.Context, caller auth.Caller, id string) (schema.Memory, error) {
	return s.verifyAsSeen(ctx, caller, ops.About[api.Verification]{ID: id})
}

// verifyAsSeen is also a reviewer's verdict on a reported, withheld, stale or disputed memory.
func (s *Service) verifyAsSeen(ctx context.Context, caller auth.Caller, in ops.About[api.Verification]) (schema.Memory, error) {
	return s.decide(ctx, caller, in.ID, func(change *ledger.Change, r *memories.Record, made *decision) (err error) {
		if !mayCurate(caller, r) {
			return apierr.Forbidden("verifying a shared memory needs the reviewer role")
		}
		if r.Status == schema.StatusDeleted || r.Status == schema.StatusSuperseded {
			return apierr.Conflict("memory %s is %s: restore it first", r.ID, r.Status)
		}
		if err := checkRevision(r, in.Argument.Revision); err != nil {
			return err
		}
		if made.answered, err = closeQuestions(ctx, change, r, caller.Project); err != nil {
			return err
		}
		if err := change.RejectProposal(ctx, r, caller.Actor()); err != nil {
			return err
		}
		conflicts := len(r.ConflictsWith)
		if err := settleConflicts(ctx, change, caller, r, in.Argument); err != nil {
			return err
		}
		alreadyVerified := r.HumanVerified && r.Confidence == schema.ConfidenceVerified && r.Status == schema.StatusActive
		if alreadyVerified && len(r.ConflictsWith) == conflicts && !made.answered.any() {
			return nil
		}
		r.Verify(change.Now)
		return change.Save(ctx, r, causeBy(caller, memories.Verified))
	})
}

// settleConflicts supersedes the memories that r prevails over. A conflict that the verdict does not cover stays open,
// so that agents are still told of both sides.
func settleConflicts(ctx context.Context, change *ledger.Change, caller auth.Caller, r *memories.Record, verdict api.Verification) error {
	if verdict.BothHold {
		if verdict.Supersedes != nil && len(*verdict.Supersedes) > 0 {
			return apierr.Invalid("give both_hold or supersedes, not both")
		}
		return change.CloseConflicts(ctx, r)
	}
	for _, id := range slices.Clone(r.ConflictsWith) {
		other, err := change.Get(ctx, id)
		if err != nil {
			return err
		}
		prevails := !other.HumanVerified
		if verdict.Supersedes != nil {
			prevails = slices.Contains(*verdict.Supersedes, id)
		}
		if !prevails || !other.VisibleTo(caller.Project, caller.UserID) || mayUseScope(caller, other.Scope) != nil {
			continue
		}
		cause := causeBy(caller, memories.Superseded)
		cause.Detail = "by " + r.ID
		if err := change.SupersedeOpponent(ctx, r, other, cause); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) remove(ctx context.Context, caller auth.Caller, id string) (schema.Memory, error) {
	return s.decide(ctx, caller, id, func(change *ledger.Change, r *memories.Record, _ *decision) error {
		if !mayCurate(caller, r) && !isOwnEntry(caller, r) {
			return apierr.Forbidden("deleting a shared memory needs the reviewer role, unless it is your own entry")
		}
		if r.Status == schema.StatusDeleted {
			return nil
		}
		r.Delete("deleted by " + caller.Actor())
		return change.SaveSettled(ctx, r, causeBy(caller, memories.Deleted))
	})
}

func (s *Service) restore(ctx context.Context, caller auth.Caller, id string) (schema.Memory, error) {
	return s.modify(ctx, caller, id, func(change *ledger.Change, r *memories.Record) (err error) {
		allowed := mayCurate(caller, r)
		if !allowed && isOwnEntry(caller, r) && r.Status == schema.StatusDeleted {
			if allowed, err = review.WithdrawnUnchallenged(ctx, change.Tx, r.ID, caller.Actor()); err != nil {
				return err
			}
		}
		if !allowed {
			return apierr.Forbidden("restoring a shared memory needs the reviewer role, unless you withdrew it while it was served")
		}
		if r.Status == schema.StatusActive {
			return nil
		}
		r.Restore(change.Now)
		r.Tentative = false
		return change.Save(ctx, r, causeBy(caller, memories.Restored))
	})
}
