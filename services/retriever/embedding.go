package retriever

import (
	"context"
	"errors"
	"time"

	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/internal/model/vectors"
)

// embedTimeout is how long a query waits for its vector before it is searched by keyword.
const embedTimeout = 5 * time.Second

// builtInBaseline is about what the built-in model, on which scores were tuned, gives to the unrelated texts below.
const builtInBaseline = 0.03

// embedQuery returns text's vector, or the zero Vector when there is no model to be had.
func (s *Service) embedQuery(ctx context.Context, text string) vectors.Vector {
	ctx, cancel := context.WithTimeout(ctx, embedTimeout)
	defer cancel()
	if !s.env.Model.Ready() {
		return vectors.Vector{}
	}
	embedded, err := s.env.Model.Query(ctx, text)
	if err == nil && s.usesOutsideModel() && s.baseline.Load() == nil {
		err = s.measureBaseline(ctx)
	}
	if err != nil {
		if !errors.Is(err, embed.ErrUnavailable) {
			s.env.Logger.Warn("searching by keyword alone", "error", err)
		}
		return vectors.Vector{}
	}
	return vectors.Quantize(embedded, nil)
}

func (s *Service) usesOutsideModel() bool { return s.env.Settings.Embeddings.BaseURL != "" }

// unrelatedCosine returns what is to be taken off the model's cosines, so that unrelated texts come to about 0.
func (s *Service) unrelatedCosine() float32 {
	if measured := s.baseline.Load(); measured != nil {
		return *measured
	}
	return 0
}

// measureBaseline exists because some models put every pair of texts above 0.7, which would leave no room for silence.
func (s *Service) measureBaseline(ctx context.Context) error {
	embedded, err := s.env.Model.Embed(ctx, []string{
		"Rotate the signing key before it expires.",
		"why is the sidebar misaligned on tablets",
		"Invoices are rounded to the nearest cent.",
		"add an index to speed up the orders query",
		"The parser rejects trailing commas.",
		"translate the welcome email into Spanish",
	}, 0)
	if err != nil {
		return err
	}
	var sum, pairs float32
	for i, a := range embedded {
		for _, b := range embedded[:i] {
			sum, pairs = sum+vectors.Quantize(a, nil).Cosine(vectors.Quantize(b, nil)), pairs+1
		}
	}
	baseline := min(max(sum/pairs-builtInBaseline, 0), 0.9)
	s.baseline.Store(&baseline)
	return nil
}
