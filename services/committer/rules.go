package committer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/suggest"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// confidenceNote is where a note that an agent wrote starts: below a person's rule, above a passing remark.
const confidenceNote = 0.6

// importRules stores a batch of rules, and retires what they outdate, in one transaction.
func (s *Service) importRules(ctx context.Context, caller auth.Caller, batch schema.RuleImport) (api.RuleImportReply, error) {
	d := &delivery{actor: caller.Actor(), origin: bus.Origin{Project: caller.Project, Time: s.env.Now(), Traceparent: caller.Traceparent}}
	d.UserID = caller.UserID
	for i, rule := range batch.Rules {
		candidate, err := ruleCandidate(rule)
		if err != nil {
			return api.RuleImportReply{}, apierr.FromValidation(fmt.Errorf("rules[%d], from %s: %w", i, rule.File, err))
		}
		if err := mayUseScope(caller, candidate.Memory.Scope); err != nil {
			return api.RuleImportReply{}, err
		}
		d.Candidates = append(d.Candidates, candidate)
	}
	_ = s.prepare(ctx, d) // a row with no vector is embedded later
	var run ruleImport
	err := s.ledger.Update(ctx, caller.Project, func(change *ledger.Change) error {
		run = ruleImport{Service: s, change: change, caller: caller}
		run.reply.AwaitsReview = change.Gated()
		for i, rule := range batch.Rules {
			if err := run.store(ctx, rule, d.drafts[i]); err != nil {
				return err
			}
		}
		return run.retireAll(ctx, batch.Retire)
	})
	return run.reply, err
}

// ruleCandidate keys a rule by its text. A file's rules are often alike on purpose, so their meanings are not compared.
func ruleCandidate(rule schema.Rule) (lesson.Candidate, error) {
	memory := schema.Memory{
		Type: rule.Type, Category: rule.Category, Title: rule.Title, Content: rule.Content, CodeExample: rule.CodeExample,
		Triggers: schema.Triggers{Paths: rule.Paths}, Scope: rule.Scope,
		Confidence: schema.ConfidenceStated, Source: schema.SourceImport, Basis: cmp.Or(rule.Basis, schema.BasisStated),
	}
	if err := suggest.OneOf("basis", memory.Basis, schema.BasisStated, schema.BasisClaimed); err != nil {
		return lesson.Candidate{}, err
	}
	candidate := lesson.Candidate{
		Key: rule.Key, Witness: rule.Key, // A copy in another file is no new evidence.
		Evidence: schema.Evidence{EventID: rule.Key, Source: lesson.FileSourcePrefix + rule.File},
	}
	if memory.Basis == schema.BasisClaimed {
		memory.Confidence = confidenceNote
	} else {
		candidate.RuleFiles = append([]string{rule.File}, rule.AlsoIn...)
	}
	if rule.Retired != "" {
		memory.Status, memory.StatusReason = schema.StatusSuperseded, rule.Retired
	}
	memory.Normalize()
	candidate.Memory = memory
	return candidate, memory.Validate()
}

// A ruleImport is one attempt at a batch's transaction.
type ruleImport struct {
	*Service
	change *ledger.Change
	caller auth.Caller
	reply  api.RuleImportReply
}

// store adds one rule, unless a person has already judged an earlier version of it.
func (run *ruleImport) store(ctx context.Context, rule schema.Rule, d *draft) error {
	earlier, err := run.imported(ctx, rule.Replaces)
	if err != nil {
		return err
	}
	judged := slices.ContainsFunc(earlier, func(r *memories.Record) bool { return r.HumanVerified || r.Status == schema.StatusDeleted })
	if judged {
		run.reply.Known++
		return run.keepJudged(ctx, rule, earlier)
	}
	result, err := run.merge(ctx, run.change, d)
	if err != nil || result.Memory.ID == "" {
		return err
	}
	stored, err := run.change.Get(ctx, result.Memory.ID)
	if err != nil {
		return err
	}
	if err := run.reinstate(ctx, rule, stored); err != nil {
		return err
	}
	replaced, err := run.replace(ctx, rule, stored, earlier)
	isNew := result.Action == lesson.Created
	switch {
	case err != nil:
		return err
	case rule.Retired != "" && (isNew || replaced):
		run.reply.Retired++
	case isNew && stored.Status == schema.StatusWithheld:
		run.reply.Withheld++
	case replaced:
		run.reply.Updated++
	case isNew:
		run.reply.Created++
	default:
		run.reply.Known++
		return run.addRuleFiles(ctx, stored, d.RuleFiles)
	}
	return nil
}

// imported gives those of the memories that an import made and that the caller may change. It passes over the others.
func (run *ruleImport) imported(ctx context.Context, ids []string) ([]*memories.Record, error) {
	var found []*memories.Record
	for _, id := range ids {
		r, err := run.change.Get(ctx, id)
		switch {
		case err != nil && apierr.Status(err) != http.StatusNotFound:
			return nil, err
		case err == nil && r.Source == schema.SourceImport && r.VisibleTo(run.caller.Project, run.caller.UserID) && mayUseScope(run.caller, r.Scope) == nil:
			found = append(found, r)
		}
	}
	return found, nil
}

// keepJudged leaves a rule's earlier versions as they are. If the rule is out of force, it still retires those that it may.
func (run *ruleImport) keepJudged(ctx context.Context, rule schema.Rule, earlier []*memories.Record) error {
	for _, r := range earlier {
		if rule.Retired == "" && !r.HumanVerified {
			continue
		}
		if _, err := run.retire(ctx, r, rule.Retired); err != nil {
			return err
		}
	}
	return nil
}

// reinstate serves a rule again when its file has gone back to it from the version that superseded it.
func (run *ruleImport) reinstate(ctx context.Context, rule schema.Rule, stored *memories.Record) error {
	if rule.Retired != "" || stored.Status != schema.StatusSuperseded || !slices.Contains(rule.Replaces, stored.SupersededBy) {
		return nil
	}
	stored.Restore(run.change.Now)
	return run.change.Save(ctx, stored, causeBy(run.caller, memories.Restored))
}

// replace retires a rule's earlier versions, and reports whether there were any.
func (run *ruleImport) replace(ctx context.Context, rule schema.Rule, stored *memories.Record, earlier []*memories.Record) (replaced bool, err error) {
	for _, r := range earlier {
		var retired bool
		switch {
		case r.ID == stored.ID || !r.Standing():
		case rule.Retired != "":
			retired, err = run.retire(ctx, r, rule.Retired)
		case !stored.Standing(): // Suspect or outdated text takes nothing's place.
		case stored.Scope != r.Scope: // The team must not read of a personal memory in the reason.
			retired, err = run.retire(ctx, r, "its note is for other readers now")
		default:
			r.Supersede(stored)
			cause := causeBy(run.caller, memories.Superseded)
			cause.Detail = "by " + stored.ID
			retired, err = true, run.change.SaveSettled(ctx, r, cause)
		}
		if err != nil {
			return false, err
		}
		replaced = replaced || retired
	}
	return replaced, nil
}

func (run *ruleImport) retireAll(ctx context.Context, reasons map[string]string) error {
	const longestReason = 500
	outdated, err := run.imported(ctx, slices.Sorted(maps.Keys(reasons)))
	if err != nil {
		return err
	}
	for _, r := range outdated {
		retired, err := run.retire(ctx, r, cmp.Or(clip.Line(reasons[r.ID], longestReason), "an import outdated it"))
		if err != nil {
			return err
		}
		if retired {
			run.reply.Retired++
		}
	}
	return nil
}

// retire stops serving a memory, and reports whether it did. One that a person verified is only named in the reply.
func (run *ruleImport) retire(ctx context.Context, r *memories.Record, reason string) (bool, error) {
	switch {
	case !r.Standing():
		return false, nil
	case r.HumanVerified:
		run.reply.Kept = append(run.reply.Kept, r.ID)
		return false, nil
	}
	r.Retire(reason)
	cause := causeBy(run.caller, memories.Retired)
	cause.Detail = reason
	return true, run.change.SaveSettled(ctx, r, cause)
}

// addRuleFiles notes that a stored memory has been found in more files, whose readers need not be served it.
func (run *ruleImport) addRuleFiles(ctx context.Context, stored *memories.Record, found []string) error {
	files := union(stored.RuleFiles, found)
	if !stored.Standing() || len(files) == len(stored.RuleFiles) || mayUseScope(run.caller, stored.Scope) != nil {
		return nil
	}
	stored.SetRuleFiles(files)
	return run.change.Save(ctx, stored, causeBy(run.caller, memories.Updated))
}
