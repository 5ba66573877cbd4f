package committer

import (
	"context"

	"github.com/cairn/cairn/internal/domain/apierr"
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
func (s *Service) approve(ctx context.Context, caller auth.Caller, id string) (schema.Memory, error) {
	return s.answerProposal(ctx, caller, id, func(change *ledger.Change, r *memories.Record) error {
		if r.Status == schema.StatusProposed {
			r.Restore(change.Now)
			return change.Save(ctx, r, causeBy(caller, memories.Approved))
		}
		proposal, err := waitingFor(ctx, change, r)
		if err != nil {
			return err
		}
		return change.ApproveProposal(ctx, r, proposal, caller.Actor())
	})
}

// reject deletes a proposed memory, or drops the change that waits for an approved one. Neither is proposed again.
func (s *Service) reject(ctx context.Context, caller auth.Caller, id string) (schema.Memory, error) {
	return s.answerProposal(ctx, caller, id, func(change *ledger.Change, r *memories.Record) error {
		if r.Status == schema.StatusProposed {
			r.Delete("rejected by " + caller.Actor())
			return change.SaveSettled(ctx, r, causeBy(caller, memories.Rejected))
		}
		if _, err := waitingFor(ctx, change, r); err != nil {
			return err
		}
		return change.RejectProposal(ctx, r, caller.Actor())
	})
}

func waitingFor(ctx context.Context, change *ledger.Change, r *memories.Record) (*memories.Proposal, error) {
	proposal, err := memories.ProposalFor(ctx, change.Tx, r.Project, r.ID)
	if err == nil && proposal == nil {
		err = apierr.Conflict("memory %s is %s, and no change to it awaits review", r.ID, r.Status)
	}
	return proposal, err
}

func (s *Service) answerProposal(
	ctx context.Context, caller auth.Caller, id string, answer func(*ledger.Change, *memories.Record) error,
) (schema.Memory, error) {
	if !caller.Can(auth.Curate) {
		return schema.Memory{}, apierr.Forbidden("approving or rejecting needs the reviewer role")
	}
	return s.decide(ctx, caller, id, func(change *ledger.Change, r *memories.Record, _ *decision) error { return answer(change, r) })
}
