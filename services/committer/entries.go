package committer

import (
	"cmp"
	"context"
	"reflect"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/agenttype"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

func causeBy(caller auth.Caller, action memories.Action) ledger.Cause {
	return ledger.Cause{Actor: caller.Actor(), Action: action, Origin: bus.Origin{Traceparent: caller.Traceparent}}
}

func mayUseScope(caller auth.Caller, scope schema.Scope) error {
	if scope == schema.ScopeGlobal && !caller.Can(auth.WriteGlobal) {
		return apierr.Forbidden("writing a global memory needs the %s permission", auth.WriteGlobal)
	}
	if scope == schema.ScopePersonal && caller.UserID == "" {
		return apierr.Invalid("a personal memory needs a user_id")
	}
	return nil
}

// create stores a person's own entry. It merges only with a memory of the same title, content and audience.
func (s *Service) create(ctx context.Context, caller auth.Caller, entry schema.NewMemory) (schema.Memory, error) {
	r := &memories.Record{Memory: lesson.FromEntry(entry), Author: caller.UserID, Sightings: 1}
	r.ContributedBy = caller.UserID
	s.fillDefaults(caller.Project, r)
	if err := r.Validate(); err != nil {
		return schema.Memory{}, apierr.FromValidation(err)
	}
	if err := cmp.Or(mayUseScope(caller, r.Scope), agenttype.Check(ctx, s.env.DB, r.AgentType)); err != nil {
		return schema.Memory{}, err
	}
	_ = s.embed(ctx, r) // without the model it is found by keyword, and embedded later

	err := s.ledger.Update(ctx, caller.Project, func(change *ledger.Change) error {
		markIfPerson(change, caller)
		twins, err := memories.Select(ctx, change.Tx, `m.project = $1 AND m.text_hash = $2 AND m.title = $3 AND m.agent_type = $4
			AND m.scope = $5 AND (m.scope <> 'personal' OR m.author = $6) ORDER BY m.status = 'active' DESC LIMIT 1`,
			caller.Project, memories.TextHash(r.Content), r.Title, r.AgentType, r.Scope, r.Author)
		if err != nil {
			return err
		}
		if len(twins) == 0 {
			return change.Insert(ctx, r, causeBy(caller, memories.Created))
		}
		restatement := r
		r = twins[0]
		if r.Status == schema.StatusWithheld && !caller.Can(auth.Curate) {
			return apierr.Conflict("memory %s says the same, and is withheld until a reviewer decides", r.ID)
		}
		if added := addDetails(r, restatement); !added && r.HumanVerified && r.Status == schema.StatusActive {
			return nil
		}
		r.Restore(change.Now)
		vouch(r, change)
		return change.Save(ctx, r, causeBy(caller, memories.Restated))
	})
	return r.View(s.env.Now()), err
}

// addDetails keeps what a person gave with a restatement, and reports whether any of it was new.
func addDetails(r, given *memories.Record) bool {
	before := r.Memory
	r.Tags, r.AffectedFiles = union(r.Tags, given.Tags), union(r.AffectedFiles, given.AffectedFiles)
	r.Triggers, r.CodeExample = joinTriggers(r.Triggers, given.Triggers), cmp.Or(given.CodeExample, r.CodeExample)
	if given.Category != "general" {
		r.Category = given.Category
	}
	r.Normalize()
	return !reflect.DeepEqual(before, r.Memory)
}

// vouch gives a memory the standing of a person's own entry.
func vouch(r *memories.Record, change *ledger.Change) {
	r.Confidence, r.HumanVerified = max(r.CurrentConfidence(change.Now), schema.ConfidenceManual), true
}

func (s *Service) edit(ctx context.Context, caller auth.Caller, edit ops.Edit) (schema.Memory, error) {
	return s.modify(ctx, caller, edit.ID, func(change *ledger.Change, r *memories.Record) error {
		if want := edit.Patch.Revision; want != 0 && want != r.Revision {
			return apierr.Conflict("memory %s is at revision %d, not %d: someone else has changed it", r.ID, r.Revision, want)
		}
		before := r.Memory
		lesson.Patch(&r.Memory, edit.Patch)
		if r.Normalize(); reflect.DeepEqual(before, r.Memory) {
			return nil
		}
		if err := mayUseScope(caller, r.Scope); err != nil {
			return err
		}
		if r.Scope == schema.ScopePersonal && before.Scope != r.Scope {
			return apierr.Conflict("memory %s is already in the shared repository, so it cannot become personal", r.ID)
		}
		if err := r.Validate(); err != nil {
			return apierr.FromValidation(err)
		}
		if r.AgentType != before.AgentType {
			if err := agenttype.Check(ctx, change.Tx, r.AgentType); err != nil {
				return err
			}
		}
		if r.Title != before.Title || r.Content != before.Content {
			vouch(r, change)
			_ = s.embed(ctx, r)
		}
		if edit.Patch.Confidence != nil {
			r.Confidence, r.ConfirmedAt = *edit.Patch.Confidence, change.Now
		}
		return change.Save(ctx, r, causeBy(caller, memories.Edited))
	})
}

// modify changes a memory for a caller who may write in its scope.
func (s *Service) modify(ctx context.Context, caller auth.Caller, id string, work func(*ledger.Change, *memories.Record) error) (schema.Memory, error) {
	r, err := s.ledger.Modify(ctx, caller, id, func(change *ledger.Change, r *memories.Record) error {
		if err := mayUseScope(caller, r.Scope); err != nil {
			return err
		}
		markIfPerson(change, caller)
		if caller.Can(auth.Curate) { // A service that holds the role reviews in a person's place.
			change.ByPerson()
		}
		return work(change, r)
	})
	if err != nil {
		return schema.Memory{}, err
	}
	return r.ViewFrom(caller.Project, s.env.Now()), nil
}
