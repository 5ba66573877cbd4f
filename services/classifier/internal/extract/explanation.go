package extract

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/prose"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

// Thresholds on the probability that a turn holds a lesson, chosen with each repository of the training set left out in turn.
const (
	// Shortlist is where a turn becomes worth a vector.
	Shortlist = 0.10
	// likely makes a sighting of the best passage, sure a memory, and verySure a memory of the second best too.
	likely   = 0.30
	sure     = 0.55
	verySure = 0.70
)

const (
	// PassageTokens is how much of a passage is embedded to rate it.
	PassageTokens = 128
	// The fitted model learnt from long responses, and one of this size gives it too little to be sure of.
	shortBytes = 600
	// An explanation starts within this range, by the model's certainty.
	lowestConfidence, highestConfidence = 0.5, 0.65
)

// BestPassage returns the text whose vector a rated turn is judged by, or "" if no sentence could be a lesson.
func BestPassage(sentences score.Turn, rating score.Rating) string {
	if passages := bestPassages(sentences, rating.Sentences, func(i int) bool { return usable(sentences[i]) }); len(passages) > 0 {
		return passages[0].text()
	}
	return ""
}

func (e *Extractor) certainty(ctx context.Context, sentences score.Turn, rating score.Rating) (float64, error) {
	byWords := e.model.Certainty(rating, nil)
	if byWords < Shortlist || e.embedder == nil || !e.embedder.Ready() || e.embedder.Model() != e.model.Embedder {
		return byWords, nil
	}
	best := BestPassage(sentences, rating)
	if best == "" {
		return 0, nil
	}
	vectors, err := e.embedder.Embed(ctx, []string{best}, PassageTokens)
	if errors.Is(err, embed.ErrUnavailable) {
		return byWords, nil
	}
	if err != nil {
		return 0, fmt.Errorf("embed a passage: %w", err)
	}
	return e.model.Certainty(rating, vectors[0]), nil
}

func (r *reading) isShort() bool { return len(r.Response) <= shortBytes }

// sureExplanations returns the passages that the fitted model is sure of, and that need nothing from a session.
func sureExplanations(r *reading) []Lesson {
	// Once a session is under way, a response is mostly about how its task stands, however lasting it sounds.
	selfContained := r.Opening == "" && !r.Acted
	var lessons []Lesson
	for i, p := range r.passages {
		isPlain := (p.givesRootCause() || selfContained && r.isShort()) && !p.hasList()
		best := i == 0 && (r.certainty >= sure || isPlain && r.certainty >= likely)
		second := selfContained && r.certainty >= verySure
		if (best || second) && (selfContained || r.statesPlainly(p)) && !r.saidByPerson(p) {
			lessons = append(lessons, r.explanation(p))
		}
	}
	return lessons
}

// statesPlainly reports whether a passage gives the cause of some trouble that the turn met, as a fact and in whole sentences.
func (r *reading) statesPlainly(p passage) bool {
	const limits = score.Inability | score.Need | score.Surprise | score.Restriction | score.Default
	core := p.turn[p.core]
	if p.hasList() || phrasesIn(core).Has(supposed) {
		return false
	}
	// Later in a session, a cause that is one part of a longer account is mostly that of a bug which has since been fixed.
	if r.Opening != "" {
		return r.isShort() && p.givesRootCause()
	}
	metTrouble := r.Failed || slices.ContainsFunc(r.sentences, func(s score.Sentence) bool { return s.FromPerson && s.Signals.Has(score.Fault) })
	saysSo := strings.Contains(strings.ToLower(p.text()), "root cause") || p.givesRootCause() && (metTrouble || r.isShort())
	givesToolsLimit := metTrouble && core.Signals.Has(limits) && phrasesIn(core).Has(technology)
	answersBriefly := r.isShort() && (metTrouble || !r.Acted) && core.Signals.Has(limits|score.Cause|score.Consequence)
	return saysSo || givesToolsLimit || answersBriefly
}

func (p passage) givesRootCause() bool {
	return slices.ContainsFunc(p.sentences(), func(s score.Sentence) bool { return s.Signals.Has(score.Diagnosis) })
}

func (p passage) hasList() bool {
	return slices.ContainsFunc(p.sentences(), func(s score.Sentence) bool { return s.Kind == prose.Item })
}

// likelyExplanations returns the passages that may be lessons.
func likelyExplanations(r *reading) []Lesson {
	var sightings []Lesson
	for i, p := range r.passages {
		if i == 0 && r.certainty >= likely || r.certainty >= sure {
			sightings = append(sightings, r.explanation(p))
		}
	}
	return sightings
}

// plainExplanations returns the best passage of a short response, if it explains something with nothing to tie it to this task.
func plainExplanations(r *reading) []Lesson {
	busy := func(s score.Sentence) bool {
		laidOut := s.Kind != prose.Paragraph && s.Kind != prose.Code
		return !s.FromPerson && (laidOut || s.Signals.Has(score.Hedge|score.Proposal) || s.Signals.Has(score.Offer) && !s.Asks())
	}
	if len(r.passages) == 0 || !r.isShort() || slices.ContainsFunc(r.sentences, busy) {
		return nil
	}
	// In a coding session most short responses are about the work in hand, so the model must be very sure of one.
	if r.Opening != "" && r.Acted && r.certainty < verySure {
		return nil
	}
	p := r.passages[0]
	if !slices.ContainsFunc(p.sentences(), func(s score.Sentence) bool { return explainsPlainly(s, r.Prompt) }) {
		return nil
	}
	return []Lesson{r.explanation(p)}
}

func explainsPlainly(s score.Sentence, prompt string) bool {
	const (
		fewestWords = 9
		ofTheMoment = score.Self | score.Reader | score.Moment | score.Now | score.Hedge | score.Proposal | score.Status | score.Edit
		reasons     = score.Diagnosis | score.Cause | score.Consequence | score.Surprise | score.Need | score.Inability |
			score.Intent | score.Default | score.Rule
		details = score.Behaviour | score.Passive | score.Restriction | score.Universal | score.Outside | score.Fault |
			score.Negation | score.Location | score.Contrast
	)
	if s.FromPerson || len(s.Words) < fewestWords || strings.HasSuffix(s.Text, "!") {
		return false
	}
	if phrasesIn(s).Has(passing|filler) || s.Signals.Has(ofTheMoment) {
		return false
	}
	givesTwoReasons := s.Signals.Count(reasons) >= 2
	explainsInDetail := s.Signals.Has(reasons) && s.Signals.Count(details) >= 2
	// A runtime that sends a sentence with no prompt has chosen it as worth saying.
	volunteered := s.Signals.Has(reasons) && s.Signals.Has(details) && strings.TrimSpace(prompt) == ""
	return givesTwoReasons || explainsInDetail || volunteered
}

// explanation makes a lesson of a passage that the model rated. An agent's is tentative until something confirms it.
func (r *reading) explanation(p passage) Lesson {
	lesson := r.lesson(p, lowestConfidence+(highestConfidence-lowestConfidence)*max(r.certainty-likely, 0)/(1-likely))
	lesson.Tentative = lesson.Basis == schema.BasisClaimed
	return lesson
}
