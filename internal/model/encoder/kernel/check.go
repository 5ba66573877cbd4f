package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// Check compares each of the set's kernels with the portable one, on inputs
// drawn from seed. It takes a few milliseconds.
func (s *Set) Check(seed uint64) error {
	for _, trial := range []struct {
		name      string
		tolerance float64
		run       func(*Set, sample) []float32
	}{
		{"float32 product", 1e-4, tryMultiply},
		{"rotation", 1e-4, tryRotate},
		{"narrowing", 0, tryNarrow},
		{"int8 product", 1e-5, tryIntegers},
		{"layer norm", 1e-4, tryAddNorm},
		{"GELU", 1e-4, tryGELU},
		{"softmax", 2e-5, trySoftmax},
	} {
		got := trial.run(s, sample{rand.New(rand.NewPCG(seed, 0))})
		want := trial.run(Portable(), sample{rand.New(rand.NewPCG(seed, 0))})
		for i := range want {
			miss := math.Abs(float64(got[i] - want[i]))
			if math.IsNaN(miss) || miss > trial.tolerance*max(1, math.Abs(float64(want[i]))) {
				return fmt.Errorf("the %s %s gives %g at %d, and the portable one %g", s.Name, trial.name, got[i], i, want[i])
			}
		}
	}
	return nil
}

type sample struct{ *rand.Rand }

// floats returns count values between -limit and limit.
func (s sample) floats(count int, limit float32) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = (2*s.Float32() - 1) * limit
	}
	return values
}

func tryMultiply(s *Set, random sample) []float32 {
	const rows, columns, stride = 2 * TileRows, 2 * FloatColumns, 2*FloatColumns + 3
	depth := 1 + random.IntN(40)
	a, b, c := random.floats(rows*depth, 1), Rows(random.floats(depth*stride, 1), stride), make([]float32, 2*rows*stride)
	s.Multiply(Rows(c, stride), Rows(a, depth), b, rows, columns, depth)
	s.Multiply(Rows(c[rows*stride:], stride), View{Data: a, Row: 1, Column: rows}, b, rows, columns, depth)
	return c
}

func tryRotate(s *Set, random sample) []float32 {
	count := RotationSize * (2 + random.IntN(2))
	out := make([]float32, count)
	peak := s.rotate(out, random.floats(count, 1), random.floats(count, 2))
	return append(out, peak)
}

func tryNarrow(s *Set, random sample) (values []float32) {
	out := make([]uint8, 2*RotationSize)
	s.narrow(out, random.floats(RotationSize, 2), math.MaxInt8/2.0, 0)
	s.narrow(out[RotationSize:], random.floats(RotationSize, 2), inputLevels/2, inputLevels)
	for _, value := range out {
		values = append(values, float32(value))
	}
	return values
}

// tryIntegers includes the largest products that a Dense layer can make.
func tryIntegers(s *Set, random sample) []float32 {
	const rows, outputs = TileRows + 1, RotationSize
	inputs := RotationSize * (1 + random.IntN(2))
	d := &Dense{weights: make([]int8, outputs*inputs), starts: make([]int32, outputs)}
	row := make([]uint8, inputs)
	for output := range outputs {
		for k := 0; k < inputs; k += 2 {
			first, sign := 36+random.IntN(92), 1-2*random.IntN(2)
			row[k], row[k+1] = uint8(sign*first), uint8(sign*(pairLimit+1-first))
		}
		d.pack(output, row)
	}
	in := make([]uint8, rows*inputs)
	for i := range in {
		in[i] = uint8(min(random.IntN(3*inputLevels), 2*inputLevels))
	}
	inScales, scales, bias := random.floats(rows, 0.01), random.floats(outputs, 0.01), random.floats(outputs, 1)
	out := make([]float32, rows*outputs)
	for j := 0; j < outputs; j += s.intWidth {
		weights := d.weights[j*inputs:]
		s.intRow(out[j:], in, inScales, weights, d.starts[j:], scales[j:], bias[j:], inputs, outputs, 0, 0)
		s.intTile(out[outputs+j:], in[inputs:], inScales[1:], weights, d.starts[j:], scales[j:], bias[j:], inputs, outputs, 0, 0)
	}
	return out
}

func tryAddNorm(s *Set, random sample) []float32 {
	width := FloatColumns * (2 + random.IntN(12))
	x := random.floats(2*width, 5)
	s.AddNorm(x, random.floats(2*width, 1), random.floats(width, 2), random.floats(width, 1), 0.1)
	return x
}

func tryGELU(s *Set, random sample) []float32 {
	x := append(random.floats(8*FloatColumns, 5), random.floats(FloatColumns, 200)...)
	s.GELU(x)
	return x
}

func trySoftmax(s *Set, random sample) []float32 {
	const stride = FloatColumns + 1
	rows := 2 + random.IntN(20)
	x := append(random.floats(rows*stride, 3), random.floats(rows*stride, 200)...)
	s.Softmax(Rows(x, stride), rows, FloatColumns)
	s.Softmax(Rows(x[rows*stride:], stride), rows, FloatColumns)
	return x
}
