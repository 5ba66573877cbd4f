package extract

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/prose"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

const (
	// typedBytes is the most of a prompt that is searched for rules.
	typedBytes = 8 << 10
	// A prompt this long is a brief for one task, where "never" and "must" bind that task alone.
	briefBytes   = 1500
	contextBytes = 240
	// A longer sentence that says where something lives does so in passing.
	namingWords = 16
)

// trailingRequest parts a rule from the question that it leads to: "We never deploy on Fridays, so can you wait?"
var trailingRequest = lazy.Regexp(`(?:,| [—–-]) (?:so )?((?:can|could|would) you\b)`)

// statedRules returns the rules, preferences and names that the person lays down in the prompt.
func statedRules(turn Turn) []Lesson {
	sentences := typed(trailingRequest.Get().ReplaceAllString(clip.Start(turn.Prompt, typedBytes), ". $1"))
	brief := len(turn.Prompt) > briefBytes || slices.ContainsFunc(sentences, func(s score.Sentence) bool { return s.Kind == prose.Heading })
	var rules []Lesson
	for i := 0; i < len(sentences) && len(rules) < MaxLessons; i++ {
		kind, ok := ruleKind(sentences[i], brief)
		if !ok {
			continue
		}
		p := passage{turn: sentences, chosen: []int{i}, core: i}
		if !connective.Get().MatchString(sentences[i].Text) { // "And never…" adds to an errand, and does not lean on it
			p = around(sentences, i)
		}
		for i+1 < len(sentences) && explains(sentences[i+1], sentences[i]) && p.include(i+1) {
			i++
		}
		if dependent(sentences[p.chosen[0]]) && !connective.Get().MatchString(sentences[p.chosen[0]].Text) && len(strings.Fields(p.text())) < 15 {
			continue // "That's the rule from now on" points at a rule, and states none
		}
		rule := p.lesson(turn, schema.ConfidenceStated)
		rule.Type, rule.Quote = kind, strings.TrimSuffix(rule.Quote, ".")
		rule.Corrects = rule.Corrects || phrasesIn(sentences[0]).Has("correction")
		rules = append(rules, rule)
	}
	return rules
}

func typed(prompt string) score.Turn {
	return score.Analyse(prose.Split(clip.Start(prompt, typedBytes)), true)
}

// ruleKind says whether a sentence of a prompt is meant to outlast its task, and as what type of memory.
func ruleKind(s score.Sentence, inBrief bool) (schema.Type, bool) {
	if s.Kind != prose.Paragraph && s.Kind != prose.Item || s.Asks() || s.Introduces() || len(s.Words) > 70 || len(s.Words) < 3 {
		return "", false
	}
	found := phrases().Find(prose.Words(tidy(s)))
	found = append(found, phrases().Find(prose.Words(s.LeadIn))...)
	switch {
	case found.Has("passing", "report", "not-an-order"):
		return "", false
	case inBrief:
		return schema.TypeConvention, found.Has("decree") && found.Has("we", "absolute") || found.Has("absolute") && found.Has("we")
	case found.Has("decree", "absolute") || found.Has("scene") && !s.Signals.Has("hedge"):
		return schema.TypeConvention, true
	case found.Has("habit"):
		return schema.TypeConvention, found.Has("standing") || found.Has("we") && found.Has("choice", "correction")
	}
	return schema.TypeCue, found.Has("naming") && len(s.Words) <= namingWords && !dependent(s)
}

// explains reports whether a sentence gives the reason for the rule before it, or goes on with it.
func explains(s, rule score.Sentence) bool {
	if s.Line != rule.Line || !usable(s) || phrasesIn(s).Has("passing", "errand") {
		return false
	}
	return dependent(s) || phrasesIn(s).Has("pronoun") || s.Signals.Has("cause", "consequence") || prose.Shared(prose.Terms(s.Text), prose.Terms(rule.Text)) > 0 ||
		len(s.Words) <= 12 && phrasesIn(s).Has("habit")
}
