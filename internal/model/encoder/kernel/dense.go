package kernel

import (
	"encoding/binary"
	"math"
	"unsafe"
)

const (
	// RotationSize divides both sides of a Dense layer.
	RotationSize = 128

	// panelColumns outputs share a panel of weights, which holds four inputs
	// of the first output, four of the second, and so on.
	panelColumns = 16
	// inputLevels bounds a quantised input, and is added to make it unsigned.
	inputLevels = 100
	// pairLimit bounds the sum of two neighbouring weights, less one for
	// rounding: without VNNI, x86 adds their products in 16 bits.
	pairLimit = math.MaxInt16/(2*inputLevels) - 1
	// leastPeak keeps a row of zeros from dividing by zero.
	leastPeak = 1e-20
)

// intKernel computes a tile of a Dense layer. Meanwhile it prefetches from
// weights[ahead], moving aheadStep bytes for every four inputs.
type intKernel func(out []float32, in []uint8, inScales []float32, weights []int8, starts []int32,
	scales, bias []float32, depth, outStride, ahead, aheadStep int)

// Dense is a fully connected layer that multiplies in 8 bits.
//
// A few of BERT's activations are far larger than the rest and would use up the
// range. So inputs and weights are both balanced, then turned by a Hadamard
// transform that spreads each value over its block. The product is unchanged.
type Dense struct {
	set          *Set
	balance      []float32 // a factor for each input
	weights      []int8
	starts       []int32 // what cancels inputLevels in each output
	scales, bias []float32
}

// NewDense quantises weights, which hold one row an output.
func (s *Set) NewDense(weights, bias []float32) *Dense {
	outputs, inputs := len(bias), len(weights)/len(bias)
	d := &Dense{
		set: s, bias: bias, balance: balance(weights, inputs),
		weights: make([]int8, len(weights)), starts: make([]int32, outputs), scales: make([]float32, outputs),
	}
	inverse := make([]float32, inputs)
	for i, factor := range d.balance {
		inverse[i] = 1 / factor
	}
	rotated, narrowed := make([]float32, inputs), make([]uint8, inputs)
	for output := range outputs {
		peak := s.rotate(rotated, weights[output*inputs:][:inputs], inverse)
		step := max(peak/math.MaxInt8, pairPeak(rotated)/pairLimit, leastPeak)
		s.narrow(narrowed, rotated, 1/step, 0)
		d.scales[output] = step / RotationSize
		d.pack(output, narrowed)
	}
	return d
}

// balance moves half of each input's weight, on a logarithmic scale, to the
// input. Every output has a scale of its own, so each counts the same.
func balance(weights []float32, inputs int) []float32 {
	factors := make([]float32, inputs)
	for first := 0; first < len(weights); first += inputs {
		row := weights[first:][:len(factors)]
		var total float32
		for i := 0; i < len(row); i += 4 {
			total += (row[i]*row[i] + row[i+1]*row[i+1]) + (row[i+2]*row[i+2] + row[i+3]*row[i+3])
		}
		share := 1 / max(total, leastPeak)
		for i, weight := range row {
			factors[i] += weight * weight * share
		}
	}
	for i, squares := range factors {
		factors[i] = float32(math.Sqrt(math.Sqrt(float64(squares) + leastPeak)))
	}
	return factors
}

func pairPeak(row []float32) float32 {
	var peak uint32 // magnitudes order as their bits do, and compare quicker
	for i := 1; i < len(row); i += 2 {
		peak = max(peak, math.Float32bits(row[i-1]+row[i])&math.MaxInt32)
	}
	return math.Float32frombits(peak)
}

func (d *Dense) pack(output int, row []uint8) {
	all := unsafe.Slice((*uint8)(unsafe.Pointer(&d.weights[0])), len(d.weights))
	panel := all[output/panelColumns*panelColumns*len(row)+output%panelColumns*4:]
	var sum int32
	for k := 0; k < len(row); k += 4 {
		four := binary.LittleEndian.Uint32(row[k:])
		binary.LittleEndian.PutUint32(panel[k*panelColumns:], four)
		sum += int32(int8(four)) + int32(int8(four>>8)) + int32(int8(four>>16)) + int32(int8(four>>24))
	}
	d.starts[output] = -inputLevels * sum
}

// Scratch holds a Dense layer's quantised input.
type Scratch struct {
	rotated, scales []float32
	bytes           []uint8
}

// NewScratch makes room for rows of inputs.
func NewScratch(rows, inputs int) *Scratch {
	rows = RoundUp(rows, TileRows)
	return &Scratch{rotated: make([]float32, inputs), scales: make([]float32, rows), bytes: make([]uint8, rows*inputs)}
}

// Apply sets each row of out from the same row of in. A row's result does not
// depend on the others. out needs storage for whole tiles of rows.
func (d *Dense) Apply(out, in []float32, rows int, scratch *Scratch) {
	s, inputs, outputs := d.set, len(d.balance), len(d.bias)
	padded := RoundUp(rows, TileRows)
	out, bytes, scales := out[:padded*outputs], scratch.bytes[:padded*inputs], scratch.scales[:padded]
	rotated := scratch.rotated[:inputs]
	for r := range rows {
		peak := max(s.rotate(rotated, in[r*inputs:][:inputs], d.balance), leastPeak)
		s.narrow(bytes[r*inputs:][:inputs], rotated, inputLevels/peak, inputLevels)
		scales[r] = peak / inputLevels
	}
	// The weights outgrow the core's caches, so the tiles that use one block of
	// them share the work of prefetching the next.
	block, aheadStep := s.intWidth*inputs, 4*s.intWidth/(padded/TileRows)+1
	for j := 0; j < outputs; j += s.intWidth {
		ahead := block
		for r := 0; r < rows; {
			tile, height := s.intTile, TileRows
			if rows-r < TileRows-1 {
				tile, height = s.intRow, 1
			}
			tile(out[r*outputs+j:], bytes[r*inputs:], scales[r:], d.weights[j*inputs:], d.starts[j:],
				d.scales[j:], d.bias[j:], inputs, outputs, ahead, aheadStep)
			r += height
			ahead += aheadStep * inputs / 4
		}
	}
}
