package extract

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/services/classifier/internal/prose"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

// This file decides what can be read away from its conversation.

var (
	heading = lazy.Regexp(`^(?:What|Why|How) [^.]*(?::| —) `)
	// finding is an entry of a code review, or a place in the code as it stood. Both are about to be put right.
	finding = lazy.Regexp(`(?i)^(?:low|medium|high|critical|minor|major|nit|p\d|(?:bug|finding|issue) #?\d+) ?[:—–-] |\b(?:at|on) lines? \d`)
	// describesFix reports an edit, where "the fix is to…" gives advice.
	describesFix = lazy.Regexp(`(?i)^(?:the|this) (?:fix|change) (?:was|adds|removes|changes|updates|moves|makes)\b`)
)

// bestPassages returns the turn's best passages that stand alone.
func (r *reading) bestPassages(likelihood []float64) []passage {
	passages := bestPassages(r.sentences, likelihood, func(i int) bool { return r.mayKeep(r.sentences[i]) })
	return slices.DeleteFunc(passages, func(p passage) bool { return r.dangles(p) })
}

// mayKeep reports whether a sentence is its speaker's own, and will still be true when the task is over.
func (r *reading) mayKeep(s score.Sentence) bool {
	if !usable(s) || s.Kind == prose.Quote || s.Kind == prose.Row || emptyLeadIn(s) || phrasesIn(s).Has(fleeting) {
		return false
	}
	if s.FromPerson && !strings.HasPrefix(r.Prompt, typed.ApprovedPlan) {
		return strings.Contains(r.own, s.Text) && !phrasesIn(s).Has(passing|report)
	}
	// "What it does not do:" heads a part of the answer, and is no sentence.
	if text := tidy(s); heading.Get().MatchString(text) || finding.Get().MatchString(text) || describesFix.Get().MatchString(text) {
		return false
	}
	shortDiagnosis := r.isShort() && s.Signals.Has(score.Diagnosis)
	if slices.Contains(s.Words, "your") && !shortDiagnosis {
		return false
	}
	// A short answer has only the one sentence in which to give the cause, whoever it speaks of.
	if r.isShort() && s.Signals.Has(score.Cause|score.Diagnosis) {
		return true
	}
	reportsEdit := s.Signals.Has(score.Edit | score.Now)
	return !reportsEdit && !s.Signals.Has(score.Self)
}

// dangles reports whether a passage opens by pointing at something that it neither holds nor can name.
func (r *reading) dangles(p passage) bool {
	first := p.turn[p.chosen[0]]
	if !isDependent(first) || connective.Get().MatchString(first.Text) {
		return false
	}
	// "This happens because…" answers the question, which the lesson then gives as its context.
	answers := first.Signals.Has(score.Cause|score.Diagnosis) && r.isShort() && topic(r.Prompt, subjectBytes) != ""
	return !answers
}

func (r *reading) saidByPerson(p passage) bool {
	// Claude Code's plan comes back as a prompt, and is still the agent's.
	return p.turn[p.core].FromPerson && !strings.HasPrefix(r.Prompt, typed.ApprovedPlan)
}

func isDependent(s score.Sentence) bool {
	found := phrasesIn(s)
	return found.Has(dependent) && !found.Has(anchored)
}

// usable reports whether a sentence may stand in a lesson. Questions, offers, pleasantries and progress may not.
func usable(s score.Sentence) bool {
	const briefWords = 12
	isJSON := strings.HasPrefix(s.Text, `"`) && strings.Contains(s.Text, `": `)
	if s.Kind == prose.Heading || len(s.Words) < 3 || s.Asks() || isJSON {
		return false
	}
	if s.Signals.Has(score.Cause | score.Diagnosis | score.Inability) {
		return true
	}
	if s.Signals.Has(score.Offer) || phrasesIn(s).Has(aside) {
		return false
	}
	return len(s.Words) > briefWords || !s.Signals.Has(score.Status) && !phrasesIn(s).Has(filler)
}

// emptyLeadIn is true of a line such as "Here is the chain:" or "Two things:", which names nothing.
func emptyLeadIn(s score.Sentence) bool {
	names := slices.Contains(s.Words, prose.CodeWord) || slices.Contains(s.Words, prose.PathWord)
	qualifies := s.Signals.Has(score.Condition | score.Negation)
	return s.Introduces() && len(prose.Terms(s.Text)) <= fewestTerms && !names && !qualifies
}
