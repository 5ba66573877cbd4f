package committer

import (
	"cmp"
	"context"
	"reflect"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/agenttype"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/store/review"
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
func (s *Service) create(ctx context.Context, caller auth.Caller, entry schema.NewMemory) (saved api.SavedEntry, err error) {
	r := &memories.Record{Memory: lesson.FromEntry(entry), Author: caller.UserID, Sightings: 1}
	r.ContributedBy = caller.UserID
	s.fillDefaults(caller.Project, r)
	if err := r.Validate(); err != nil {
		return saved, apierr.FromValidation(err)
	}
	if err := cmp.Or(checkNewGlobs(r.Triggers.Paths, nil), mayUseScope(caller, r.Scope), agenttype.Check(ctx, s.env.DB, r.AgentType)); err != nil {
		return saved, err
	}
	_ = s.embed(ctx, r) // without the model it is found by keyword, and embedded later

	err = s.ledger.Update(ctx, caller.Project, func(change *ledger.Change) error {
		markIfPerson(change, caller)
		twins, err := memories.Select(ctx, change.Tx, `m.project = $1 AND m.text_hash = $2 AND m.title = $3 AND m.agent_type = $4
			AND m.scope = $5 AND (m.scope <> 'personal' OR m.author = $6) ORDER BY m.status = 'active' DESC LIMIT 1`,
			caller.Project, memories.TextHash(r.Content), r.Title, r.AgentType, r.Scope, r.Author)
		if err != nil {
			return err
		}
		if len(twins) == 0 {
			return s.insertEntry(ctx, change, r, causeBy(caller, memories.Created))
		}
		restatement := r
		r = twins[0]
		saved.Merged = true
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
	saved.Memory = r.View(s.env.Now())
	return saved, err
}

// addDetails adds what a person gave with a restatement, and reports whether any of it was new.
// It replaces nothing that another person may have chosen.
func addDetails(r, given *memories.Record) bool {
	before := r.Memory
	r.Tags = union(r.Tags, given.Tags)
	r.AffectedFiles = union(r.AffectedFiles, given.AffectedFiles)
	r.AppliesWhen = union(r.AppliesWhen, given.AppliesWhen)
	if !r.Guard { // What a guard stops is for a reviewer to say.
		r.Triggers = joinTriggers(r.Triggers, given.Triggers)
	}
	r.Always = r.Always || given.Always
	r.CodeExample = cmp.Or(r.CodeExample, given.CodeExample)
	chosenByPerson := r.Source == schema.SourceManual && r.Category != "general"
	if given.Category != "general" && !chosenByPerson {
		r.Category = given.Category
	}
	r.Normalize()
	return !reflect.DeepEqual(before, r.Memory)
}

// vouch gives a memory the standing of a person's own entry.
func vouch(r *memories.Record, change *ledger.Change) {
	r.Confidence = max(r.CurrentConfidence(change.Now), schema.ConfidenceManual)
	r.HumanVerified = true
	r.Tentative = false
}

func checkStaysShared(id string, from, to schema.Scope) error {
	if to == schema.ScopePersonal && from != to {
		return apierr.Conflict("memory %s is already in the shared repository, so it cannot become personal", id)
	}
	return nil
}

func (s *Service) edit(ctx context.Context, caller auth.Caller, edit ops.Edit) (schema.Memory, error) {
	embedded := s.embedEdit(ctx, caller, edit)
	return s.decide(ctx, caller, edit.ID, func(change *ledger.Change, r *memories.Record, made *decision) (err error) {
		if r.Status == schema.StatusDeleted {
			return apierr.Conflict("memory %s is deleted: restore it first", r.ID)
		}
		if err := checkRevision(r, edit.Patch.Revision); err != nil {
			return err
		}
		before := r.Memory
		lesson.Patch(&r.Memory, edit.Patch)
		if r.Normalize(); reflect.DeepEqual(before, r.Memory) {
			return nil
		}
		if err := mayUseScope(caller, r.Scope); err != nil {
			return err
		}
		if err := checkStaysShared(r.ID, before.Scope, r.Scope); err != nil {
			return err
		}
		if err := r.Validate(); err != nil {
			return apierr.FromValidation(err)
		}
		if err := checkNewGlobs(r.Triggers.Paths, before.Triggers.Paths); err != nil {
			return err
		}
		if err := checkGuard(caller, &before, r); err != nil {
			return err
		}
		if r.AgentType != before.AgentType {
			if err := agenttype.Check(ctx, change.Tx, r.AgentType); err != nil {
				return err
			}
		}
		if r.Title != before.Title || r.Content != before.Content {
			vouch(r, change)
			takeVector(r, embedded)
		}
		// A reviewer's word was for the text that they read.
		rewritten := r.Title != before.Title || r.Content != before.Content || r.CodeExample != before.CodeExample
		if rewritten && r.HumanVerified && !mayCurate(caller, r) {
			r.Confidence = min(r.Confidence, schema.ConfidenceManual)
		}
		if edit.Patch.Confidence != nil {
			r.Confidence, r.ConfirmedAt = *edit.Patch.Confidence, change.Now
		}
		if made.answered.doubted, err = review.Doubted(ctx, change.Tx, r.ID); err != nil {
			return err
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
