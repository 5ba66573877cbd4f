package classifier

import (
	"cmp"
	"context"
	"slices"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/domain/reflection"
	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/prose"
	"github.com/cairn/cairn/services/classifier/internal/sighting"
	"github.com/cairn/cairn/services/classifier/internal/turnlog"
)

// Relearning reads a project's history as today's classifier would have, writing nothing, and then compares what it
// finds with what each turn taught at the time. The committer makes up the difference.

const (
	// samePassage is the share of the shorter quote's terms that two quotes of one turn share if they are one lesson.
	samePassage = 0.5
	// clippedShare is the share of its terms that a memory shares with its turn if it was clipped, and not written by a model.
	clippedShare = 0.9
)

// eventKey names a turn within a project.
type eventKey struct{ source, id string }

func keyOf(e schema.Evidence) eventKey { return eventKey{e.Source, e.EventID} }

// relearning is one pass over a project's history.
type relearning struct {
	*Service
	// stored holds, by turn, the memories of any status that have evidence from it.
	stored map[eventKey][]*memories.Record
	// read holds the turns that could be judged again, and clipped the memories that are their very words.
	read    map[eventKey]bool
	clipped map[string]bool

	found     []lesson.Candidate
	sightings []sighting.Sighting
	claims    map[turnlog.Session][]string
	turns     int
}

func (s *Service) relearn(ctx context.Context, caller auth.Caller, request reflection.RelearnRequest) (reflection.Relearnt, error) {
	r := &relearning{
		Service: s, stored: map[eventKey][]*memories.Record{}, read: map[eventKey]bool{}, clipped: map[string]bool{},
		claims: map[turnlog.Session][]string{},
	}
	records, curated, err := memories.FromTurns(ctx, s.env.DB, caller.Project)
	if err != nil {
		return reflection.Relearnt{}, err
	}
	for _, record := range records {
		for _, e := range record.Evidence {
			r.stored[keyOf(e)] = append(r.stored[keyOf(e)], record)
		}
	}
	err = turnlog.Replay(ctx, s.env.DB, caller.Project, func(t *turnlog.Turn, past turnlog.Past) error {
		return r.readTurn(ctx, &turn{Turn: *t, past: past})
	})
	if err != nil {
		return reflection.Relearnt{}, err
	}

	difference := ops.Relearning{DryRun: request.DryRun}
	for _, record := range records {
		if !curated[record.ID] && r.mayJudge(record) {
			difference.Proposals = append(difference.Proposals, r.judge(record)...)
		}
	}
	difference.Candidates = slices.DeleteFunc(r.found, r.isStored)
	relearnt, err := ops.ApplyRelearning.Call(ctx, s.env.Bus.Conn, caller, difference)
	relearnt.Turns = r.turns
	return relearnt, err
}

// readTurn screens for no echoes, since a session may since have been shown the very memory that it taught.
func (r *relearning) readTurn(ctx context.Context, t *turn) error {
	r.turns++
	if t.Reflected && t.SessionID != "" {
		return nil // A model has settled what this turn teaches.
	}
	key := eventKey{t.Origin.Source, t.Origin.ID}
	r.read[key] = true
	if records := r.stored[key]; len(records) > 0 {
		words := prose.Terms(t.Prompt + "\n" + t.Text + "\n" + t.past.Previous + "\n" + t.past.Opening)
		for _, record := range records {
			own := prose.Terms(record.Statement())
			r.clipped[record.ID] = r.clipped[record.ID] || float64(prose.Shared(own, words)) >= clippedShare*float64(len(own))
		}
	}

	if err := r.classify(ctx, t); err != nil {
		return err
	}
	r.dropRetracted(t)
	candidates := t.learnt.Candidates
	for _, next := range t.sightings {
		candidates = append(candidates, r.weigh(next)...)
	}
	for _, candidate := range candidates {
		candidate.Time = t.Origin.Time
		r.found = append(r.found, candidate)
	}
	return nil
}

// dropRetracted forgets the claims that the turn takes back.
func (r *relearning) dropRetracted(t *turn) {
	if t.SessionID == "" {
		return
	}
	session := turnlog.Session{UserID: t.UserID, ID: t.SessionID}
	t.past.Claims = r.claims[session]
	retract([]*turn{t})
	for _, retraction := range t.learnt.Retractions {
		r.found = slices.DeleteFunc(r.found, func(c lesson.Candidate) bool {
			return c.Evidence.SessionID == t.SessionID && c.Memory.Content == retraction.Content
		})
	}
	r.claims[session] = append(r.claims[session], t.Claims...)
}

// weigh is weighSighting, against this pass's own sightings.
func (r *relearning) weigh(next sighting.Sighting) []lesson.Candidate {
	var earlier []sighting.Earlier
	for i, other := range slices.Backward(r.sightings) {
		if other.Rule == next.Rule && len(earlier) < sighting.Compared {
			earlier = append(earlier, sighting.Earlier{ID: int64(i), Candidate: other.Candidate, Cosine: vectors.Cosine(next.Vector, other.Vector)})
		}
	}
	slices.SortStableFunc(earlier, func(a, b sighting.Earlier) int { return cmp.Compare(b.Cosine, a.Cosine) })
	outcome := sighting.Weigh(next, earlier[:min(len(earlier), sighting.Judged)])
	if outcome.Repeated {
		return nil
	}
	for _, i := range outcome.Counted {
		r.sightings[i].Key = outcome.Key
	}
	next.Key = outcome.Key
	r.sightings = append(r.sightings, next)
	return outcome.Candidates
}

// mayJudge is true of a memory that was clipped from turns, all of which are still there to read. A lesson from
// commands is left alone, since it rests on more than its turns' words.
func (r *relearning) mayJudge(record *memories.Record) bool {
	allRead := len(record.Evidence) >= record.Sightings && !slices.ContainsFunc(record.Evidence, func(e schema.Evidence) bool {
		return !r.read[keyOf(e)]
	})
	return record.Extracted() && record.Standing() && record.Basis != schema.BasisObserved && allRead && r.clipped[record.ID]
}

// judge proposes to retire a memory that its turns no longer teach, and to revise one that they now teach in other words.
func (r *relearning) judge(record *memories.Record) []lesson.Proposal {
	proposal := lesson.Proposal{Action: lesson.Retire, Target: record.ID, Relearnt: true}
	proposal.Evidence.UserID = record.Author
	for _, candidate := range r.found {
		if !isLessonOf(candidate, record) {
			continue
		}
		now := candidate.Memory
		now.Normalize()
		if now.Title == record.Title && now.Content == record.Content && now.Scope == record.Scope {
			return nil
		}
		if !candidate.OnlyIfItBears && proposal.Action == lesson.Retire {
			proposal.Action, proposal.Candidate = lesson.Revise, candidate
			proposal.Memory.Tentative = now.Tentative && record.Sightings == 1
		}
	}
	return []lesson.Proposal{proposal}
}

// isStored also keeps a lesson that was deleted or retired from coming back in other words. An objection is let through,
// to do what it would have done to the rule that it corrects.
func (r *relearning) isStored(candidate lesson.Candidate) bool {
	return slices.ContainsFunc(r.stored[keyOf(candidate.Evidence)], func(record *memories.Record) bool {
		return isLessonOf(candidate, record) && (!candidate.OnlyIfItBears || !r.mayJudge(record))
	})
}

// isLessonOf reports whether a candidate comes from the same passage of the same turn as a stored memory.
func isLessonOf(candidate lesson.Candidate, record *memories.Record) bool {
	return slices.ContainsFunc(record.Evidence, func(e schema.Evidence) bool {
		if keyOf(e) != keyOf(candidate.Evidence) {
			return false
		}
		then, now := prose.Terms(cmp.Or(e.Quote, record.Content)), prose.Terms(candidate.Evidence.Quote)
		return float64(prose.Shared(then, now)) >= samePassage*float64(min(len(then), len(now)))
	})
}
