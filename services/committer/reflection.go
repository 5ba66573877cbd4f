package committer

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/domain/reflection"
	"github.com/cairn/cairn/internal/domain/relation"
	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// A model proposes, in a reflection or through memory_save, and this file decides. The classifier has checked each
// proposal against its session. What is checked here is its standing against the memory that it names.

// proposal is a model's proposal with the row that it would become.
type proposal struct {
	lesson.Proposal
	draft *draft
}

func (s *Service) prepareProposals(ctx context.Context, d *delivery) (err error) {
	if d.Reflection != nil {
		d.actor = "reflection " + d.Reflection.ID // The trail then tells a person what to undo.
	}
	for _, p := range d.Proposals {
		next := s.draftOf(d, p.Candidate)
		if d.Reflection != nil {
			next.record.ReflectionID = d.Reflection.ID
		}
		next.record.Always = next.record.Always || p.WantsAlways && p.Stated()
		if next.invalid == nil && err == nil {
			err = s.embed(ctx, &next.record)
		}
		d.proposals = append(d.proposals, proposal{p, next})
	}
	return err
}

// applier applies one delivery's proposals, and notes what it takes to undo them.
type applier struct {
	*Service
	change  *ledger.Change
	from    *delivery
	steps   []ledger.ReflectionStep
	results []lesson.Result
}

func (s *Service) applyProposals(ctx context.Context, change *ledger.Change, d *delivery) ([]lesson.Result, error) {
	if d.Reflection != nil {
		if purged, err := change.ReflectionWasPurged(ctx, d.Reflection.ID); purged || err != nil {
			d.Verdicts = nil
			return nil, err
		}
	}
	a := &applier{Service: s, change: change, from: d}
	// Retiring comes last, so that a draft which is both retired and written anew passes its witnesses on.
	retiresLast := func(x, y proposal) int { return cmp.Compare(isRetire(x), isRetire(y)) }
	for _, p := range slices.SortedStableFunc(slices.Values(d.proposals), retiresLast) {
		if err := a.apply(ctx, p); err != nil {
			return nil, err
		}
	}
	if d.Reflection == nil {
		return a.results, nil
	}
	return a.results, change.RecordReflection(ctx, ledger.AppliedReflection{
		ID: d.Reflection.ID, UserID: d.UserID, SessionID: d.Reflection.SessionID, Steps: a.steps,
	})
}

func isRetire(p proposal) int {
	if p.Action == lesson.Retire {
		return 1
	}
	return 0
}

func (a *applier) apply(ctx context.Context, p proposal) error {
	writes := p.Action == lesson.Add || p.Action == lesson.Revise
	if writes && p.draft.invalid != nil {
		return a.skip(p.draft.invalid.Error(), nil)
	}
	if p.Action == lesson.Add {
		return a.addLesson(ctx, p)
	}
	target, err := a.change.Get(ctx, p.Target)
	if err != nil && apierr.Status(err) != http.StatusNotFound {
		return err
	}
	// The target may be another project's global memory, or have been retired since the request was written.
	usable := err == nil && target.Standing() && target.VisibleTo(a.change.Project, a.from.UserID)
	switch {
	case !usable && writes:
		return a.addLesson(ctx, p)
	case !usable:
		return a.skip("the memory that it names is no longer served, or is another project's", nil)
	case p.Action == lesson.Reinforce:
		return a.reinforce(ctx, p, target)
	case a.from.Reflection != nil && target.LessonTime.After(a.from.origin.Time) && !target.Extracted():
		return a.skip("the memory that it names was learnt after this session", target)
	case p.Action == lesson.Retire:
		return a.retire(ctx, p, target)
	}
	return a.reviseUnlessKnown(ctx, p, target)
}

func (a *applier) reviseUnlessKnown(ctx context.Context, p proposal, target *memories.Record) error {
	found, err := a.match(ctx, a.change, p.draft)
	if err != nil {
		return err
	}
	switch same := found.same; {
	case same == nil || same.ID == target.ID:
	case same.Status == schema.StatusActive && !same.Extracted() && target.Extracted() && p.mayReplace(target):
		// The draft is a poor copy of a lesson that is already stored.
		if err := a.reinforce(ctx, p, same); err != nil {
			return err
		}
		if target, err = a.change.Get(ctx, target.ID); err != nil {
			return err
		}
		return a.retire(ctx, p, target)
	case !same.Unapproved:
	case same.Status == schema.StatusDeleted:
		return a.skip("a reviewer has rejected it", same)
	case same.Status == schema.StatusProposed: // The target is served until then, so other sessions propose the same.
		return a.reinforce(ctx, p, same)
	}
	return a.revise(ctx, p, target)
}

func (a *applier) addLesson(ctx context.Context, p proposal) error {
	found, err := a.match(ctx, a.change, p.draft)
	if err != nil {
		return err
	}
	switch same := found.same; {
	case same == nil:
	case same.Extracted() && same.Status == schema.StatusSuperseded:
		found.same = nil // A clipping that was retired says nothing against the lesson when it is well written.
	case same.Extracted() && same.Standing() && p.mayReplace(same):
		return a.rewriteDraft(ctx, p, same)
	case !same.Standing():
		return a.skip("it repeats a memory that is "+string(same.Status), same)
	case slices.Contains(a.from.Served, same.ID) && p.Memory.Basis == schema.BasisClaimed:
		return a.skip("it repeats a memory that the session was shown", same)
	default:
		return a.reinforce(ctx, p, same)
	}
	_, err = a.insert(ctx, p.draft, found)
	return err
}

// rewriteDraft puts the model's wording in place of the built-in classifier's, but not in place of a person's.
func (a *applier) rewriteDraft(ctx context.Context, p proposal, extracted *memories.Record) error {
	curated, err := memories.Curated(ctx, a.change.Tx, []string{extracted.ID})
	if err != nil {
		return err
	}
	if curated[extracted.ID] {
		return a.reinforce(ctx, p, extracted)
	}
	return a.revise(ctx, p, extracted)
}

// insert stores a draft, with the replacements and disputes that it brings.
func (a *applier) insert(ctx context.Context, d *draft, found matches) (*memories.Record, error) {
	r, err := a.add(ctx, a.change, d, found)
	if err != nil {
		return r, err
	}
	a.note(reflection.Added, r)
	a.results = append(a.results, lesson.Result{Action: lesson.Created, Reason: r.StatusReason, Memory: r.View(a.change.Now)})
	if r.Status == schema.StatusSuperseded { // It is older than the lesson that it would have replaced.
		return r, nil
	}
	for _, older := range found.corrections {
		a.note(reflection.Replaced, older)
	}
	for _, rival := range found.conflicts {
		a.note(reflection.Disputed, rival)
	}
	return r, nil
}

// mayReplace reports whether the proposal has the standing to take a memory out of service. If not, it can only dispute it.
func (p proposal) mayReplace(target *memories.Record) bool {
	if p.Relearnt {
		return target.Extracted()
	}
	if p.Outside && target.Always { // Its replacement would be told to every session.
		return false
	}
	personsRule := target.Basis == schema.BasisStated
	narrower := p.draft.record.AgentType != "" && p.draft.record.AgentType != target.AgentType
	return !target.HumanVerified && target.Scope != schema.ScopeGlobal && !p.Unmerged && !narrower && (!personsRule || p.Stated())
}

func (a *applier) revise(ctx context.Context, p proposal, target *memories.Record) error {
	d := new(*p.draft) // a copy, since the draft is used again if the transaction is retried
	next := &d.record
	if next.Status != schema.StatusActive { // Suspect text retires nothing.
		_, err := a.insert(ctx, d, matches{})
		return err
	}
	if target.Scope == schema.ScopePersonal {
		next.Scope = schema.ScopePersonal
	}
	if next.Scope == schema.ScopePersonal && target.Scope != schema.ScopePersonal {
		return a.makePersonal(ctx, p, d, target)
	}

	verdict := relation.Compare(asLesson(target), asLesson(next), vectors.Cosine(target.Vector, next.Vector))
	if !p.mayReplace(target) {
		if verdict == relation.Same {
			return a.reinforce(ctx, p, target)
		}
		_, err := a.insert(ctx, d, matches{conflicts: []*memories.Record{target}})
		return err
	}
	if next.LessonTime.Before(target.LessonTime) { // The quote may come earlier in the session than the draft did.
		next.LessonTime = target.LessonTime
	}
	// A lesson that is only put better keeps its witnesses. One that is corrected starts again.
	if verdict == relation.Same || verdict == relation.Unrelated {
		d.inheritsFrom = target
		next.MergeKey = cmp.Or(next.MergeKey, target.MergeKey)
		next.Confidence = max(next.Confidence, target.CurrentConfidence(a.change.Now))
		next.Always = next.Always || target.Always || p.WantsAlways && target.Sightings > 1
	}
	_, err := a.insert(ctx, d, matches{corrections: []*memories.Record{target}})
	return err
}

// makePersonal takes one person's preference out of the team's memory. It is not a plain replacement, because the
// shared file would then name the personal memory. One person's preference is no ground for retiring a real team rule.
func (a *applier) makePersonal(ctx context.Context, p proposal, d *draft, target *memories.Record) error {
	if _, err := a.insert(ctx, d, matches{}); err != nil || !target.Extracted() || target.Sightings > 1 {
		return err
	}
	return a.retire(ctx, p, target)
}

func (a *applier) retire(ctx context.Context, p proposal, target *memories.Record) error {
	cause := p.draft.cause(memories.Retired, p.Evidence.Quote)
	cause.QuotesSession = true
	if !p.mayReplace(target) {
		cause.Action = memories.Doubted
		a.note(reflection.Disputed, target).Doubt = true
		return a.change.Audit(ctx, target, cause)
	}
	a.note(reflection.Retired, target)
	reason := "a reflection on a session found it wrong, or not worth keeping"
	if p.Relearnt {
		reason = "on relearning, its turn no longer gave this lesson"
	}
	target.Retire(reason)
	return a.change.SaveSettled(ctx, target, cause)
}

// reinforce counts the session as a witness, once. Even where it has been counted, a model's reading confirms a draft.
func (a *applier) reinforce(ctx context.Context, p proposal, r *memories.Record) error {
	d, before := p.draft, ledger.SupportOf(r)
	independent, err := a.change.AddEvidence(ctx, r, d.Witness, d.from.UserID, d.Evidence)
	if err != nil {
		return err
	}
	if independent {
		r.CountSighting(d.record.Confidence, a.change.Now)
	}
	r.Tentative = false
	if p.Stated() && !r.HumanVerified {
		r.Basis = schema.BasisStated
	}
	if p.WantsAlways && p.mayReplace(r) && (p.Stated() || r.Sightings > 1) {
		r.Always = true
	}
	if ledger.SupportOf(r) == before {
		return a.skip("this session has already been counted", r)
	}
	step := a.note(reflection.Reinforced, r)
	step.Before = &before
	if independent {
		step.Witness = d.Witness
	}
	err = a.change.Save(ctx, r, d.cause(memories.Reinforced, ""))
	a.results = append(a.results, lesson.Result{Action: lesson.Reinforced, Memory: r.View(a.change.Now)})
	return err
}

func (a *applier) note(effect reflection.Effect, r *memories.Record) *ledger.ReflectionStep {
	a.steps = append(a.steps, ledger.ReflectionStep{MemoryChange: reflection.MemoryChange{Effect: effect, MemoryID: r.ID, Title: r.Title}})
	return &a.steps[len(a.steps)-1]
}

func (a *applier) skip(reason string, r *memories.Record) error {
	result := lesson.Result{Action: lesson.Skipped, Reason: reason}
	if r != nil {
		result.Memory = r.View(a.change.Now)
	}
	a.results = append(a.results, result)
	return nil
}
