package classifier

import (
	"context"
	"slices"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/services/classifier/internal/extract"
	"github.com/cairn/cairn/services/classifier/internal/sighting"
	"github.com/cairn/cairn/services/classifier/internal/toolsteps"
	"github.com/cairn/cairn/services/classifier/internal/turnlog"
)

// learnFromRecurrence stores a turn's sightings and failures, and adds a candidate for each that other sessions bear out.
// The caller has locked the project, so two replicas cannot each take one for the first of its kind.
func (s *Service) learnFromRecurrence(ctx context.Context, tx *bus.Tx, t *turn) error {
	candidates := slices.Clone(t.learnt.Candidates)
	for _, next := range t.sightings {
		borneOut, err := s.weighSighting(ctx, tx, t, next)
		if err != nil {
			return err
		}
		if len(borneOut) == 0 && t.skipped != extract.Echo {
			t.skipped = extract.Sighted
		}
		candidates = append(candidates, borneOut...)
	}
	for _, attempt := range t.attempts {
		recurring, err := s.weighFailure(ctx, tx, t, attempt)
		if err != nil {
			return err
		}
		candidates = append(candidates, recurring...)
	}
	// An objection that has become a rule is compared with what is stored as that rule.
	if slices.ContainsFunc(candidates, func(c lesson.Candidate) bool { return c.ComparesMeaning && !c.Memory.Tentative }) {
		candidates = slices.DeleteFunc(candidates, func(c lesson.Candidate) bool { return c.OnlyIfItBears })
	}
	t.learnt.Candidates = candidates
	return nil
}

func (s *Service) weighSighting(ctx context.Context, tx *bus.Tx, t *turn, next sighting.Sighting) ([]lesson.Candidate, error) {
	model := s.env.Model.Model()
	nearest, err := turnlog.NearestSightings(ctx, tx, t.Origin.Project, next, model)
	if err != nil {
		return nil, err
	}
	outcome := sighting.Weigh(next, nearest)
	if outcome.Repeated {
		return nil, nil
	}
	return outcome.Candidates, turnlog.AddSighting(ctx, tx, &t.Turn, next, model, outcome)
}

// weighFailure returns a candidate for each session not yet counted, once two have met the failure and any has fixed it.
func (s *Service) weighFailure(ctx context.Context, tx *bus.Tx, t *turn, attempt toolsteps.Attempt) ([]lesson.Candidate, error) {
	key, attempts, err := turnlog.RecordFailure(ctx, tx, &t.Turn, attempt)
	if err != nil {
		return nil, err
	}
	memory, found := toolsteps.Lesson(attempts)
	if !found {
		return nil, nil
	}
	// The lesson names the working command too, which must not call it up.
	triggers := memory.Triggers
	extract.Describe(&memory, nil)
	memory.Triggers = triggers
	if attempt.Remedy == toolsteps.Quote {
		memory.AffectedFiles = nil // Its path is only an example.
	}

	witnesses, err := turnlog.TakeFailures(ctx, tx, t.Origin.Project, key)
	candidates := make([]lesson.Candidate, len(witnesses))
	for i, evidence := range witnesses {
		// A later session may have found a better fix.
		candidates[i] = lesson.Candidate{Memory: s.attribute(memory, t), Evidence: evidence, Key: toolsteps.KeyPrefix + key, Rewrite: true}
	}
	return candidates, err
}
