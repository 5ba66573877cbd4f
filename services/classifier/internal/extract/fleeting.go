package extract

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/services/classifier/internal/prose"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

const (
	// approvedPlan is how Claude Code opens the prompt in which it hands its own plan back to itself.
	approvedPlan = "Implement the following plan:"
	// A lead-in of more terms than this says something of its own.
	leadInTerms = 3
)

// fleeting reports whether a passage only sounds like a lesson: it is about one machine, guesses at a cause,
// asks something of its reader, or reports an edit that has yet to be tried.
func (p passage) fleeting() bool {
	first, found := p.turn[p.chosen[0]], p.phrases()
	return phrasesIn(p.turn[p.core]).Has("local", "request") || found.Has("guess") ||
		found.Has("forecast") && first.Signals.Has("edit") ||
		emptyLeadIn(first) && first.Signals.Has("now")
}

// trimmed returns the passage without the sentences that only served the conversation.
func (p passage) trimmed() passage {
	opener := p.chosen[0]
	p.chosen = slices.DeleteFunc(slices.Clone(p.chosen), func(i int) bool {
		s := p.turn[i]
		leanedOn := slices.Contains(p.chosen, i+1) && dependent(p.turn[i+1])
		return i != p.core && (i == opener && emptyLeadIn(s) || phrasesIn(s).Has("forecast") && !leanedOn && !s.Introduces())
	})
	return p
}

// emptyLeadIn is true of a line such as "Here is the chain:" or "This is wrong:", which names nothing.
func emptyLeadIn(s score.Sentence) bool {
	return s.Introduces() && (dependent(s) || phrasesIn(s).Has("filler")) && len(prose.Terms(s.Text)) <= leadInTerms &&
		!slices.Contains(s.Words, prose.CodeWord) && !slices.Contains(s.Words, prose.PathWord) &&
		!s.Signals.Has("cause", "condition", "negation") && !connective.Get().MatchString(s.Text)
}

// statedByPerson is false for the agent's words, even when they come back as a prompt.
func statedByPerson(s score.Sentence, turn Turn) bool {
	return s.FromPerson && !strings.HasPrefix(turn.Prompt, approvedPlan)
}
