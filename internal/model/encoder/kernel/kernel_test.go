package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestKernelsMatchThePortableOnes(t *testing.T) {
	for _, set := range accelerated() {
		t.Run(set.Name, func(t *testing.T) {
			for seed := range uint64(50) {
				if err := set.Check(seed); err != nil {
					t.Fatalf("seed %d: %v", seed, err)
				}
			}
		})
	}
}

func TestCheckFindsAWrongKernel(t *testing.T) {
	for name, spoil := range map[string]func(*Set){
		"gelu":    func(s *Set) { s.gelu = func([]float32) {} },
		"softmax": func(s *Set) { s.softmax = func(x []float32, _, _ int) { x[0] = float32(math.NaN()) } },
		"intTile": func(s *Set) { s.intTile = s.intRow },
	} {
		set := Portable()
		spoil(set)
		if set.Check(0) == nil {
			t.Errorf("a wrong %s passed", name)
		}
	}
}

// Best passes over a set that fails its check, which would otherwise show only as lost speed.
func TestTheFirstSupportedSetIsNotPassedOver(t *testing.T) {
	if got, want := Best().Name, Supported()[0].Name; got != want {
		t.Errorf("chose %s, not %s", got, want)
	}
}

func TestDenseIsCloseDespiteAnOutlier(t *testing.T) {
	const inputs, outputs = 384, 128
	random := sample{rand.New(rand.NewPCG(1, 0))}
	weights, bias := random.floats(inputs*outputs, 0.1), random.floats(outputs, 1)
	for _, set := range Supported() {
		dense := set.NewDense(weights, bias)
		for rows := 1; rows <= 9; rows++ {
			in, out := random.floats(rows*inputs, 1), make([]float32, RoundUp(rows, TileRows)*outputs)
			in[7] = 20
			dense.Apply(out, in, rows, NewScratch(rows, inputs))
			for i, got := range out[:rows*outputs] {
				want := bias[i%outputs]
				for k := range inputs {
					want += in[i/outputs*inputs+k] * weights[i%outputs*inputs+k]
				}
				if !(math.Abs(float64(got-want)) < 0.07) {
					t.Fatalf("%s, %d rows: output %d is %g, want %g", set.Name, rows, i, got, want)
				}
			}
		}
	}
}

func TestDenseOfZerosIsTheBias(t *testing.T) {
	bias := sample{rand.New(rand.NewPCG(2, 0))}.floats(RotationSize, 1)
	for _, set := range Supported() {
		out := make([]float32, TileRows*RotationSize)
		dense := set.NewDense(make([]float32, RotationSize*RotationSize), bias)
		dense.Apply(out, make([]float32, RotationSize), 1, NewScratch(1, RotationSize))
		if !slices.Equal(out[:RotationSize], bias) {
			t.Errorf("%s gave %v", set.Name, out[:4])
		}
	}
}
