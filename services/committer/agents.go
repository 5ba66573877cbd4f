package committer

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/lib/suggest"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/agenttype"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

const (
	maxNameBytes = 512
	maxNoteBytes = 4096
)

// remember merges an agent's lesson as it would an extracted one, so that a repeat reinforces and a correction supersedes.
func (s *Service) remember(ctx context.Context, caller auth.Caller, in ops.About[schema.RememberRequest]) (schema.Memory, error) {
	request := in.Argument
	m := lesson.FromRemember(request, in.ID)
	if m.Normalize(); m.Content == "" {
		return schema.Memory{}, apierr.Invalid("content is required")
	}
	deriveLabels(&m)
	err := cmp.Or(agenttype.Check(ctx, s.env.DB, in.ID), apierr.FromValidation(m.Validate()), checkNewGlobs(m.Triggers.Paths, nil),
		checkSize("agent_id", request.AgentID, maxNameBytes), checkSize("session_id", request.SessionID, maxNameBytes))
	if err != nil {
		return schema.Memory{}, err
	}
	m.Confidence = min(m.Confidence, schema.ConfidenceManual)
	session := cmp.Or(request.SessionID, request.AgentID)
	candidate := lesson.Candidate{
		Memory: m, Evidence: schema.Evidence{Source: "/agents/" + in.ID, SessionID: session}, Witness: cmp.Or(session, caller.Actor()),
	}
	saved := lesson.Classified{Candidates: []lesson.Candidate{candidate}}
	if request.Replaces != "" {
		older, err := memories.Find(ctx, s.env.DB, caller.Project, caller.UserID, request.Replaces)
		if err != nil {
			return schema.Memory{}, err
		}
		saved = lesson.Classified{Proposals: []lesson.Proposal{{Action: lesson.Revise, Target: older.ID, Candidate: candidate}}}
	}
	results, err := s.learn(ctx, caller, saved)
	if err != nil {
		return schema.Memory{}, err
	}
	if results[0].Memory.ID == "" {
		return schema.Memory{}, apierr.Invalid("%s", results[0].Reason)
	}
	return results[0].Memory, nil
}

func (s *Service) recordUse(ctx context.Context, caller auth.Caller, in ops.About[schema.ApplyRequest]) (schema.Memory, error) {
	request := in.Argument
	use := lesson.Use{Key: rand.Text(), AgentID: request.AgentID, Outcome: string(request.Outcome)}
	switch {
	case request.Score != nil:
		use.Score = *request.Score
	case request.Outcome == schema.OutcomeSuccessful:
		use.Score = 1
	case request.Outcome == schema.OutcomePartial:
		use.Score = 0.5
	}
	outcome := suggest.OneOf("outcome", request.Outcome, schema.OutcomeSuccessful, schema.OutcomePartial, schema.OutcomeFailed)
	if err := cmp.Or(apierr.FromValidation(outcome), checkScore(use.Score), checkSize("agent_id", request.AgentID, maxNameBytes)); err != nil {
		return schema.Memory{}, err
	}
	return s.rate(ctx, caller, in.ID, request.MemoryID, func(change *ledger.Change, r *memories.Record) error {
		return change.RecordUse(ctx, r, use)
	})
}

func (s *Service) recordValidation(ctx context.Context, caller auth.Caller, in ops.About[schema.ValidateRequest]) (schema.Memory, error) {
	request := in.Argument
	if request.AgentID == "" {
		return schema.Memory{}, apierr.Invalid("agent_id is required: each instance's validation counts once")
	}
	err := cmp.Or(checkScore(request.Score), checkSize("agent_id", request.AgentID, maxNameBytes),
		checkSize("outcome", request.Outcome, maxNameBytes), checkSize("notes", request.Notes, maxNoteBytes))
	if err != nil {
		return schema.Memory{}, err
	}
	return s.rate(ctx, caller, in.ID, request.MemoryID, func(change *ledger.Change, r *memories.Record) error {
		if r.ContributedBy == request.AgentID {
			return apierr.Invalid("agent_id %s contributed memory %s, and cannot validate its own", request.AgentID, r.ID)
		}
		const upsert = `INSERT INTO validations (memory_id, agent_id, project, score, outcome, notes, created_at) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (memory_id, agent_id) DO UPDATE SET (project, score, outcome, notes, created_at) = ($3, $4, $5, $6, $7)`
		_, err := change.Tx.Exec(ctx, upsert, r.ID, request.AgentID, caller.Project, request.Score, request.Outcome, request.Notes, change.Now)
		if err == nil {
			err = change.Tx.QueryRow(ctx, `SELECT count(*), avg(score) FROM validations WHERE memory_id = $1`, r.ID).Scan(&r.ValidationCount, &r.ValidationMean)
		}
		if err != nil {
			return fmt.Errorf("record a validation of %s: %w", r.ID, err)
		}
		r.LastValidated = &change.Now
		if request.Score > 0.5 {
			r.ConfirmedAt = change.Now
		}
		return change.SaveQuietly(ctx, r)
	})
}

// rate changes the counts of a memory that a type of agent is served. Unlike an edit, a global one needs no permission.
func (s *Service) rate(ctx context.Context, caller auth.Caller, agentType, id string, work func(*ledger.Change, *memories.Record) error) (schema.Memory, error) {
	if err := agenttype.Check(ctx, s.env.DB, agentType); err != nil {
		return schema.Memory{}, err
	}
	r, err := s.ledger.Modify(ctx, caller, id, func(change *ledger.Change, r *memories.Record) error {
		if r.Unapproved || r.AgentType != "" && r.AgentType != agentType {
			return apierr.NotFound("no memory %.80q for agents of type %s", id, agentType)
		}
		return work(change, r)
	})
	if err != nil {
		return schema.Memory{}, err
	}
	return r.ViewFrom(caller.Project, s.env.Now()), nil
}

func checkScore(score float64) error {
	if score < 0 || score > 1 {
		return apierr.Invalid("score %v is outside 0 to 1", score)
	}
	return nil
}

func checkSize(field, text string, limit int) error {
	if len(text) > limit {
		return apierr.TooLarge("%s is %d bytes, and the limit is %d", field, len(text), limit)
	}
	return nil
}
