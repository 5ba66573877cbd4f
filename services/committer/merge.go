package committer

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// maxTriggers bounds each list of triggers that sightings add to.
const maxTriggers = 32

// retractedReason comes before the words with which a session took a lesson back.
const retractedReason = "retracted later in its session"

// merge decides what becomes of a draft: one more sighting of a stored memory, a new memory, or nothing.
func (s *Service) merge(ctx context.Context, change *ledger.Change, d *draft) (lesson.Result, error) {
	if d.invalid != nil {
		return lesson.Result{Action: lesson.Skipped, Reason: d.invalid.Error()}, nil
	}
	found, err := s.match(ctx, change, d)
	if err != nil {
		return lesson.Result{}, err
	}
	if found.same != nil {
		action, reason, err := s.seeAgain(ctx, change, d, found.same)
		return lesson.Result{Action: action, Reason: reason, Memory: found.same.View(change.Now)}, err
	}
	if d.OnlyIfItBears && !found.disagrees() {
		return lesson.Result{Action: lesson.Skipped, Reason: "it corrects no memory, and waits for a second session"}, nil
	}
	r, err := s.add(ctx, change, d, found)
	return lesson.Result{Action: lesson.Created, Reason: r.StatusReason, Memory: r.View(change.Now)}, err
}

// add stores a new lesson, retires those that it corrects, and marks those that it disagrees with.
func (s *Service) add(ctx context.Context, change *ledger.Change, d *draft, found matches) (*memories.Record, error) {
	r := d.record // a copy, since the draft is used again if the transaction is retried
	r.ID = ledger.NewID()
	r.Corrects = r.Corrects || d.Objects && found.disagrees()
	if r.Corrects && r.Basis == schema.BasisStated && found.disagrees() {
		s.borrowPurpose(ctx, &r, slices.Concat(found.corrections, found.conflicts)[0])
	}
	for _, other := range found.corrections {
		// A lesson that arrives late, as from an import, may already have been corrected.
		if older, _ := d.inOrder(other); older != other {
			r.Supersede(other)
			found = matches{}
			break
		}
	}
	if err := s.insertDisputing(ctx, change, &r, found.conflicts, d.cause(memories.Created, r.StatusReason)); err != nil {
		return &r, err
	}
	if _, err := change.AddEvidence(ctx, &r, d.Witness, d.witnessUser(), d.Evidence); err != nil {
		return &r, err
	}
	if d.inheritsFrom != nil {
		if err := change.InheritEvidence(ctx, &r, d.inheritsFrom); err != nil {
			return &r, err
		}
	}
	for _, corrected := range found.corrections {
		other, err := change.Get(ctx, corrected.ID) // settling one conflict may have changed it
		if err != nil {
			return &r, err
		}
		other.Supersede(&r)
		if err := change.SaveSettled(ctx, other, d.cause(memories.Superseded, "by "+r.ID)); err != nil {
			return &r, err
		}
	}
	return &r, nil
}

// seeAgain counts a draft as one more sighting of a stored memory, if it is independent evidence.
func (s *Service) seeAgain(ctx context.Context, change *ledger.Change, d *draft, r *memories.Record) (action, reason string, err error) {
	if !r.Standing() && !r.Lapsed {
		return lesson.Skipped, fmt.Sprintf("it repeats a memory that is %s", r.Status), nil
	}
	// A person does not see what their agent is shown, so their word confirms a claim in any session.
	confirmedByPerson := r.Tentative && d.record.Basis == schema.BasisStated
	if shown, err := wasShown(ctx, change, d, r); err != nil || shown && !confirmedByPerson {
		if err == nil && d.record.Basis == schema.BasisStated {
			// It is no evidence, but the report counts it: the agent had been told, and the person still had to say it.
			err = change.Audit(ctx, r, d.cause(memories.Restated, "in a session that had been shown it"))
		}
		return lesson.Skipped, "it repeats a memory that the session was shown", err
	}
	independent, err := change.AddEvidence(ctx, r, d.Witness, d.witnessUser(), d.Evidence)
	if err != nil {
		return "", "", err
	}
	if r.Lapsed && (independent || confirmedByPerson) {
		r.Restore(change.Now)
	}
	// Suspect text must not take the place of text that is being served.
	mayRewrite := d.knownByKeyAlone() && !r.HumanVerified && r.ReflectionID == "" && d.record.Status == schema.StatusActive
	rewritten := mayRewrite && refresh(r, d)
	if rewritten {
		s.neighbours.add(r)
	}
	if (independent || confirmedByPerson) && d.record.Basis == schema.BasisStated && !r.HumanVerified {
		r.Basis = schema.BasisStated
	}
	switch {
	case independent:
		r.CountSighting(d.record.Confidence, change.Now)
		return lesson.Reinforced, "", change.Save(ctx, r, d.cause(memories.Reinforced, ""))
	case confirmedByPerson:
		return lesson.Updated, "", confirm(ctx, change, r, d.cause(memories.Updated, "confirmed by a person"))
	case rewritten:
		return lesson.Updated, "", change.Save(ctx, r, d.cause(memories.Updated, ""))
	default:
		return lesson.Skipped, "this session or run has already been counted", nil
	}
}

// wasShown reports whether the draft's session was served the memory. Commands, runs and files do not echo, so they never were.
func wasShown(ctx context.Context, change *ledger.Change, d *draft, r *memories.Record) (shown bool, err error) {
	switch {
	case d.knownByKeyAlone():
		return false, nil
	case slices.Contains(d.from.Served, r.ID):
		return true, nil
	case d.Evidence.SessionID == "":
		return false, nil
	}
	const served = `SELECT EXISTS (SELECT FROM retrievals WHERE project = $1 AND session_id = $2 AND $3 = ANY(memory_ids))`
	err = change.Tx.QueryRow(ctx, served, change.Project, d.Evidence.SessionID, r.ID).Scan(&shown)
	return shown, err
}

// refresh adds a keyed draft's triggers to its memory, and its text if it asks. It reports whether anything changed.
func refresh(r *memories.Record, d *draft) bool {
	before, next := *r, &d.record
	r.Triggers = joinTriggers(r.Triggers, next.Triggers)
	if d.Rewrite && !next.LessonTime.Before(r.LessonTime) {
		r.Title, r.Content, r.CodeExample, r.AffectedFiles, r.Tags = next.Title, next.Content, next.CodeExample, next.AffectedFiles, next.Tags
		r.Type, r.Metadata = next.Type, next.Metadata
		r.Vector, r.VectorModel, r.LessonTime = next.Vector, next.VectorModel, next.LessonTime
	}
	r.Normalize()
	if r.Validate() != nil {
		*r = before
	}
	return !reflect.DeepEqual(before.Memory, r.Memory)
}

func joinTriggers(kept, more schema.Triggers) schema.Triggers {
	return schema.Triggers{Paths: union(kept.Paths, more.Paths), Commands: union(kept.Commands, more.Commands), Errors: union(kept.Errors, more.Errors)}
}

func union(kept, more []string) []string {
	kept = slices.Clone(kept)
	for _, item := range more {
		if len(kept) < maxTriggers && !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// retract retires a lesson that its only witness took back. One that others have seen too goes on being served.
func (s *Service) retract(ctx context.Context, change *ledger.Change, d *delivery, retraction lesson.Retraction) error {
	taught, err := memories.TaughtBy(ctx, change.Tx, change.Project, retraction.Content, retraction.SessionID, d.UserID)
	for _, r := range taught {
		cause := ledger.Cause{Actor: string(schema.SourceAgent), Action: memories.Retracted, Origin: d.origin}
		cause.Detail, cause.QuotesSession = retraction.Reason, true
		if r.HumanVerified || r.Sightings > 1 {
			cause.Action = memories.Doubted
			err = change.Audit(ctx, r, cause)
		} else {
			if retraction.Doubtful {
				r.Withhold("perhaps " + retractedReason)
			} else {
				r.Retire(retractedReason)
			}
			r.QuoteInStatus(retraction.Reason)
			err = change.SaveSettled(ctx, r, cause)
		}
		if err != nil {
			break
		}
	}
	return err
}
