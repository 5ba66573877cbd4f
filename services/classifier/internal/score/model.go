package score

import (
	"bytes"
	"compress/gzip"
	_ "embed" // for the weights
	"encoding/gob"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"sync"
)

//go:embed weights.bin
var shippedWeights []byte

// Shipped returns the model that is built into the program.
var Shipped = sync.OnceValues(func() (*Model, error) { return ReadModel(bytes.NewReader(shippedWeights)) })

// Linear is a logistic regression.
type Linear struct {
	Bias    float32
	Weights map[uint32]float32
}

// Logit returns the log-odds for the features.
func (l Linear) Logit(features []Feature) float64 {
	sum := l.Bias
	for _, f := range features {
		sum += l.Weights[f.Index] * f.Value
	}
	return float64(sum)
}

// Model holds three opinions of a turn, and two ways to blend them.
type Model struct {
	Sentence Linear // does this sentence state a lesson?
	Turn     Linear // does this turn hold one?
	Vector   Linear // does this passage's vector look like one?
	// Blend weighs the first two opinions, and BlendWithVector all three.
	Blend, BlendWithVector Linear
	// Embedder names the model whose vectors Vector was fitted to.
	Embedder string
}

// Rating is what the words of a turn say about it.
type Rating struct {
	// Sentences holds, for each sentence, the probability that it states a lesson.
	Sentences []float64
	turn      float64
}

// Rate reads a turn's words.
func (m *Model) Rate(turn Turn) Rating {
	rating := Rating{Sentences: make([]float64, len(turn)), turn: m.Turn.Logit(turn.Features())}
	for i := range turn {
		rating.Sentences[i] = Sigmoid(m.Sentence.Logit(turn.SentenceFeatures(i)))
	}
	return rating
}

// Opinions returns the inputs of a blend. The vector, of the turn's best passage, may be nil.
func (m *Model) Opinions(rating Rating, vector []float32) []Feature {
	best := 1e-3
	for _, p := range rating.Sentences {
		best = max(best, p)
	}
	opinions := []float32{float32(rating.turn), float32(math.Log(best))}
	if vector != nil {
		opinions = append(opinions, float32(m.Vector.Logit(Dense(vector))))
	}
	return Dense(opinions)
}

// Certainty returns the probability that the rated turn holds a lesson. The vector may be nil.
func (m *Model) Certainty(rating Rating, vector []float32) float64 {
	if vector == nil {
		return Sigmoid(m.Blend.Logit(m.Opinions(rating, nil)))
	}
	return Sigmoid(m.BlendWithVector.Logit(m.Opinions(rating, vector)))
}

// Sigmoid turns log-odds into a probability.
func Sigmoid(logit float64) float64 { return 1 / (1 + math.Exp(-logit)) }

// storedModel lists weights in order, so that one fit always writes the same bytes.
type storedModel struct {
	Embedder string
	Parts    []storedLinear
}

type storedLinear struct {
	Bias    float32
	Weights []Feature
}

func (m *Model) parts() []*Linear {
	return []*Linear{&m.Sentence, &m.Turn, &m.Vector, &m.Blend, &m.BlendWithVector}
}

// Write saves the model in the form that ReadModel reads.
func (m *Model) Write(w io.Writer) error {
	stored := storedModel{Embedder: m.Embedder}
	for _, part := range m.parts() {
		linear := storedLinear{Bias: part.Bias}
		for _, index := range slices.Sorted(maps.Keys(part.Weights)) {
			linear.Weights = append(linear.Weights, Feature{index, part.Weights[index]})
		}
		stored.Parts = append(stored.Parts, linear)
	}
	zipped := gzip.NewWriter(w)
	if err := gob.NewEncoder(zipped).Encode(stored); err != nil {
		return fmt.Errorf("write classifier weights: %w", err)
	}
	return zipped.Close()
}

// ReadModel loads a model.
func ReadModel(r io.Reader) (*Model, error) {
	var stored storedModel
	unzipped, err := gzip.NewReader(r)
	if err == nil {
		err = gob.NewDecoder(unzipped).Decode(&stored)
	}
	if err != nil {
		return nil, fmt.Errorf("read classifier weights: %w", err)
	}
	model := &Model{Embedder: stored.Embedder}
	parts := model.parts()
	if len(stored.Parts) != len(parts) {
		return nil, fmt.Errorf("read classifier weights: found %d parts, want %d", len(stored.Parts), len(parts))
	}
	for i, linear := range stored.Parts {
		*parts[i] = Linear{Bias: linear.Bias, Weights: make(map[uint32]float32, len(linear.Weights))}
		for _, weight := range linear.Weights {
			parts[i].Weights[weight.Index] = weight.Value
		}
	}
	return model, nil
}
