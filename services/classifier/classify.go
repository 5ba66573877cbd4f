package classifier

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/extract"
	"github.com/cairn/cairn/services/classifier/internal/sighting"
	"github.com/cairn/cairn/services/classifier/internal/toolsteps"
)

// classify reads one turn, and writes nothing. What can be kept at once goes to t.learnt. What needs a second witness
// goes to t.sightings and t.attempts, for learnFromRecurrence.
func (s *Service) classify(ctx context.Context, t *turn) error {
	t.attempts = toolsteps.Attempts(toolsteps.Turn{Earlier: t.past.PreviousSteps, Prompt: t.Prompt, Steps: t.Steps})
	said := s.withoutEchoes(t)
	result, err := s.extractor.Extract(ctx, said)
	if err != nil {
		return err
	}
	t.skipped = cmp.Or(result.Skipped, extract.NotLasting)
	if said.Prompt != t.Prompt || said.Response != t.Text {
		t.skipped = extract.Echo
	}
	for i, found := range slices.Concat(result.Lessons, result.Sightings) {
		echoes, err := t.shown.Paraphrased(ctx, s.env.Model, found)
		switch {
		case err != nil:
		case echoes:
			t.skipped = extract.Echo
		case found.Scope == schema.ScopePersonal && t.UserID == "": // It is nobody's, so it cannot be kept for anyone.
		case i < len(result.Lessons):
			err = s.addLesson(ctx, t, found)
		default:
			err = s.addSighting(ctx, t, found)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// withoutEchoes is the turn for the extractor, less what only repeats the memories that the session was shown.
func (s *Service) withoutEchoes(t *turn) extract.Turn {
	ranCommand := func(step events.Step) bool { return step.Command != "" }
	return extract.Turn{
		Prompt:           t.shown.StripCopies(t.Prompt),
		Response:         t.shown.StripRepeats(t.Text),
		Files:            t.Files,
		Acted:            len(t.Files) > 0 || slices.ContainsFunc(t.Steps, ranCommand),
		Failed:           len(t.attempts) > 0,
		Opening:          t.past.Opening,
		PreviousPrompt:   t.past.PreviousPrompt,
		Previous:         t.shown.StripRepeats(t.past.Previous),
		WithoutNarration: !s.env.Settings.For(t.Origin.Project).LearnFromNarration,
	}
}

func (s *Service) addLesson(ctx context.Context, t *turn, found extract.Lesson) error {
	if found.Basis == schema.BasisClaimed {
		t.Claims = append(t.Claims, found.Content)
	}
	// A command's result is a second witness: the lesson names the very command that got past a failure.
	for _, attempt := range t.attempts {
		if found.Tentative && attempt.Fix != attempt.Command && attempt.Fix != "" && strings.Contains(found.Content, "`"+attempt.Fix+"`") {
			found.Tentative = false
			found.Triggers.Errors = attempt.Signatures
		}
	}
	if found.Tentative && found.Status != schema.StatusWithheld {
		return s.sight(ctx, t, found, true)
	}
	t.learnt.Candidates = append(t.learnt.Candidates, s.candidate(t, found))
	return nil
}

func (s *Service) addSighting(ctx context.Context, t *turn, found extract.Lesson) error {
	// One objection makes no rule, but it is enough to put a stored one in doubt.
	if found.Rule == extract.Correction || found.Rule == extract.Explanation && t.shown.DeniedBy(found.Statement()) {
		objection := s.candidate(t, found)
		objection.Objects, objection.OnlyIfItBears = true, true
		t.learnt.Candidates = append(t.learnt.Candidates, objection)
	}
	return s.sight(ctx, t, found, false)
}

// sight embeds a lesson, to be compared with other sessions' when the turn is saved.
func (s *Service) sight(ctx context.Context, t *turn, found extract.Lesson, tentative bool) error {
	next := sighting.Sighting{Rule: found.Rule, Candidate: s.candidate(t, found), Tentative: tentative}
	if tentative {
		next.Rule = extract.Explanation
	}
	if s.env.Model.Ready() {
		embedded, err := s.env.Model.Embed(ctx, []string{found.Statement()}, extract.PassageTokens)
		if err == nil {
			next.Vector, err = vectors.Encode(embedded)
		}
		if err != nil && !errors.Is(err, embed.ErrUnavailable) {
			return err
		}
	}
	t.sightings = append(t.sightings, next)
	return nil
}

func (s *Service) candidate(t *turn, found extract.Lesson) lesson.Candidate {
	return lesson.Candidate{
		Memory: s.attribute(found.Memory, t),
		Evidence: schema.Evidence{
			EventID: t.Origin.ID, Source: t.Origin.Source, SessionID: t.SessionID, RunID: t.RunID, Quote: found.Quote,
			UserID: t.UserID, Branch: t.Branch, Commit: t.Commit,
		},
		Witness:      t.Witness(),
		ContextBytes: found.ContextBytes,
		Corrects:     found.Corrects,
		Objects:      found.Rule == extract.Stated && typed.Corrects(t.Prompt),
	}
}

// attribute gives a memory what it inherits from its turn.
func (s *Service) attribute(memory schema.Memory, t *turn) schema.Memory {
	memory.Source = schema.SourceAgent
	memory.ContributedBy = t.AgentID
	memory.Facets = maps.Clone(t.Facets)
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
