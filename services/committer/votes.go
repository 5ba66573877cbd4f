package committer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/optional"
	"github.com/cairn/cairn/internal/lib/suggest"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/store/review"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// upsertVote reopens a dismissed report that is made again. Repeated as a plain dislike, it stays dismissed.
const upsertVote = `INSERT INTO votes AS v (id, memory_id, project, user_id, user_display_name, retrieval_id, conversation_id,
		vote_type, reason, is_generally_bad, request_review, ignored, created_at)
	VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, false, $12)
	ON CONFLICT (memory_id, project, user_id) DO UPDATE
	SET (user_display_name, retrieval_id, conversation_id, vote_type, reason, is_generally_bad, request_review, created_at) = ($5, $6, $7, $8, $9, $10, $11, $12),
		ignored = v.ignored AND v.vote_type = $8 AND v.reason = $9 AND NOT ($10 OR $11), position = DEFAULT
	RETURNING id`

func (s *Service) vote(ctx context.Context, caller auth.Caller, cast schema.NewVote) (vote schema.Vote, err error) {
	if err := checkVote(cast.VoteType, cast.Reason, cast.IsGenerallyBad || cast.RequestReview); err != nil {
		return vote, err
	}
	id, err := s.idOf(ctx, caller, cast.MemoryID)
	if err != nil {
		return vote, err
	}
	_, err = s.ledger.Modify(ctx, caller, id, func(change *ledger.Change, r *memories.Record) error {
		// A retrieval that was someone else's proves that the memory was served, but its session stays theirs.
		const served = `SELECT id, CASE WHEN user_id = $3 THEN session_id ELSE '' END FROM retrievals
			WHERE project = $1 AND memory_ids @> ARRAY[$2::text] AND (id = $4 OR $4 = '' AND user_id = $3) ORDER BY created_at DESC LIMIT 1`
		var retrievalID, sessionID, voteID string
		err := change.Tx.QueryRow(ctx, served, caller.Project, r.ID, caller.UserID, cast.RetrievalID).Scan(&retrievalID, &sessionID)
		switch {
		case errors.Is(err, pgx.ErrNoRows) && cast.RetrievalID != "":
			return apierr.Invalid("memory %s was never served in retrieval_id %.80q", r.ID, cast.RetrievalID)
		case errors.Is(err, pgx.ErrNoRows):
			return apierr.Invalid("memory %s was never served to you, so there is no retrieval_id to vote on", r.ID)
		case err == nil:
			err = change.Tx.QueryRow(ctx, upsertVote, ledger.NewID(), r.ID, caller.Project, caller.UserID, caller.Actor(), retrievalID, sessionID,
				cast.VoteType, strings.TrimSpace(cast.Reason), cast.IsGenerallyBad, cast.RequestReview, change.Now).Scan(&voteID)
		}
		if err != nil {
			return fmt.Errorf("record a vote on %s: %w", r.ID, err)
		}
		if vote, err = review.Vote(ctx, change.Tx, caller, voteID); err != nil {
			return err
		}
		return recount(ctx, change, r)
	})
	return vote, err
}

func checkVote(kind schema.VoteType, reason string, reports bool) error {
	if kind == schema.VoteLike && reports {
		return apierr.Invalid("is_generally_bad and request_review go only with a dislike")
	}
	return cmp.Or(apierr.FromValidation(suggest.OneOf("vote_type", kind, schema.VoteLike, schema.VoteDislike)), checkSize("reason", reason, maxNoteBytes))
}

// idOf also takes a memory's path, which is all that the text of a cue shows.
func (s *Service) idOf(ctx context.Context, caller auth.Caller, idOrPath string) (string, error) {
	if !strings.HasSuffix(idOrPath, ".md") {
		return idOrPath, nil
	}
	found, err := memories.Select(ctx, s.env.DB, `m.path = @path AND `+memories.VisibleSQL+` ORDER BY m.status = 'active' DESC, m.project = @project DESC LIMIT 1`,
		pgx.NamedArgs{"path": idOrPath, "project": caller.Project, "user": caller.UserID})
	if err != nil || len(found) == 0 {
		return idOrPath, err
	}
	return found[0].ID, nil
}

// recount puts the totals on the memory's row, where ranking reads them. A person who voted in two projects counts once.
func recount(ctx context.Context, change *ledger.Change, r *memories.Record) error {
	const totals = `SELECT count(*) FILTER (WHERE vote_type = 'like'), count(*) FILTER (WHERE vote_type = 'dislike')
		FROM (SELECT DISTINCT ON (user_id) vote_type FROM votes WHERE memory_id = $1 AND NOT ignored ORDER BY user_id, position DESC) latest`
	if err := change.Tx.QueryRow(ctx, totals, r.ID).Scan(&r.Likes, &r.Dislikes); err != nil {
		return fmt.Errorf("count the votes on %s: %w", r.ID, err)
	}
	if r.Tentative && r.Likes > r.Dislikes {
		return confirm(ctx, change, r, ledger.Cause{Actor: "cairn", Detail: "confirmed by a like"})
	}
	return change.SaveQuietly(ctx, r)
}

// changeVote runs work on a vote's latest state, and returns the vote as work left it. With own, another person's is not found.
func (s *Service) changeVote(ctx context.Context, caller auth.Caller, id string, own bool, work func(*ledger.Change, *memories.Record, *schema.Vote) error) (schema.Vote, error) {
	vote, err := review.Vote(ctx, s.env.DB, caller, id)
	if err == nil && own && vote.UserID != caller.UserID {
		err = review.NoVote(id)
	}
	if err != nil {
		return schema.Vote{}, err
	}
	_, err = s.ledger.Modify(ctx, caller, vote.MemoryID, func(change *ledger.Change, r *memories.Record) (err error) {
		if vote, err = review.Vote(ctx, change.Tx, caller, id); err != nil {
			return err
		}
		if err := work(change, r, &vote); err != nil {
			return err
		}
		return recount(ctx, change, r)
	})
	return vote, err
}

func (s *Service) editReport(ctx context.Context, caller auth.Caller, in ops.About[schema.ReportPatch]) (schema.Vote, error) {
	return s.changeVote(ctx, caller, in.ID, true, func(change *ledger.Change, _ *memories.Record, v *schema.Vote) error {
		before := *v
		optional.Set(&v.Reason, in.Argument.Reason)
		optional.Set(&v.IsGenerallyBad, in.Argument.IsGenerallyBad)
		optional.Set(&v.RequestReview, in.Argument.RequestReview)
		v.Reason = strings.TrimSpace(v.Reason)
		v.Ignored = v.Ignored && *v == before
		if err := checkVote(v.VoteType, v.Reason, v.IsGenerallyBad || v.RequestReview); err != nil {
			return err
		}
		_, err := change.Tx.Exec(ctx, `UPDATE votes SET (reason, is_generally_bad, request_review, ignored) = ($2, $3, $4, $5) WHERE id = $1`,
			v.VoteID, v.Reason, v.IsGenerallyBad, v.RequestReview, v.Ignored)
		return err
	})
}

func (s *Service) retractVote(ctx context.Context, caller auth.Caller, id string) (rpc.Empty, error) {
	_, err := s.changeVote(ctx, caller, id, true, func(change *ledger.Change, _ *memories.Record, v *schema.Vote) error {
		_, err := change.Tx.Exec(ctx, `DELETE FROM votes WHERE id = $1`, v.VoteID)
		return err
	})
	return rpc.Empty{}, err
}

// ignoreVote is for reports only: any other vote, and the query with it, is its voter's own business.
func (s *Service) ignoreVote(ctx context.Context, caller auth.Caller, id string) (schema.Vote, error) {
	return s.changeVote(ctx, caller, id, false, func(change *ledger.Change, r *memories.Record, v *schema.Vote) error {
		if !v.IsGenerallyBad && !v.RequestReview {
			return apierr.NotFound("no report %.80q", id)
		}
		if v.Ignored {
			return nil
		}
		v.Ignored = true
		if _, err := change.Tx.Exec(ctx, `UPDATE votes SET ignored = true WHERE id = $1`, v.VoteID); err != nil {
			return err
		}
		return change.Audit(ctx, r, causeBy(caller, memories.ReportDismissed))
	})
}

func (s *Service) reportWrong(ctx context.Context, caller auth.Caller, in ops.About[string]) (schema.Memory, error) {
	reason := strings.Join(strings.Fields(in.Argument), " ")
	if err := checkSize("reason", reason, maxNoteBytes); err != nil {
		return schema.Memory{}, err
	}
	return s.modify(ctx, caller, in.ID, func(change *ledger.Change, r *memories.Record) error {
		cause := causeBy(caller, memories.Withheld)
		cause.Detail = strings.TrimSuffix("reported wrong: "+reason, ": ")
		switch r.Status {
		case schema.StatusActive, schema.StatusStale:
			r.Withhold(strings.TrimSuffix("reported wrong by "+caller.Actor()+": "+reason, ": "))
			return change.Save(ctx, r, cause)
		case schema.StatusWithheld:
			return change.Audit(ctx, r, cause)
		}
		return apierr.Conflict("memory %s is %s, so it is not served anyway", r.ID, r.Status)
	})
}
