package encoder

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"

	"github.com/cairn/cairn/internal/model/encoder/kernel"
	"github.com/cairn/cairn/internal/model/encoder/wordpiece"
)

// Options choose how a model computes. The zero value is the fastest way.
type Options struct {
	// Float32 keeps the weights unquantised, as a reference for the int8 path.
	Float32 bool
	// Kernels defaults to kernel.Best().
	Kernels *kernel.Set
}

// shape is the part of config.json that the encoder needs.
type shape struct {
	Hidden     int     `json:"hidden_size"`
	Inner      int     `json:"intermediate_size"`
	Heads      int     `json:"num_attention_heads"`
	Layers     int     `json:"num_hidden_layers"`
	Positions  int     `json:"max_position_embeddings"`
	Vocabulary int     `json:"vocab_size"`
	TokenTypes int     `json:"type_vocab_size"`
	Epsilon    float32 `json:"layer_norm_eps"`
}

func readShape(path string) (shape, error) {
	var s shape
	data, err := os.ReadFile(path)
	if err != nil {
		return s, err
	}
	if err := json.Unmarshal(data, &s); err != nil {
		return s, fmt.Errorf("read %s: %w", path, err)
	}
	if min(s.Hidden, s.Inner, s.Heads, s.Layers) < 1 || s.Positions < MaxTokens ||
		s.Hidden%(s.Heads*kernel.FloatColumns) != 0 || s.Hidden%kernel.RotationSize != 0 || s.Inner%kernel.RotationSize != 0 {
		return s, fmt.Errorf("%s describes a model that the kernels do not fit: %+v", path, s)
	}
	return s, nil
}

// Load reads config.json, vocab.txt and model.safetensors from dir.
func Load(dir string, options Options) (*Model, error) {
	if options.Kernels == nil {
		options.Kernels = kernel.Best()
	}
	s, err := readShape(filepath.Join(dir, "config.json"))
	if err != nil {
		return nil, err
	}
	file, err := os.Open(filepath.Join(dir, "model.safetensors"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tensors, err := openTensors(file)
	if err != nil {
		return nil, fmt.Errorf("load %s: %w", file.Name(), err)
	}
	m := &Model{shape: s, kernels: options.Kernels, layers: make([]layer, s.Layers)}
	l := loader{shape: s, Options: options, tensors: tensors}
	errs := make([]error, s.Layers+2)
	var parts sync.WaitGroup
	for i := range m.layers {
		parts.Go(func() { m.layers[i], errs[i] = l.layer(i) })
	}
	parts.Go(func() { m.embeddings, errs[s.Layers] = l.embeddings() })
	m.tokenizer, errs[s.Layers+1] = loadTokenizer(filepath.Join(dir, "vocab.txt"), s.Vocabulary)
	parts.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, fmt.Errorf("load the model in %s: %w", dir, err)
	}
	return m, nil
}

func loadTokenizer(path string, size int) (*wordpiece.Tokenizer, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tokenizer, err := wordpiece.New(file)
	if err == nil && tokenizer.Size() > size {
		return nil, fmt.Errorf("vocab.txt has %d tokens, and the model only %d", tokenizer.Size(), size)
	}
	return tokenizer, err
}

type loader struct {
	shape
	Options
	tensors *tensorFile
}

func (l loader) layer(index int) (layer, error) {
	var out layer
	var errs [8]error
	prefix := fmt.Sprintf("encoder.layer.%d.", index)
	scratch := make([]float32, max(l.Hidden, l.Inner)*l.Hidden)
	out.query, errs[0] = l.linear(scratch, l.Hidden, l.Hidden, prefix+"attention.self.query")
	out.key, errs[1] = l.linear(scratch, l.Hidden, l.Hidden, prefix+"attention.self.key")
	out.value, errs[2] = l.linear(scratch, l.Hidden, l.Hidden, prefix+"attention.self.value")
	out.mix, errs[3] = l.linear(scratch, l.Hidden, l.Hidden, prefix+"attention.output.dense")
	out.mixNorm, errs[4] = l.norm(prefix + "attention.output.LayerNorm")
	out.expand, errs[5] = l.linear(scratch, l.Hidden, l.Inner, prefix+"intermediate.dense")
	out.reduce, errs[6] = l.linear(scratch, l.Inner, l.Hidden, prefix+"output.dense")
	out.reduceNorm, errs[7] = l.norm(prefix + "output.LayerNorm")
	return out, cmp.Or(errs[:]...)
}

func (l loader) linear(scratch []float32, inputs, outputs int, name string) (linear, error) {
	weights, bias := scratch[:outputs*inputs], make([]float32, outputs)
	if err := errors.Join(
		l.tensors.read(weights, 0, name+".weight", outputs, inputs),
		l.tensors.read(bias, 0, name+".bias", outputs),
	); err != nil {
		return nil, err
	}
	if l.Float32 {
		return newFloatLinear(l.Kernels, weights, bias), nil
	}
	return intLinear{l.Kernels.NewDense(weights, bias)}, nil
}

func (l loader) norm(name string) (layerNorm, error) {
	n := layerNorm{gain: make([]float32, l.Hidden), bias: make([]float32, l.Hidden)}
	return n, errors.Join(
		l.tensors.read(n.gain, 0, name+".weight", l.Hidden),
		l.tensors.read(n.bias, 0, name+".bias", l.Hidden),
	)
}

func (l loader) embeddings() (embeddings, error) {
	e := embeddings{positions: make([]float32, MaxTokens*l.Hidden)}
	tokenType := make([]float32, l.Hidden)
	var errs [4]error
	e.norm, errs[0] = l.norm("embeddings.LayerNorm")
	errs[1] = l.tensors.read(e.positions, 0, "embeddings.position_embeddings.weight", l.Positions, l.Hidden)
	errs[2] = l.tensors.read(tokenType, 0, "embeddings.token_type_embeddings.weight", l.TokenTypes, l.Hidden)
	for i := range e.positions {
		e.positions[i] += tokenType[i%l.Hidden]
	}
	e.words, errs[3] = l.words()
	return e, errors.Join(errs[:]...)
}

// words reads the table of word vectors, in fixed point to halve its size.
func (l loader) words() ([]int16, error) {
	words, chunk := make([]int16, l.Vocabulary*l.Hidden), make([]float32, 1<<15)
	for first := 0; first < len(words); first += len(chunk) {
		chunk = chunk[:min(len(chunk), len(words)-first)]
		if err := l.tensors.read(chunk, first, "embeddings.word_embeddings.weight", l.Vocabulary, l.Hidden); err != nil {
			return nil, err
		}
		into := words[first:][:len(chunk)]
		for i, value := range chunk {
			fixed := int32(value * wordUnit)
			if fixed < math.MinInt16 || fixed > math.MaxInt16 {
				return nil, fmt.Errorf("a word vector holds %g, which is out of range", value)
			}
			into[i] = int16(fixed)
		}
	}
	return words, nil
}
