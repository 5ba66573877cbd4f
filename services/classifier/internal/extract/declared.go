package extract

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/prose"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

// The fitted model learnt from long responses, and a short one gives it too little to be sure of. These rules cover
// the responses that say outright that they hold a lesson, and the terse ones that are little but an explanation.
const (
	terseBytes         = 500
	declaredConfidence = 0.6
)

// declared returns the lessons that an agent labels as such: "Gotcha: …", "Lesson learned: …".
func declared(turn Turn, sentences score.Turn) []Lesson {
	var lessons []Lesson
	for i := 0; i < len(sentences) && len(lessons) < MaxLessons; i++ {
		s := sentences[i]
		if s.FromPerson || !usable(s) || len(s.Words) < fewestWords {
			continue
		}
		label, _, _ := strings.Cut(s.Text, ":")
		if !phrasesIn(s).Has("declaration") {
			underHeading := s.Opens && len(s.Heading) <= 40 && phrases().Find(prose.Words(s.Heading+":")).Has("declaration")
			if label = s.Heading; !underHeading || s.Kind == prose.Paragraph && sentences[i-1].Kind != prose.Heading {
				continue
			}
		}
		p := around(sentences, i)
		for i+1 < len(sentences) && sentences[i+1].Line == s.Line && usable(sentences[i+1]) && !phrasesIn(sentences[i+1]).Has("declaration") && p.include(i+1) {
			i++
		}
		lesson := p.lesson(turn, declaredConfidence)
		if at := slices.IndexFunc(schema.Types(), func(t schema.Type) bool { return strings.Contains(strings.ToLower(clip.Start(label, 24)), string(t)) }); at >= 0 {
			lesson.Type = schema.Types()[at]
		}
		lessons = append(lessons, lesson)
	}
	return lessons
}

// terse reports whether a short response's best passage explains something, with nothing that ties it to this task.
func terse(turn Turn, p passage) bool {
	busy := func(s score.Sentence) bool {
		return !s.FromPerson && (s.Kind != prose.Paragraph && s.Kind != prose.Code || s.Signals.Has("hedge", "proposal") || s.Signals.Has("offer") && !s.Asks())
	}
	if first := p.turn[p.chosen[0]]; dependent(first) && !first.Signals.Has("cause", "diagnosis", "consequence") {
		return false // "That's better." remarks on the conversation, and explains nothing
	}
	return len(turn.Response) <= terseBytes && !slices.ContainsFunc(p.turn, busy) && slices.ContainsFunc(p.chosen, func(i int) bool {
		s := p.turn[i]
		if s.FromPerson || len(s.Words) < 9 || strings.HasSuffix(s.Text, "!") || phrasesIn(s).Has("passing", "filler") ||
			s.Signals.Has("self", "reader", "moment", "now", "hedge", "proposal", "status", "edit") {
			return false
		}
		reasons := count(s.Signals, "diagnosis", "cause", "consequence", "surprise", "need", "inability", "intent", "default", "rule")
		details := count(s.Signals, "behaviour", "passive", "restriction", "universal", "outside", "fault", "negation", "location", "contrast")
		return reasons >= 1 && reasons+details >= 3 || reasons >= 2 || reasons >= 1 && details >= 1 && strings.TrimSpace(turn.Prompt) == ""
	})
}

func count(found prose.Classes, names ...string) int {
	return len(slices.DeleteFunc(names, func(name string) bool { return !found.Has(name) }))
}
