package encoder

import "github.com/cairn/cairn/internal/model/encoder/kernel"

// linear is a dense layer.
type linear interface {
	// apply sets each row of out from the same row of in. Both need storage for
	// whole tiles of rows. w lends scratch space.
	apply(out, in []float32, rows int, w *Workspace)
}

type intLinear struct{ *kernel.Dense }

func (l intLinear) apply(out, in []float32, rows int, w *Workspace) {
	l.Apply(out, in, rows, w.quantised)
}

// floatLinear holds its weights in panels of kernel.FloatColumns outputs.
type floatLinear struct {
	kernels      *kernel.Set
	panels, bias []float32
	inputs       int
}

// newFloatLinear packs weights, which hold one row an output.
func newFloatLinear(kernels *kernel.Set, weights, bias []float32) *floatLinear {
	const width = kernel.FloatColumns
	l := &floatLinear{kernels: kernels, panels: make([]float32, len(weights)), bias: bias, inputs: len(weights) / len(bias)}
	for output := range bias {
		panel := l.panels[output/width*width*l.inputs+output%width:]
		for input, weight := range weights[output*l.inputs:][:l.inputs] {
			panel[input*width] = weight
		}
	}
	return l
}

func (l *floatLinear) apply(out, in []float32, rows int, _ *Workspace) {
	const width = kernel.FloatColumns
	outputs := len(l.bias)
	for first := 0; first < outputs; first += width {
		panel := kernel.Rows(l.panels[first*l.inputs:], width)
		l.kernels.Multiply(kernel.Rows(out[first:], outputs), kernel.Rows(in, l.inputs), panel, rows, width, l.inputs)
	}
	for i := range rows {
		row := out[i*outputs:][:outputs]
		for j, bias := range l.bias {
			row[j] += bias
		}
	}
}
