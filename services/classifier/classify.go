package classifier

import (
	"context"
	"maps"
	"slices"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/extract"
	"github.com/cairn/cairn/services/classifier/internal/toolsteps"
	"github.com/cairn/cairn/services/classifier/internal/turnlog"
)

// classify finds the lessons in a turn's words, leaving out what the agent only repeats, and the failures in its steps.
func (s *Service) classify(ctx context.Context, t *turn) error {
	t.attempts = toolsteps.Attempts(t.Steps)
	own := extract.Turn{
		Prompt: t.shown.StripCopies(t.Prompt), Response: t.shown.StripRepeats(t.Text),
		Files: t.Files, Opening: t.past.Opening, Previous: t.shown.StripRepeats(t.past.Previous),
	}
	result, err := s.extractor.Extract(ctx, own)
	if err != nil {
		return err
	}
	if t.skipped = result.Skipped; own.Prompt != t.Prompt || own.Response != t.Text {
		t.skipped = extract.Echo
	}
	for _, found := range result.Lessons {
		echoes, err := t.shown.Paraphrased(ctx, s.env.Model, found)
		if err != nil {
			return err
		}
		if echoes {
			t.skipped = extract.Echo
			continue
		}
		evidence := schema.Evidence{EventID: t.Origin.ID, Source: t.Origin.Source, SessionID: t.SessionID, RunID: t.RunID, Quote: found.Quote}
		t.learnt.Candidates = append(t.learnt.Candidates, lesson.Candidate{
			Memory: s.attribute(found.Memory, t), Evidence: evidence,
			Corrects: found.Corrects, Reinforces: found.Reinforces, Supersedes: found.Supersedes,
		})
		if found.Basis == schema.BasisClaimed {
			t.Claims = append(t.Claims, found.Content)
		}
	}
	return nil
}

// attribute gives a memory what it inherits from its turn.
func (s *Service) attribute(memory schema.Memory, t *turn) schema.Memory {
	memory.Source, memory.ContributedBy, memory.Facets = schema.SourceAgent, t.AgentID, maps.Clone(t.Facets)
	if s.env.Settings.For(t.Origin.Project).IsolateAgentTypes {
		memory.AgentType = t.AgentType
	}
	return memory
}

// retract withdraws the claims that their agent takes back. The turns are in order of time.
func retract(turns []*turn) {
	for i, t := range turns {
		claims := slices.Clone(t.past.Claims)
		for _, earlier := range turns[:i] {
			if earlier.SharesSession(&t.Turn) {
				claims = append(claims, earlier.Claims...)
			}
		}
		if len(claims) == 0 {
			continue
		}
		retraction, found := extract.FindRetraction(t.Text)
		if !found {
			continue
		}
		if at, aim := retraction.Target(claims); aim != extract.Misses {
			t.learnt.Retractions = append(t.learnt.Retractions, lesson.Retraction{
				SessionID: t.SessionID, Content: claims[at], Reason: retraction.Text, Doubtful: aim == extract.Doubtful,
			})
		}
	}
}

// learnFromFailures records a turn's failed commands, and returns a candidate for each new sighting of one that has
// now been met in two sessions and fixed in any.
func (s *Service) learnFromFailures(ctx context.Context, tx *bus.Tx, t *turn) ([]lesson.Candidate, error) {
	var candidates []lesson.Candidate
	for _, attempt := range t.attempts {
		fixed, sightings, err := turnlog.RecordFailure(ctx, tx, &t.Turn, attempt)
		if err != nil {
			return nil, err
		}
		for _, sighting := range sightings {
			memory := fixed.Memory()
			extract.Describe(&memory, nil)
			// The lesson names the working command too, which must not call it up.
			memory.Triggers = fixed.Memory().Triggers
			candidates = append(candidates, lesson.Candidate{Memory: s.attribute(memory, t), Evidence: sighting, Key: toolsteps.KeyPrefix + attempt.Key})
		}
	}
	return candidates, nil
}
