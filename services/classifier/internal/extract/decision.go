package extract

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/prose"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

const (
	// An acceptance is short. A longer prompt that opens with "Right" is a new thought.
	acceptanceWords = 20
	labelBytes      = 140
	// settledConfidence is the top of an extracted lesson's range: a person agreed, but the words are the agent's.
	settledConfidence = 0.65
)

// unchangedPart is how an amendment often opens, and is not its point.
var unchangedPart = lazy.Regexp(`^[^;]*\b(?:stays?|remains?|unchanged)\b[^;]*; `)

// decision returns what the person and the agent settled in this turn: the agent's closing statement of a rule,
// or the proposal that the person accepted.
func (e *Extractor) decision(turn Turn, sentences score.Turn) (Lesson, bool) {
	prompt := typed(turn.Prompt)
	if len(prompt) == 0 {
		return Lesson{}, false
	}
	settled, ok := recap(sentences, turn.Previous != "" && rules(prompt))
	if answer := acceptance(prompt); !ok && answer.Has("commitment", "approval") {
		settled, ok = e.proposal(turn)
		// "Ship it" mostly approves work, and settles a rule only if the agent called it one.
		ok = ok && (answer.Has("commitment") || settled.phrases().Has("ruling"))
	}
	if !ok {
		return Lesson{}, false
	}
	lesson := settled.lesson(turn, settledConfidence)
	lesson.Type, lesson.Basis = schema.TypeConvention, schema.BasisStated
	lesson.Content = settled.text()
	if label, rule, ok := strings.Cut(tidy(settled.turn[settled.core]), ": "); ok && isVerdict(label) {
		lesson.Title = Title(unchangedPart.Get().ReplaceAllString(rule, ""))
	}
	opening := typed(turn.Opening)
	lesson.Corrects = settled.phrases().Has("correction") || len(opening) > 0 && phrasesIn(opening[0]).Has("correction")
	// A rule says what to do, but the next person to need it will describe the trouble that it settled.
	if trouble := relatedTopic(turn.Opening, lesson.Content, contextBytes); trouble != "" {
		lesson.Content += "\n\nContext: " + trouble
	}
	return lesson, true
}

// recap finds a sentence such as "Settled: …" or "Final retry policy: …". After a person's ruling, "Got it: …" is one too.
func recap(sentences score.Turn, afterRuling bool) (passage, bool) {
	for i, s := range sentences {
		label, rest, found := strings.Cut(strings.ReplaceAll(s.Text, "**", ""), ":")
		if s.FromPerson || s.Kind != prose.Paragraph || !found || len(label) > labelBytes || s.Asks() {
			continue
		}
		restates := afterRuling && opensRestatement(label) && !s.Signals.Has("status", "edit") && !slices.ContainsFunc(sentences[i:], score.Sentence.Asks)
		if !restates && !isVerdict(label) {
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
		if !s.Signals.Has("offer", "edit") && !phrases().Find(prose.Words(label)).Has("passing", "standup") && len(prose.Terms(rest)) >= 5 {
			return p, true
		}
	}
	return passage{}, false
}

func isVerdict(label string) bool {
	found := phrases().Find(prose.Words(label))
	return found.Has("verdict") && found.Has("ruling")
}

// opensRestatement is true of labels that mean a decision only in answer to a ruling: "Got it", "Final order", "The rule".
func opensRestatement(label string) bool {
	words := prose.Words(label)
	found := phrases().Find(words)
	return len(words) <= 3 && found.Has("acknowledgement") || len(words) <= 8 && found.Has("verdict", "ruling")
}

// rules reports whether a prompt answers or overrules the agent, and asks nothing back.
func rules(prompt score.Turn) bool {
	return !slices.ContainsFunc(prompt, score.Sentence.Asks) && slices.ContainsFunc(prompt, func(s score.Sentence) bool {
		return phrasesIn(s).Has("assent", "dissent", "norm", "recapping")
	})
}

// acceptance returns the phrases of a prompt that does nothing but agree with what the agent said last, and otherwise none.
func acceptance(prompt score.Turn) prose.Classes {
	var found prose.Classes
	words := 0
	for _, s := range prompt {
		if s.Asks() || s.Signals.Has("contrast") {
			return nil
		}
		found, words = append(found, phrasesIn(s)...), words+len(s.Words)
	}
	if words > acceptanceWords || !phrasesIn(prompt[0]).Has("assent") || found.Has("passing") {
		return nil
	}
	return found
}

// proposal returns the rule in the agent's previous response. A response that lays down no rule was only a plan of work.
func (e *Extractor) proposal(turn Turn) (passage, bool) {
	previous := score.Read("", turn.Previous)
	if settled, ok := recap(previous, false); ok {
		return settled, true
	}
	likelihood := e.model.Rate(previous).Sentences
	accepted := prose.Terms(turn.Prompt)
	for i, s := range previous {
		if phrasesIn(s).Has("norm") {
			likelihood[i] += 0.5
		}
		likelihood[i] *= float64(1 + prose.Shared(accepted, prose.Terms(s.Text)))
	}
	passages := bestPassages(previous, likelihood)
	if len(passages) == 0 || !passages[0].phrases().Has("norm") {
		return passage{}, false
	}
	return passages[0], true
}
