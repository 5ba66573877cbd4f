package main

import (
	"fmt"
	"math"

	x "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// isa is an x86 instruction set. Each kernel is written once, for any width.
type isa struct {
	name  string
	lanes int // float32s in a vector
	vnni  bool
}

func (s isa) kernels() {
	s.floatPanel()
	s.intTiles()
	s.rotate()
	s.narrow()
	s.addNorm()
	s.gelu()
	s.softmax()
}

func (s isa) begin(name, signature string) {
	x.TEXT(name+s.name, x.NOSPLIT, signature)
	x.Pragma("noescape")
}

func (s isa) bytes() int { return 4 * s.lanes }

func (s isa) vector() reg.VecVirtual {
	if s.lanes == 16 {
		return x.ZMM()
	}
	return x.YMM()
}

func (s isa) zero() reg.VecVirtual {
	v := s.vector()
	x.VXORPS(v, v, v)
	return v
}

func (s isa) load(from operand.Mem) reg.VecVirtual {
	v := s.vector()
	x.VMOVUPS(from, v)
	return v
}

func (s isa) broadcast(from operand.Op) reg.VecVirtual {
	v := s.vector()
	x.VBROADCASTSS(from, v)
	return v
}

// constant fills a vector with value.
func (s isa) constant(value float32) reg.VecVirtual { return s.bits(math.Float32bits(value)) }

func (s isa) bits(pattern uint32) reg.VecVirtual {
	scalar, low := x.GP32(), x.XMM()
	x.MOVL(operand.U32(pattern), scalar)
	x.VMOVD(scalar, low)
	return s.broadcast(low)
}

func (s isa) constants(values []float32) (vectors []reg.VecVirtual) {
	for _, value := range values {
		vectors = append(vectors, s.constant(value))
	}
	return vectors
}

// parameter fills a vector with a 32-bit argument.
func (s isa) parameter(name string) reg.VecVirtual {
	argument, err := x.Param(name).Resolve()
	if err != nil {
		panic(fmt.Errorf("argument %s: %w", name, err))
	}
	return s.broadcast(argument.Addr)
}

// swapped returns v with each lane exchanged for the one distance away.
func (s isa) swapped(v reg.VecVirtual, distance int) reg.VecVirtual {
	const neighbours, halves = operand.U8(0xB1), operand.U8(0x4E)
	out := s.vector()
	switch {
	case distance == 1:
		x.VPERMILPS(neighbours, v, out)
	case distance == 2:
		x.VPERMILPS(halves, v, out)
	case s.lanes == 8:
		x.VPERM2F128(operand.U8(1), v, v, out)
	case distance == 4:
		x.VSHUFF32X4(neighbours, v, v, out)
	default:
		x.VSHUFF32X4(halves, v, v, out)
	}
	return out
}

// reduce combines all of v's lanes, and leaves the result in each.
func (s isa) reduce(v reg.VecVirtual, combine func(...operand.Op)) {
	for distance := 1; distance < s.lanes; distance *= 2 {
		combine(s.swapped(v, distance), v, v)
	}
}

// accumulators returns a zeroed tile of registers.
func (s isa) accumulators(rows, vectors int) [][]reg.VecVirtual {
	tile := make([][]reg.VecVirtual, rows)
	for r := range tile {
		for range vectors {
			tile[r] = append(tile[r], s.zero())
		}
	}
	return tile
}

func base(slice string) reg.Register   { return x.Load(x.Param(slice).Base(), x.GP64()) }
func length(slice string) reg.Register { return x.Load(x.Param(slice).Len(), x.GP64()) }
func integer(name string) reg.Register { return x.Load(x.Param(name), x.GP64()) }

// stride loads a count of float32s as a count of bytes.
func stride(name string) reg.Register {
	r := integer(name)
	x.SHLQ(operand.U8(2), r)
	return r
}

func clone(from reg.Register) reg.Register {
	r := x.GP64()
	x.MOVQ(from, r)
	return r
}

func at(pointer reg.Register, offset int) operand.Mem {
	return operand.Mem{Base: pointer, Disp: offset}
}

// fourApart returns a function that addresses pointer + i*step, for i below 4.
func fourApart(step reg.Register) func(pointer reg.Register, i int) operand.Mem {
	triple := x.GP64()
	x.LEAQ(operand.Mem{Base: step, Index: step, Scale: 2}, triple)
	return func(pointer reg.Register, i int) operand.Mem {
		switch i {
		case 0:
			return at(pointer, 0)
		case 3:
			return operand.Mem{Base: pointer, Index: triple, Scale: 1}
		}
		return operand.Mem{Base: pointer, Index: step, Scale: uint8(i)}
	}
}

// repeat runs body, and again until taking step from count uses it up.
func repeat(label string, count reg.Register, step int, body func()) {
	x.Label(label)
	body()
	x.SUBQ(operand.U32(step), count)
	x.JG(operand.LabelRef(label))
}

func finish() {
	x.VZEROUPPER()
	x.RET()
}
