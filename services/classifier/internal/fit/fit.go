// Package fit fits the classifier's weights to labelled turns, and measures them on repositories they were not fitted to.
package fit

import (
	"context"
	"errors"
	"fmt"

	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/services/classifier/internal/extract"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

// How weakly each regression is penalised, chosen by cross-validation.
const (
	sentenceFreedom = 0.6
	turnFreedom     = 5
	vectorFreedom   = 2
	blendFreedom    = 1
)

// Models holds the model fitted to every row and, for each repository, one fitted to the others.
type Models struct {
	All     *score.Model
	Without map[string]*score.Model
}

// sample is a row with what the stages of the fit have made of it.
type sample struct {
	Row
	turn      score.Turn
	sentences []example
	rating    score.Rating // by the model that left its repository out
	vector    []float32    // of its best passage, if it is on the shortlist
}

// Fit fits the models. Each later stage learns from what the earlier ones said of repositories they had not seen,
// because that is how they will be used. With a nil embedder, the models judge by words alone.
func Fit(ctx context.Context, rows []Row, embedder embed.Embedder) (Models, error) {
	models := Models{All: &score.Model{}, Without: map[string]*score.Model{}}
	samples := make([]*sample, len(rows))
	for i, row := range rows {
		samples[i] = newSample(row)
		models.Without[row.Repo] = &score.Model{}
	}
	if len(models.Without) < 2 {
		return Models{}, errors.New("fit the classifier: the rows must come from two or more repositories")
	}

	models.each(samples, fitWords)
	for _, s := range samples {
		s.rating = models.Without[s.Repo].Rate(s.turn)
	}
	models.each(samples, func(model *score.Model, seen []*sample) { model.Blend = models.blend(seen, false) })
	if embedder == nil {
		return models, nil
	}

	if err := models.embedShortlist(ctx, samples, embedder); err != nil {
		return Models{}, err
	}
	models.each(samples, func(model *score.Model, seen []*sample) {
		model.Embedder, model.Vector = embedder.Model(), fitVector(seen)
	})
	models.each(samples, func(model *score.Model, seen []*sample) { model.BlendWithVector = models.blend(seen, true) })
	return models, nil
}

func newSample(row Row) *sample {
	s := &sample{Row: row, turn: score.Read(row.Prompt, row.Response)}
	for i, sentence := range s.turn {
		switch features := s.turn.SentenceFeatures(i); {
		case row.quotes(sentence):
			s.sentences = append(s.sentences, example{features, 1, 3})
		case row.Label == Keep:
			// Only the best three lessons are quoted, so the rest of a kept turn is weak evidence against.
			s.sentences = append(s.sentences, example{features, 0, 0.3})
		case row.Label == Skip:
			s.sentences = append(s.sentences, example{features, 0, 1})
		}
	}
	return s
}

// each calls fit for every model, with the samples that it may see.
func (m Models) each(samples []*sample, fit func(model *score.Model, seen []*sample)) {
	fit(m.All, samples)
	for repo, model := range m.Without {
		var seen []*sample
		for _, s := range samples {
			if s.Repo != repo {
				seen = append(seen, s)
			}
		}
		fit(model, seen)
	}
}

func fitWords(model *score.Model, seen []*sample) {
	var sentences, turns []example
	for _, s := range seen {
		sentences = append(sentences, s.sentences...)
		turns = append(turns, example{s.turn.Features(), s.target(), 1})
	}
	model.Sentence = regress(sentences, sentenceFreedom, nil)
	model.Turn = regress(turns, turnFreedom, contrast(turns))
}

func fitVector(seen []*sample) score.Linear {
	var examples []example
	for _, s := range seen {
		if s.vector != nil {
			examples = append(examples, example{score.Dense(s.vector), s.target(), 1})
		}
	}
	return regress(examples, vectorFreedom, nil)
}

func (m Models) blend(seen []*sample, withVector bool) score.Linear {
	var examples []example
	for _, s := range seen {
		if s.Label != Unsure && (s.vector != nil || !withVector) {
			examples = append(examples, example{m.Without[s.Repo].Opinions(s.rating, s.vector), s.target(), 1})
		}
	}
	return regress(examples, blendFreedom, nil)
}

func (m Models) embedShortlist(ctx context.Context, samples []*sample, embedder embed.Embedder) error {
	for _, s := range samples {
		passage := extract.BestPassage(s.turn, s.rating)
		if passage == "" || m.Without[s.Repo].Certainty(s.rating, nil) < extract.Shortlist {
			continue
		}
		vectors, err := embedder.Embed(ctx, []string{passage}, extract.PassageTokens)
		if err != nil {
			return fmt.Errorf("embed a passage of row %s: %w", s.ID, err)
		}
		s.vector = vectors[0]
	}
	return nil
}
