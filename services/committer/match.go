package committer

import (
	"context"
	"slices"

	"github.com/cairn/cairn/internal/domain/relation"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// matches are the stored memories that a draft bears on.
type matches struct {
	// same is the memory that says what the draft says, if there is one.
	same *memories.Record
	// corrections are active memories that the draft replaces or, if they are the later lesson, is replaced by.
	corrections []*memories.Record
	conflicts   []*memories.Record
}

func (m matches) disagrees() bool { return len(m.corrections)+len(m.conflicts) > 0 }

// match finds a draft's twin by key or text, and failing that compares its meaning with its nearest neighbours.
func (s *Service) match(ctx context.Context, change *ledger.Change, d *draft) (matches, error) {
	twins, err := memories.Twins(ctx, change.Tx, change.Project, d.record.Content, d.Key)
	if err != nil {
		return matches{}, err
	}
	for _, twin := range twins {
		if d.sharesAudience(twin) && !d.reinstates(ctx, change, twin) {
			return matches{same: twin}, nil
		}
	}
	switch {
	case d.record.Status != schema.StatusActive: // Suspect text may not lend its weight to another memory, nor retire one.
		return matches{}, nil
	case !d.knownByKeyAlone():
		return s.matchByMeaning(ctx, change, d)
	case d.record.Source == schema.SourceImport:
		rivals, err := s.findRivals(ctx, change, &d.record)
		return matches{conflicts: rivals}, err
	}
	return matches{}, nil
}

// knownByKeyAlone is true of a lesson from a command, a run or a file. Its wording follows a pattern, so it says little
// about which lessons are the same.
func (d *draft) knownByKeyAlone() bool { return d.Key != "" && !d.ComparesMeaning }

func (s *Service) matchByMeaning(ctx context.Context, change *ledger.Change, d *draft) (found matches, err error) {
	var floor float32 = relation.MinCosine
	if d.Corrects || d.Objects {
		floor = relation.MinCorrectionCosine
	}
	near, err := s.neighbours.nearest(ctx, change, &d.record, floor, d.Reinforces, d.Supersedes)
	for _, n := range near {
		if !d.sharesAudience(n.Record) {
			continue
		}
		switch verdict := d.verdict(n); {
		case verdict == relation.Same:
			isBest := found.same == nil || !found.same.Standing() && n.Standing()
			if isBest && !d.reinstates(ctx, change, n.Record) {
				found.same = n.Record
			}
		case verdict == relation.Unrelated || !n.Standing() || d.sharesEvent(n.Record):
		case verdict == relation.Supersedes && d.mayCorrect(n.Record):
			found.corrections = append(found.corrections, n.Record)
		default:
			found.conflicts = append(found.conflicts, n.Record)
		}
	}
	return found, err
}

// verdict says how the later of a draft and its neighbour stands to the earlier.
func (d *draft) verdict(n neighbour) relation.Verdict {
	first, second := d.inOrder(n.Record)
	older, newer := asLesson(first), asLesson(second)
	verdict := relation.Compare(older, newer, n.cosine)
	// A lone objection is only evidence of what it plainly says.
	if d.OnlyIfItBears && verdict != relation.Same || d.Objects && verdict == relation.Unrelated {
		verdict = relation.Overturns(older, newer, n.cosine)
	}

	// A language model's proposal settles what the comparison leaves open, but never overrules a disagreement.
	switch {
	case n.ID == d.Reinforces && verdict == relation.Unrelated && n.cosine >= relation.MinCosine && !relation.Distinct(older, newer):
		return relation.Same
	case n.ID == d.Supersedes && verdict == relation.Conflicts:
		return relation.Supersedes
	case n.ID == d.Supersedes && verdict == relation.Unrelated:
		return relation.Conflicts
	}
	return verdict
}

func asLesson(r *memories.Record) relation.Lesson {
	return relation.Lesson{Title: r.Title, Content: r.Statement(), Corrects: r.Corrects}
}

// inOrder orders by the lessons' times. In a tie, the stored one came first.
func (d *draft) inOrder(stored *memories.Record) (older, newer *memories.Record) {
	if d.record.LessonTime.Before(stored.LessonTime) {
		return &d.record, stored
	}
	return stored, &d.record
}

// mayCorrect keeps automation from retiring what a person verified, and an agent's claim from retiring a person's rule.
func (d *draft) mayCorrect(stored *memories.Record) bool {
	older, newer := d.inOrder(stored)
	outranked := older.Basis == schema.BasisStated && newer.Basis != schema.BasisStated
	narrower := newer.AgentType != older.AgentType && newer.AgentType != "" || newer.Scope != older.Scope
	return !older.HumanVerified && !outranked && !narrower
}

func (d *draft) sharesAudience(stored *memories.Record) bool {
	return reachesAudienceOf(stored, &d.record)
}

// reachesAudienceOf reports whether everyone who would be served r is served the stored memory.
func reachesAudienceOf(stored, r *memories.Record) bool {
	if stored.AgentType != "" && stored.AgentType != r.AgentType {
		return false
	}
	if r.Scope == schema.ScopePersonal || stored.Scope == schema.ScopePersonal {
		return r.Scope == stored.Scope && r.Author == stored.Author
	}
	return r.Scope == stored.Scope || stored.Scope == schema.ScopeGlobal
}

// sharesEvent is true of two lessons from one turn, which do not correct each other.
func (d *draft) sharesEvent(stored *memories.Record) bool {
	return d.Evidence.EventID != "" && slices.ContainsFunc(stored.Evidence, func(e schema.Evidence) bool {
		return e.EventID == d.Evidence.EventID && e.Source == d.Evidence.Source
	})
}

// reinstates reports whether the draft goes back to a superseded lesson on purpose, after the correction that retired it.
// It is then judged as a new lesson, against that correction.
func (d *draft) reinstates(ctx context.Context, change *ledger.Change, stored *memories.Record) bool {
	onPurpose := d.Corrects || d.record.Basis == schema.BasisStated
	if stored.Status != schema.StatusSuperseded || d.knownByKeyAlone() || !onPurpose {
		return false
	}
	successor, err := change.Get(ctx, stored.SupersededBy)
	return err == nil && d.record.LessonTime.After(successor.LessonTime)
}
