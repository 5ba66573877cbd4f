// Package extract finds the lessons in one turn of a conversation, and words them to stand alone. It needs no LLM.
//
// What a person says is kept at once. An agent's narration is kept as tentative when the fitted model is sure of it.
// Anything weaker is a sighting, which makes a memory only when another session shows it too.
package extract

import (
	"context"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/prose"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

// MaxLessons bounds the lessons that the words of one turn may yield, and apart from them its sightings.
const MaxLessons = 3

// Turn is a prompt and its response, with what is known of the session before it.
type Turn struct {
	Prompt, Response string
	// Files are those that the turn changed. They complete the names that a lesson gives in short.
	Files []string
	// Acted says that the agent changed files or ran commands, and did not only talk. Failed says that a command failed.
	Acted, Failed bool
	// Opening is the session's first prompt. A first turn has none.
	Opening string
	// PreviousPrompt and Previous are the latest prompt and the latest response before this turn.
	PreviousPrompt, Previous string
	// WithoutNarration leaves out everything that rests on the agent's word alone.
	WithoutNarration bool
}

// Lesson is a memory in the making.
type Lesson struct {
	schema.Memory
	// Rule is the rule that found it.
	Rule Rule
	// Quote is the span of the conversation that the lesson rests on.
	Quote string
	// ContextBytes is how much of the end of Content only says where the lesson came up.
	ContextBytes int
	// Corrects is set when the speaker says that this replaces what held before.
	Corrects bool
}

// Statement is the content without its context.
func (l Lesson) Statement() string { return l.Content[:len(l.Content)-l.ContextBytes] }

// addContext ends the content with a paragraph that helps a reader or a search, and is no part of what the lesson says.
func (l *Lesson) addContext(paragraph string) {
	l.Content += "\n\n" + paragraph
	l.ContextBytes += len("\n\n" + paragraph)
}

// Result is what a turn yields.
type Result struct {
	Lessons []Lesson
	// Sightings would be lessons if another session bore them out.
	Sightings []Lesson
	// Skipped says why there are no lessons.
	Skipped Reason
	// Certainty is the fitted probability that the turn holds a lesson.
	Certainty float64
}

// Rule names one way of finding a lesson. Sightings are stored under it, so the spellings are fixed.
type Rule string

// The rules.
const (
	Decision    Rule = "decision"    // the agent's recap of a ruling, or a proposal that the person commits to
	Marked      Rule = "marked"      // what a person asks to have written down
	Stated      Rule = "stated"      // a rule or a name in a person's own words
	Labelled    Rule = "labelled"    // "Gotcha: …"
	Plain       Rule = "plain"       // a short response that is little but an explanation
	Explanation Rule = "explanation" // a passage that the fitted model picks out
	Correction  Rule = "correction"  // a person putting the agent right
	Reminder    Rule = "reminder"    // a person asking for what the agent left out
)

type rule struct {
	name Rule
	find func(*reading) []Lesson
}

// Extractor finds lessons. It is safe for concurrent use.
type Extractor struct {
	model    *score.Model
	embedder embed.Embedder
	// Each list is tried in order, and a later rule does not repeat what an earlier one found.
	lessonRules, sightingRules []rule
}

// New returns an Extractor. It judges by words alone while the embedder is nil, not ready, or not the one the model was fitted to.
func New(model *score.Model, embedder embed.Embedder) *Extractor {
	return &Extractor{
		model: model, embedder: embedder,
		lessonRules: []rule{
			{Decision, decisions}, {Marked, markedLessons}, {Stated, statedRules},
			{Labelled, labelledLessons}, {Explanation, sureExplanations}, {Plain, plainExplanations},
		},
		sightingRules: []rule{{Correction, corrections}, {Reminder, reminders}, {Explanation, likelyExplanations}},
	}
}

// reading is a turn as the rules see it.
type reading struct {
	Turn
	model *score.Model
	// own is the part of the prompt that the person stands behind, and ownSentences its sentences.
	own          string
	ownSentences score.Turn
	// sentences are those of the prompt and the response that the model rated.
	sentences score.Turn
	passages  []passage
	certainty float64
}

func (e *Extractor) read(ctx context.Context, turn Turn) (r *reading, err error) {
	r = &reading{Turn: turn, model: e.model, own: typed.OwnWords(turn.Prompt), sentences: score.Read(turn.Prompt, turn.Response)}
	r.ownSentences = personsSentences(r.own)
	rating := e.model.Rate(r.sentences)
	r.passages = r.bestPassages(rating.Sentences)
	r.certainty, err = e.certainty(ctx, r.sentences, rating)
	return r, err
}

// Extract returns the lessons and sightings of a turn.
func (e *Extractor) Extract(ctx context.Context, turn Turn) (Result, error) {
	r, err := e.read(ctx, turn)
	if err != nil {
		return Result{}, err
	}
	result := Result{Certainty: r.certainty}
	result.Lessons = r.apply(e.lessonRules, nil)
	result.Sightings = r.apply(e.sightingRules, result.Lessons)
	result.withholdPoison(turn)
	if len(result.Lessons) == 0 {
		result.Skipped = whySkipped(r.sentences)
	}
	return result, nil
}

// apply gathers what the rules find, apart from what is already known.
func (r *reading) apply(rules []rule, known []Lesson) []Lesson {
	var kept []Lesson
	for _, rule := range rules {
		for _, found := range rule.find(r) {
			unwanted := r.WithoutNarration && found.Basis == schema.BasisClaimed
			repeated := slices.ContainsFunc(known, found.repeats) || slices.ContainsFunc(kept, found.repeats)
			if len(kept) < MaxLessons && strings.TrimSpace(found.Title) != "" && !unwanted && !repeated {
				found.Rule = rule.name
				kept = append(kept, found)
			}
		}
	}
	return kept
}

// repeats reports whether an earlier lesson already says most of this one.
func (l Lesson) repeats(earlier Lesson) bool {
	const mostOfIt = 0.6
	// An agent that acknowledges a personal rule must not pass it on to the team.
	if earlier.Scope == schema.ScopePersonal && l.Basis == schema.BasisClaimed {
		return prose.Overlap(earlier.Statement(), l.Statement()) > 0
	}
	contains := l.Basis == earlier.Basis && strings.Contains(l.Content, earlier.Content)
	return contains || prose.Overlap(l.Statement(), earlier.Content) >= mostOfIt
}
