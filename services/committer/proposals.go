package committer

import (
	"context"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// markIfPerson lets a change past the review gate, unless a service is asking on nobody's behalf.
func markIfPerson(change *ledger.Change, caller auth.Caller) {
	actsForSomeone := caller.UserID != "" && caller.UserID != caller.Name
	if caller.Kind != auth.Service || actsForSomeone {
		change.ByPerson()
	}
}

// approve accepts a proposed memory, or the change that waits for an approved one. Unlike verify, it leaves confidence alone.
func (s *Service) approve(ctx context.Context, caller auth.Caller, in ops.About[api.ProposalAsSeen]) (schema.Memory, error) {
	return s.answerProposal(ctx, caller, in, func(change *ledger.Change, r *memories.Record, waiting *memories.Proposal) error {
		if r.Status == schema.StatusProposed {
			r.Restore(change.Now)
			return change.Save(ctx, r, causeBy(caller, memories.Approved))
		}
		return change.ApproveProposal(ctx, r, waiting, caller.Actor())
	})
}

// reject deletes a proposed memory, or drops the change that waits for an approved one. Neither is proposed again.
func (s *Service) reject(ctx context.Context, caller auth.Caller, in ops.About[api.ProposalAsSeen]) (schema.Memory, error) {
	return s.answerProposal(ctx, caller, in, func(change *ledger.Change, r *memories.Record, _ *memories.Proposal) error {
		if r.Status == schema.StatusProposed {
			r.Delete("rejected by " + caller.Actor())
			return change.SaveSettled(ctx, r, causeBy(caller, memories.Rejected))
		}
		return change.RejectProposal(ctx, r, caller.Actor())
	})
}

// answerProposal calls answer if the memory is proposed or a change to it waits, and that is what the reviewer saw.
func (s *Service) answerProposal(ctx context.Context, caller auth.Caller, in ops.About[api.ProposalAsSeen],
	answer func(*ledger.Change, *memories.Record, *memories.Proposal) error,
) (schema.Memory, error) {
	if !caller.Can(auth.Curate) {
		return schema.Memory{}, apierr.Forbidden("approving or rejecting needs the reviewer role")
	}
	seen := in.Argument
	return s.decide(ctx, caller, in.ID, func(change *ledger.Change, r *memories.Record, made *decision) error {
		if made.waiting == nil && r.Status != schema.StatusProposed {
			return apierr.Conflict("memory %s is %s, and no change to it awaits review", r.ID, r.Status)
		}
		if seen.Digest != "" && (made.waiting == nil || made.waiting.Digest != seen.Digest) {
			return apierr.Conflict("another change to memory %s has been proposed in place of that one: read it first", r.ID)
		}
		if err := checkRevision(r, seen.Revision); err != nil {
			return err
		}
		return answer(change, r, made.waiting)
	})
}
