package extract

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/services/classifier/internal/prose"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

// writeItDown is a person asking for something to be kept: "add that to AGENTS.md", "remember this for next time".
var writeItDown = lazy.Regexp(`(?i)(?:\b(?:and|please|also|can you|could you|let's|maybe) )*(?:` +
	`\b(?:add|put|write|note|record|save|document|mention|capture) ` +
	`(?:(?:that|this|it|a note about (?:that|this|it)|(?:that|this) (?:rule|lesson))(?: down)?(?: as a rule)? )?(?:to|in|into) ` + ruleFile +
	`|\bupdate ` + ruleFile + ` (?:to say )?that\b` +
	`|\bupdate ` + ruleFile + ` (?:with (?:that|this)|accordingly|so (?:that )?(?:you|it|this))[^.!?\n]*` +
	`|\b(?:remember|make a note of) (?:that|this)(?: for (?:next time|later|the future))?(?: please)?(?:[.!]|\s*$)` +
	`)(?: too| please| as well)?[.!?:]*`)

const ruleFile = "(?:the |our |your )?[@`]?(?:(?:AGENTS|CLAUDE|GEMINI)(?:\\.md)?\\b|copilot-instructions\\.md|\\.cursorrules|" +
	"(?:project |agent |cursor )?(?:rules|instructions)(?: file)?\\b|(?:your|team|project) memory\\b)`?"

// markedLessons returns what a person asks to have written down. That is the rest of their prompt, or else the correction
// that they made a turn ago, or else what the agent has just explained.
func markedLessons(r *reading) []Lesson {
	at := writeItDown.Get().FindStringIndex(r.own)
	if at == nil || strings.HasSuffix(strings.ToLower(r.own[:at[0]]), "n't ") || strings.HasSuffix(r.own[:at[0]], "not ") {
		return nil
	}
	words := strings.TrimRight(r.own[:at[0]], " ,;-—")
	if after := strings.TrimPrefix(strings.TrimSpace(r.own[at[1]:]), "that "); after != "" && !saysSomething(words) {
		words = after
	}
	if !saysSomething(words) && (typed.Corrects(r.PreviousPrompt) || r.Previous == "") {
		words = typed.OwnWords(r.PreviousPrompt)
	}
	if p, found := statements(personsSentences(words)); found && saysSomething(words) {
		return []Lesson{r.personsLesson(p)}
	}

	previous := score.Read("", r.Previous)
	passages := bestPassages(previous, r.model.Rate(previous).Sentences, func(i int) bool { return usable(previous[i]) })
	if len(passages) == 0 {
		return nil
	}
	lesson := r.personsLesson(passages[0])
	lesson.Confidence, lesson.Corrects = settledConfidence, false
	return []Lesson{lesson}
}

func saysSomething(words string) bool { return len(prose.Terms(words)) >= fewestTerms }

// statements makes a passage of a person's first sentences that say something. A question counts only beside a statement.
func statements(sentences score.Turn) (passage, bool) {
	says := func(s score.Sentence) bool {
		return (s.Kind == prose.Paragraph || s.Kind == prose.Item) && (len(prose.Terms(tidy(s))) >= 2 || strings.Contains(s.Text, "`"))
	}
	core := slices.IndexFunc(sentences, func(s score.Sentence) bool { return says(s) && !s.Asks() })
	if core < 0 {
		return passage{}, false
	}
	p := passage{turn: sentences, chosen: []int{core}, core: core}
	if core > 0 && says(sentences[core-1]) {
		p.include(core - 1)
	}
	for i := core + 1; i < len(sentences) && says(sentences[i]) && !sentences[i].Asks() && !phrasesIn(sentences[i]).Has(errand); i++ {
		if !p.include(i) {
			break
		}
	}
	return p, len(prose.Terms(p.text())) >= 2
}
