// Package encoder runs a BERT sentence encoder on the processor: plain Go
// around the assembly in package kernel, with no native library.
package encoder

import (
	"math"

	"github.com/cairn/cairn/internal/model/encoder/kernel"
	"github.com/cairn/cairn/internal/model/encoder/wordpiece"
)

const (
	// MaxTokens is the most of a text that is read, counting [CLS] and [SEP].
	MaxTokens = 256
	// blockRows is how many tokens pass through the dense layers together: few
	// enough to stay in the cache, and to pause often.
	blockRows = 64
	// wordUnit is 1 in the fixed point of the word vectors.
	wordUnit = 1 << 14
)

// Model is a loaded encoder. It is safe for concurrent use.
type Model struct {
	shape      shape
	kernels    *kernel.Set
	tokenizer  *wordpiece.Tokenizer
	embeddings embeddings
	layers     []layer
}

type embeddings struct {
	words     []int16
	positions []float32 // with the first token type's vector added
	norm      layerNorm
}

type layer struct {
	query, key, value   linear // apart, as each balances its inputs differently
	mix, expand, reduce linear
	mixNorm, reduceNorm layerNorm
}

type layerNorm struct{ gain, bias []float32 }

// Dimensions returns the length of a vector.
func (m *Model) Dimensions() int { return m.shape.Hidden }

// Kernels names the instruction set in use.
func (m *Model) Kernels() string { return m.kernels.Name }

// Tokens returns the ids that Encode would read from text.
func (m *Model) Tokens(text string) []int32 { return m.tokenizer.Encode(nil, text, MaxTokens) }

// Workspace is the memory for encoding one text at a time.
type Workspace struct {
	model *Model
	ids   []int32

	state, queries, keys, values, attended []float32 // a row a token
	strip, scores                          []float32 // of one head, a column a token
	inner, update                          []float32 // of one block
	quantised                              *kernel.Scratch
}

// NewWorkspace allocates all that Encode needs.
func (m *Model) NewWorkspace() *Workspace {
	hidden := m.shape.Hidden
	return &Workspace{
		model:     m,
		ids:       make([]int32, 0, 2*MaxTokens),
		state:     make([]float32, MaxTokens*hidden),
		queries:   make([]float32, MaxTokens*hidden),
		keys:      make([]float32, MaxTokens*hidden),
		values:    make([]float32, MaxTokens*hidden),
		attended:  make([]float32, MaxTokens*hidden),
		strip:     make([]float32, hidden/m.shape.Heads*kernel.FloatColumns),
		scores:    make([]float32, MaxTokens*kernel.FloatColumns),
		inner:     make([]float32, blockRows*m.shape.Inner),
		update:    make([]float32, blockRows*hidden),
		quantised: kernel.NewScratch(blockRows, max(hidden, m.shape.Inner)),
	}
}

// Encode sets vector to the unit embedding of text's first maxTokens tokens;
// zero, or more than MaxTokens, means MaxTokens. It does not allocate.
//
// pause, unless nil, is called every millisecond or two. It may block to let
// other work go first, and its error ends the encoding.
func (w *Workspace) Encode(vector []float32, text string, maxTokens int, pause func() error) error {
	if maxTokens <= 0 || maxTokens > MaxTokens {
		maxTokens = MaxTokens
	}
	if pause == nil {
		pause = func() error { return nil }
	}
	w.ids = w.model.tokenizer.Encode(w.ids, text, maxTokens)
	w.lookUp()
	for i := range w.model.layers {
		if err := w.transform(&w.model.layers[i], pause); err != nil {
			return err
		}
	}
	w.pool(vector)
	return nil
}

func (w *Workspace) lookUp() {
	m, hidden := w.model, w.model.shape.Hidden
	for i, id := range w.ids {
		row := w.state[i*hidden:][:hidden]
		for j, value := range m.embeddings.words[int(id)*hidden:][:hidden] {
			row[j] = float32(value) * (1.0 / wordUnit)
		}
	}
	w.addNorm(w.state[:len(w.ids)*hidden], m.embeddings.positions, m.embeddings.norm)
}

func (w *Workspace) transform(l *layer, pause func() error) error {
	m, hidden, tokens := w.model, w.model.shape.Hidden, len(w.ids)
	for first := 0; first < tokens; first += blockRows {
		if err := pause(); err != nil {
			return err
		}
		rows, state := min(blockRows, tokens-first), w.state[first*hidden:]
		l.query.apply(w.queries[first*hidden:], state, rows, w)
		l.key.apply(w.keys[first*hidden:], state, rows, w)
		l.value.apply(w.values[first*hidden:], state, rows, w)
	}
	for head := range m.shape.Heads {
		w.attend(head)
	}
	for first := 0; first < tokens; first += blockRows {
		if err := pause(); err != nil {
			return err
		}
		rows := min(blockRows, tokens-first)
		state := w.state[first*hidden:]
		l.mix.apply(w.update, w.attended[first*hidden:], rows, w)
		w.addNorm(state[:rows*hidden], w.update, l.mixNorm)
		l.expand.apply(w.inner, state, rows, w)
		m.kernels.GELU(w.inner[:rows*m.shape.Inner])
		l.reduce.apply(w.update, w.inner, rows, w)
		w.addNorm(state[:rows*hidden], w.update, l.reduceNorm)
	}
	return nil
}

// attend computes one head, for a strip of queries at a time. Scores have a row
// a key and a column a query, so a strip stays in the first-level cache.
func (w *Workspace) attend(head int) {
	const strip = kernel.FloatColumns
	kernels, hidden, tokens := w.model.kernels, w.model.shape.Hidden, len(w.ids)
	width := hidden / w.model.shape.Heads
	scale := float32(1 / math.Sqrt(float64(width)))
	keys := kernel.Rows(w.keys[head*width:], hidden)
	values := kernel.Rows(w.values[head*width:], hidden)
	scores := kernel.Rows(w.scores, strip)
	weights := kernel.View{Data: w.scores, Row: 1, Column: strip}
	for first := 0; first < tokens; first += strip {
		count := min(strip, tokens-first)
		for i := range count {
			for j, value := range w.queries[(first+i)*hidden+head*width:][:width] {
				w.strip[j*strip+i] = value * scale
			}
		}
		kernels.Multiply(scores, keys, kernel.Rows(w.strip, strip), tokens, count, width)
		kernels.Softmax(scores, tokens, count)
		kernels.Multiply(kernel.Rows(w.attended[first*hidden+head*width:], hidden), weights, values, count, width, tokens)
	}
}

func (w *Workspace) addNorm(x, residual []float32, norm layerNorm) {
	w.model.kernels.AddNorm(x, residual, norm.gain, norm.bias, w.model.shape.Epsilon)
}

// pool sets vector to the direction of the tokens' mean.
func (w *Workspace) pool(vector []float32) {
	hidden := w.model.shape.Hidden
	vector = vector[:hidden]
	clear(vector)
	for i := range w.ids {
		for j, value := range w.state[i*hidden:][:hidden] {
			vector[j] += value
		}
	}
	Normalise(vector)
}

// Normalise scales vector to unit length. It reports false for a vector that
// has no direction.
func Normalise(vector []float32) bool {
	var squares float64
	for _, value := range vector {
		squares += float64(value) * float64(value)
	}
	if squares == 0 {
		return false
	}
	scale := 1 / math.Sqrt(squares)
	for i, value := range vector {
		vector[i] = float32(float64(value) * scale)
	}
	return true
}
