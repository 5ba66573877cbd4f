package extract

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/prose"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

const (
	// An acceptance is short. A longer prompt that opens with "Right" is a new thought.
	acceptanceWords = 20
	labelBytes      = 140
	contextBytes    = 240
	// A recap of fewer terms only acknowledges.
	recapTerms = 5
	// settledConfidence is the top of an extracted lesson's range: a person agreed, but the words are the agent's.
	settledConfidence = 0.65
)

// decisions returns what the person and the agent settled in this turn: the agent's closing statement of a rule,
// or the proposal that the person accepted.
func decisions(r *reading) []Lesson {
	// An agent that rules on a text which the person only passed on has settled nothing with them.
	if len(r.ownSentences) == 0 || 2*len(r.own) < len(strings.TrimSpace(r.Prompt)) {
		return nil
	}
	asks := slices.ContainsFunc(r.ownSentences, score.Sentence.Asks)
	// After work, "Final layout: …" reports it. After a question, "The rule is: …" is the agent's own answer.
	afterRuling := r.Previous != "" && !r.Acted && (!asks || phrasesOf(r.own).Has(restatement))
	settled, found := recap(r.sentences, afterRuling)
	if !found && commits(r.ownSentences) {
		settled, found = r.proposal()
	}
	if !found {
		return nil
	}

	lesson := r.lesson(settled, settledConfidence)
	lesson.Type, lesson.Basis = schema.TypeConvention, schema.BasisStated
	lesson.Content, lesson.ContextBytes = settled.text(), 0
	if opening, rule, ok := strings.Cut(tidy(settled.turn[settled.core]), ": "); ok && phrasesOf(opening).Has(verdict|restatement) {
		lesson.Title = title(rule)
	}
	if typed.Personal(r.own) {
		lesson.Scope = schema.ScopePersonal
	}
	opening := personsSentences(r.Opening)
	lesson.Corrects = settled.phrases().Has(amendment) || len(opening) > 0 && phrasesIn(opening[0]).Has(amendment)
	// A rule says what to do, but the next person to need it will describe the trouble that it settled.
	if trouble := topic(r.Opening, contextBytes); prose.Overlap(trouble, lesson.Content) > 0 {
		lesson.addContext("Context: " + trouble)
	}
	lesson.Category = label.Category(lesson.Content, "")
	return []Lesson{lesson}
}

// recap finds a sentence such as "Settled: …" or "Final retry policy: …". In answer to a ruling, "Got it: …" is one too.
func recap(sentences score.Turn, afterRuling bool) (passage, bool) {
	for i, s := range sentences {
		opening, rest, found := strings.Cut(strings.ReplaceAll(s.Text, "**", ""), ":")
		if s.FromPerson || s.Kind != prose.Paragraph || !found || len(opening) > labelBytes || s.Asks() {
			continue
		}
		restates := afterRuling && opensRestatement(opening) && !slices.ContainsFunc(sentences[i:], score.Sentence.Asks)
		if !restates && !phrasesOf(opening).Has(verdict) || s.Signals.Has(score.Offer|score.Edit) {
			continue
		}
		p := around(sentences, i)
		for next := i + 1; next < len(sentences) && usable(sentences[next]); next++ {
			listed := s.Introduces() && sentences[next].Kind == prose.Item
			if !listed && sentences[next].Line != s.Line || !p.include(next) {
				break
			}
			rest += " " + sentences[next].Text
		}
		reportsWork := slices.ContainsFunc(p.sentences(), func(s score.Sentence) bool { return s.Signals.Has(score.Edit) })
		if !reportsWork && len(prose.Terms(rest)) >= recapTerms {
			return p, true
		}
	}
	return passage{}, false
}

// opensRestatement is true of a label that names a decision within its first few words, and not the work that was done.
func opensRestatement(opening string) bool {
	const firstWords = 4
	words := prose.Words(opening)
	aboutWork := slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"changes", "work", "progress", "status", "commit", prose.NumberWord}, word)
	})
	return phrases().Find(words[:min(len(words), firstWords)]).Has(restatement) && !aboutWork
}

// commits reports whether a prompt does nothing but commit to what the agent said last. A bare "yes" only lets it go on.
func commits(prompt score.Turn) bool {
	var found class
	words := 0
	for _, s := range prompt {
		if s.Asks() || s.Signals.Has(score.Contrast) {
			return false
		}
		found |= phrasesIn(s)
		words += len(s.Words)
	}
	agrees := phrasesIn(prompt[0]).Has(assent|commitment) && found.Has(commitment)
	// "That's the rule going forward" adopts what it points at.
	adopts := isDependent(prompt[0]) && found.Has(decree|restatement)
	return (agrees || adopts) && words <= acceptanceWords && !found.Has(passing)
}

// proposal returns the rule in the agent's previous response. A response that lays down no rule was only a plan of work.
func (r *reading) proposal() (passage, bool) {
	const normBonus = 0.5
	previous := score.Read("", r.Previous)
	if settled, ok := recap(previous, false); ok {
		return settled, true
	}
	likelihood := r.model.Rate(previous).Sentences
	accepted := prose.Terms(r.own)
	for i, s := range previous {
		if phrasesIn(s).Has(norm) {
			likelihood[i] += normBonus
		}
		likelihood[i] *= float64(1 + prose.Shared(accepted, prose.Terms(s.Text)))
	}
	passages := bestPassages(previous, likelihood, func(i int) bool { return usable(previous[i]) })
	if len(passages) == 0 || !passages[0].phrases().Has(norm) {
		return passage{}, false
	}
	return passages[0], true
}
