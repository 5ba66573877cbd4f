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
	briefBytes = 1500
	// A longer sentence that says where something lives does so in passing.
	namingWords = 16
	ruleWords   = 70
)

var (
	// trailingRequest parts a rule from the question that it leads to: "We never deploy on Fridays, so can you wait?"
	trailingRequest = lazy.Regexp(`(?:,| [—–-]) (?:so )?((?:can|could|would) you\b)`)
	// neverHappened reports: "it is set but never used".
	neverHappened = lazy.Regexp(`(?i)\b(?:and|but) (?:never|always) [a-z]+ed\b`)
	// teamAbstains catches the verb of "we don't squash".
	teamAbstains = lazy.Regexp(`(?i)\bwe (?:usually |generally |normally )?(?:don['’]?t|do not|only|usually|generally|normally) ([a-z]+)`)
)

// stateVerbs follow "we don't" without telling what the team does.
var stateVerbs = []string{"need", "have", "want", "know", "see", "get", "care", "think", "seem", "really", "actually", "even", "currently"}

func personsSentences(words string) score.Turn {
	return score.Analyse(prose.Split(trailingRequest.Get().ReplaceAllString(clip.Start(words, typedBytes), ". $1")), true)
}

// statedRules returns the rules, preferences and names that the person lays down in the prompt.
func statedRules(r *reading) []Lesson {
	sentences := r.ownSentences
	hasHeadings := slices.ContainsFunc(sentences, func(s score.Sentence) bool { return s.Kind == prose.Heading })
	isBrief := len(r.own) > briefBytes || hasHeadings
	var rules []Lesson
	for i := 0; i < len(sentences) && len(rules) < MaxLessons; i++ {
		kind, ok := ruleKind(sentences[i], isBrief)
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
		if onlyPoints(p) {
			continue
		}
		rule := r.personsLesson(p)
		rule.Type = kind
		rules = append(rules, rule)
	}
	return rules
}

// personsLesson makes a lesson of a person's own sentences.
func (r *reading) personsLesson(p passage) Lesson {
	lesson := r.lesson(p, schema.ConfidenceStated)
	lesson.Type, lesson.Basis = schema.TypeConvention, schema.BasisStated
	lesson.Quote = strings.TrimSuffix(lesson.Quote, ".")
	lesson.Corrects = (p.phrases() | phrasesIn(p.turn[0])).Has(amendment | change)
	return lesson
}

// onlyPoints is true of "That's the rule from now on", which points at a rule and states none.
func onlyPoints(p passage) bool {
	const enoughWords = 15
	first := p.turn[p.chosen[0]]
	points := isDependent(first) && !connective.Get().MatchString(first.Text) && !teamAbstains.Get().MatchString(first.Text)
	return points && len(strings.Fields(p.text())) < enoughWords
}

// ruleKind says whether a sentence of a prompt is meant to outlast its task, and as what type of memory.
func ruleKind(s score.Sentence, inBrief bool) (schema.Type, bool) {
	if s.Kind != prose.Paragraph && s.Kind != prose.Item || s.Asks() || s.Introduces() || len(s.Words) > ruleWords || len(s.Words) < 3 {
		return "", false
	}
	found := phrasesOf(tidy(s)) | phrasesOf(s.LeadIn) | phrasesIn(s)&headsUp
	if found.Has(passing|report) || neverHappened.Get().MatchString(s.Text) {
		return "", false
	}
	if inBrief {
		return schema.TypeConvention, found.Count(decree|absolute|we) >= 2
	}
	laysDown := found.Has(decree | absolute | change)
	describesPractice := found.Has(practice) && !s.Signals.Has(score.Hedge)
	ordersForGood := found.Has(order) && found.Has(standing)
	saysWhatWeChose := found.Has(order) && found.Has(we) && found.Has(objection|amendment)
	if laysDown || describesPractice || ordersForGood || saysWhatWeChose || inPassing(s, found) {
		return schema.TypeConvention, true
	}
	return schema.TypeCue, found.Has(naming) && len(s.Words) <= namingWords && !isDependent(s)
}

// inPassing is true of a rule that is mentioned rather than laid down: "FYI, the seed needs Redis", "it's a library, so we don't log".
func inPassing(s score.Sentence, found class) bool {
	const binding = score.Need | score.Restriction | score.Universal | score.Inability | score.Location | score.Negation | score.Default
	if found.Has(headsUp) {
		// "Keep in mind" asks to be remembered by itself, where "by the way" does not.
		return !s.Signals.Has(score.Self) && (s.Signals.Has(binding) || slices.Contains(s.Words, "mind")) && len(s.Words) >= fewestWords
	}
	verb := teamAbstains.Get().FindStringSubmatch(s.Text)
	if verb == nil || slices.Contains(stateVerbs, strings.ToLower(verb[1])) || strings.HasSuffix(verb[1], "ed") {
		return false
	}
	// Alone, "we don't retry" may as well describe a bug. A reason or a place makes it a choice.
	givesReason := s.Signals.Has(score.Cause) || slices.Contains(s.Words[1:], "so")
	return givesReason || found.Has(standing) || slices.Contains(s.Words, "here")
}

// explains reports whether a sentence gives the reason for the rule before it, or goes on with it.
func explains(s, rule score.Sentence) bool {
	const briefWords = 12
	found := phrasesIn(s)
	if s.Line != rule.Line || !usable(s) || found.Has(passing|errand) {
		return false
	}
	refersToIt := isDependent(s) || found.Has(pronoun) || prose.Shared(prose.Terms(s.Text), prose.Terms(rule.Text)) > 0
	addsAnOrder := len(s.Words) <= briefWords && found.Has(order|practice)
	return refersToIt || addsAnOrder || s.Signals.Has(score.Cause|score.Consequence)
}
