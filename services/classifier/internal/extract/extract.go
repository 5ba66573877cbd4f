// Package extract finds the lessons in one turn of a conversation, and words them to stand alone. It needs no LLM.
package extract

import (
	"context"
	_ "embed" // for the phrases
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/prose"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

// MaxLessons bounds what the words of one turn may yield.
const MaxLessons = 3

// Thresholds on the probability that a turn holds a lesson, chosen by cross-validation.
const (
	// Shortlist is where a turn becomes worth a vector, or an LLM's time.
	Shortlist  = 0.10
	keepOne    = 0.37
	keepSecond = 0.70
)

// PassageTokens is how much of a passage is embedded to rate it.
const PassageTokens = 128

//go:embed phrases.txt
var phrasesText string

var phrases = sync.OnceValue(func() *prose.Lexicon { return prose.ParseLexicon(phrasesText) })

func phrasesIn(s score.Sentence) prose.Classes { return phrases().Find(s.Words) }

// Turn is a prompt and its response, with what is known of the session before it.
type Turn struct {
	Prompt, Response string
	// Files are those that the turn touched. They complete the names that a lesson gives in short.
	Files []string
	// Opening is the first prompt of the session and Previous the response before this prompt. A first turn has neither.
	Opening, Previous string
}

// Lesson is a memory in the making.
type Lesson struct {
	schema.Memory
	// Quote is the span of the conversation that the lesson rests on.
	Quote string
	// Corrects is set when the speaker says that this replaces what held before.
	Corrects bool
	// Reinforces and Supersedes are set only by a language model, to the id of a memory that it found.
	Reinforces, Supersedes string
}

// Result is what a turn yields: lessons, or the reason why there are none.
type Result struct {
	Lessons []Lesson
	Skipped Reason
	// Certainty is the fitted probability that the turn holds a lesson.
	Certainty float64
}

// Extractor finds lessons. It is safe for concurrent use.
type Extractor struct {
	model    *score.Model
	embedder embed.Embedder
}

// New returns an Extractor. It judges by words alone while the embedder is nil, not ready, or not the one the model was fitted to.
func New(model *score.Model, embedder embed.Embedder) *Extractor {
	return &Extractor{model: model, embedder: embedder}
}

// Extract returns the lessons of a turn: what a person settled or stated, what the agent labels, and what the fitted model finds.
func (e *Extractor) Extract(ctx context.Context, turn Turn) (Result, error) {
	sentences := score.Read(turn.Prompt, turn.Response)
	rating := e.model.Rate(sentences)
	passages := bestPassages(sentences, rating.Sentences)
	certainty, err := e.certainty(ctx, rating, passages)
	if err != nil {
		return Result{}, err
	}

	result := Result{Certainty: certainty}
	if decision, ok := e.decision(turn, sentences); ok {
		result.add(decision)
	}
	for _, rule := range statedRules(turn) {
		result.add(rule)
	}
	for _, labelled := range declared(turn, sentences) {
		result.add(labelled)
	}
	for i, found := range passages {
		likely := certainty >= keepSecond || i == 0 && (certainty >= keepOne || terse(turn, found))
		if likely && !found.fleeting() {
			result.add(found.trimmed().lesson(turn, confidence(certainty)))
		}
	}
	result.withholdPoison(turn)
	if len(result.Lessons) == 0 {
		result.Skipped = whySkipped(sentences)
	}
	return result, nil
}

// BestPassage returns the text whose vector a rated turn is judged by, or "" if no sentence could be a lesson.
func BestPassage(sentences score.Turn, rating score.Rating) string {
	if passages := bestPassages(sentences, rating.Sentences); len(passages) > 0 {
		return passages[0].text()
	}
	return ""
}

func (e *Extractor) certainty(ctx context.Context, rating score.Rating, passages []passage) (float64, error) {
	if len(passages) == 0 {
		return 0, nil
	}
	byWords := e.model.Certainty(rating, nil)
	if byWords < Shortlist || e.embedder == nil || !e.embedder.Ready() || e.embedder.Model() != e.model.Embedder {
		return byWords, nil
	}
	vectors, err := e.embedder.Embed(ctx, []string{passages[0].text()}, PassageTokens)
	if errors.Is(err, embed.ErrUnavailable) {
		return byWords, nil
	}
	if err != nil {
		return 0, fmt.Errorf("embed a passage: %w", err)
	}
	return e.model.Certainty(rating, vectors[0]), nil
}

// confidence spreads the certainties that are kept over the range that an extracted lesson starts in.
func confidence(certainty float64) float64 {
	const lowest, highest = 0.5, 0.65
	return lowest + (highest-lowest)*max(certainty-keepOne, 0)/(1-keepOne)
}

// add keeps a lesson unless the turn is full, or an earlier lesson already says most of it.
func (r *Result) add(lesson Lesson) {
	repeats := func(earlier Lesson) bool {
		return prose.Overlap(lesson.Content, earlier.Content) >= 0.6 || lesson.Basis == earlier.Basis && strings.Contains(lesson.Content, earlier.Content)
	}
	if len(r.Lessons) < MaxLessons && strings.TrimSpace(lesson.Title) != "" && !slices.ContainsFunc(r.Lessons, repeats) {
		r.Lessons = append(r.Lessons, lesson)
	}
}
