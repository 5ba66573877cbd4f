package classifier

import (
	"context"
	"errors"
	"slices"

	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/extract"
	"github.com/cairn/cairn/services/classifier/internal/llm"
)

// consult lets the language model, if there is one, overrule the built-in result for a shortlisted turn. The built-in
// result stands once the day's budget is spent, and for a turn that tries to command its reader.
func (s *Service) consult(ctx context.Context, t *turn, own extract.Turn, builtIn extract.Result) (extract.Result, error) {
	shortlisted := builtIn.Certainty >= extract.Shortlist || len(builtIn.Lessons) > 0
	poisoned := slices.ContainsFunc(builtIn.Lessons, func(l extract.Lesson) bool { return l.Status == schema.StatusWithheld })
	if s.judge == nil || !shortlisted || poisoned {
		return builtIn, nil
	}
	decision, err := s.judge.Decide(ctx, llm.Turn{
		Project: t.Origin.Project, AgentType: t.AgentType, Prompt: own.Prompt, Response: own.Response, Previous: own.Previous,
	})
	if errors.Is(err, llm.ErrBudgetSpent) {
		return builtIn, nil
	}
	if err != nil {
		return extract.Result{}, err
	}
	t.learnt.Reasoning = decision.Reasoning
	result := extract.Result{Certainty: builtIn.Certainty}
	for _, proposed := range decision.Lessons {
		found := extract.Lesson{
			Memory: proposed.Memory, Quote: proposed.Quote,
			Corrects: proposed.Supersedes != "", Reinforces: proposed.Reinforces, Supersedes: proposed.Supersedes,
		}
		extract.Describe(&found.Memory, own.Files)
		extract.Screen(&found.Memory)
		result.Lessons = append(result.Lessons, found)
	}
	if len(result.Lessons) == 0 {
		result.Skipped = extract.Declined
	}
	return result, nil
}

// turnsPerBatch is one with a language model: a batch that fails is done again whole, and would be paid for twice.
func (s *Service) turnsPerBatch() int {
	if s.judge != nil {
		return 1
	}
	return batchSize
}
