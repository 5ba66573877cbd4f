package main

import (
	"math"
	"slices"

	x "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (s isa) advance(vectors int, pointers ...reg.Register) {
	for _, pointer := range pointers {
		x.ADDQ(operand.U32(vectors*s.bytes()), pointer)
	}
}

// polynomial evaluates terms, lowest first, at v.
func (s isa) polynomial(terms []reg.VecVirtual, v reg.VecVirtual) reg.VecVirtual {
	result := s.vector()
	x.VMOVAPS(terms[len(terms)-1], result)
	for _, term := range slices.Backward(terms[:len(terms)-1]) {
		x.VFMADD213PS(term, v, result)
	}
	return result
}

// butterflies does the Hadamard transform's stages that pair whole vectors.
func (s isa) butterflies(group []reg.VecVirtual) {
	for distance := 1; distance < len(group); distance *= 2 {
		for i := range group {
			if i&distance == 0 {
				difference := s.vector()
				x.VSUBPS(group[i+distance], group[i], difference)
				x.VADDPS(group[i+distance], group[i], group[i])
				group[i+distance] = difference
			}
		}
	}
}

// laneSigns returns, for each stage within a vector, -1 in the lanes that subtract.
func (s isa) laneSigns() (signs []reg.VecVirtual) {
	table := x.GLOBL("signs", x.RODATA|x.NOPTR)
	for stage := 0; 1<<stage < s.lanes; stage++ {
		for lane := range s.lanes {
			x.DATA(stage*s.bytes()+4*lane, operand.F32(1-2*(lane>>stage&1)))
		}
		signs = append(signs, s.load(table.Offset(stage*s.bytes())))
	}
	return signs
}

func (s isa) rotate() {
	const groupSize = 8 // vectors that fit in registers at once
	s.begin("rotate", rotateSignature)
	out, in, scales := base("out"), base("in"), base("scales")
	signs, peak, magnitudeBits := s.laneSigns(), s.zero(), s.bits(math.MaxInt32)
	keep := func(v reg.VecVirtual, index int) {
		x.VMOVUPS(v, at(out, index*s.bytes()))
		x.VANDPS(magnitudeBits, v, v)
		x.VMAXPS(v, peak, peak)
	}
	vectors := rotationSize / s.lanes
	repeat("block", length("in"), rotationSize, func() {
		for first := 0; first < vectors; first += groupSize {
			group := make([]reg.VecVirtual, groupSize)
			for i := range group {
				group[i] = s.load(at(in, (first+i)*s.bytes()))
				x.VMULPS(at(scales, (first+i)*s.bytes()), group[i], group[i])
				for stage, sign := range signs {
					x.VFMADD213PS(s.swapped(group[i], 1<<stage), sign, group[i])
				}
			}
			s.butterflies(group)
			for i, v := range group {
				if vectors == groupSize {
					keep(v, i)
				} else {
					x.VMOVUPS(v, at(out, (first+i)*s.bytes()))
				}
			}
		}
		for i := range vectors - groupSize {
			pair := []reg.VecVirtual{s.load(at(out, i*s.bytes())), s.load(at(out, (i+groupSize)*s.bytes()))}
			s.butterflies(pair)
			keep(pair[0], i)
			keep(pair[1], i+groupSize)
		}
		s.advance(vectors, out, in, scales)
	})
	s.reduce(peak, x.VMAXPS)
	x.VZEROUPPER()
	x.Store(peak.AsX(), x.Return("peak"))
	x.RET()
}

func (s isa) narrow() {
	s.begin("narrow", narrowSignature)
	out, in, factor, offset := base("out"), base("in"), s.parameter("factor"), x.XMM()
	x.VMOVQ(integer("offset"), offset)
	x.VPBROADCASTB(offset, offset)
	repeat("step", length("in"), s.lanes, func() {
		v, bytes := s.vector(), x.XMM()
		x.VMULPS(at(in, 0), factor, v)
		x.VCVTPS2DQ(v, v)
		if s.lanes == 16 {
			x.VPMOVDB(v, bytes)
			x.VPADDB(offset, bytes, bytes)
			x.VMOVDQU(bytes, at(out, 0))
		} else {
			x.VEXTRACTI128(operand.U8(1), v, bytes)
			x.VPACKSSDW(bytes, v.AsX(), bytes)
			x.VPACKSSWB(bytes, bytes, bytes)
			x.VPADDB(offset, bytes, bytes)
			x.VMOVQ(bytes, at(out, 0))
		}
		s.advance(1, in)
		x.ADDQ(operand.U8(s.lanes), out)
	})
	finish()
}

func (s isa) addNorm() {
	s.begin("addNorm", addNormSignature)
	low := x.XMM()
	x.VMOVQ(length("x"), low)
	count := s.broadcast(low)
	x.VCVTDQ2PS(count, count)
	// pass calls body on each vector of x, then moves the other pointers on.
	pass := func(label string, body func(v reg.VecVirtual, place operand.Mem), others ...reg.Register) {
		row := base("x")
		repeat(label, length("x"), s.lanes, func() {
			body(s.load(at(row, 0)), at(row, 0))
			s.advance(1, append(others, row)...)
		})
	}
	average := func(sum reg.VecVirtual) {
		s.reduce(sum, x.VADDPS)
		x.VDIVPS(count, sum, sum)
	}

	mean, residual := s.zero(), base("residual")
	pass("add", func(v reg.VecVirtual, place operand.Mem) {
		x.VADDPS(at(residual, 0), v, v)
		x.VMOVUPS(v, place)
		x.VADDPS(v, mean, mean)
	}, residual)
	average(mean)

	scale := s.zero()
	pass("spread", func(v reg.VecVirtual, _ operand.Mem) {
		x.VSUBPS(mean, v, v)
		x.VFMADD231PS(v, v, scale)
	})
	average(scale)
	x.VADDPS(s.parameter("epsilon"), scale, scale)
	x.VSQRTPS(scale, scale)
	x.VDIVPS(scale, s.constant(1), scale)

	gain, bias := base("gain"), base("bias")
	pass("normalise", func(v reg.VecVirtual, place operand.Mem) {
		x.VSUBPS(mean, v, v)
		x.VMULPS(scale, v, v)
		x.VFMADD213PS(at(bias, 0), s.load(at(gain, 0)), v)
		x.VMOVUPS(v, place)
	}, gain, bias)
	finish()
}

func (s isa) gelu() {
	s.begin("gelu", geluSignature)
	row, terms := base("x"), s.constants(geluTerms)
	low, high, half := s.constant(-geluLimit), s.constant(geluLimit), s.constant(0.5)
	repeat("step", length("x"), s.lanes, func() {
		v, clamped, square := s.vector(), s.vector(), s.vector()
		x.VMAXPS(at(row, 0), low, v)
		x.VMINPS(high, v, clamped)
		x.VMULPS(clamped, clamped, square)
		result := s.polynomial(terms, square)
		x.VFMADD213PS(half, clamped, result)
		x.VMULPS(v, result, result)
		x.VMOVUPS(result, at(row, 0))
		s.advance(1, row)
	})
	finish()
}

func (s isa) softmax() {
	s.begin("softmax", softmaxSignature)
	step := stride("stride")
	pass := func(label string, body func(place operand.Mem)) {
		row := base("x")
		repeat(label, integer("rows"), 1, func() {
			body(at(row, 0))
			x.ADDQ(step, row)
		})
	}
	highest := s.constant(-math.MaxFloat32)
	pass("highest", func(place operand.Mem) { x.VMAXPS(place, highest, highest) })

	sum, terms, lowest, log2e := s.zero(), s.constants(exp2Terms), s.constant(lowestExponent), s.constant(math.Log2E)
	pass("exponentiate", func(place operand.Mem) {
		v, exponent, whole := s.load(place), s.vector(), s.vector()
		x.VSUBPS(highest, v, v)
		x.VMAXPS(lowest, v, v)
		x.VMULPS(log2e, v, v)
		x.VCVTPS2DQ(v, exponent)
		x.VCVTDQ2PS(exponent, whole)
		x.VSUBPS(whole, v, v)
		weight := s.polynomial(terms, v)
		x.VPSLLD(operand.U8(23), exponent, exponent)
		x.VPADDD(exponent, weight, weight)
		x.VMOVUPS(weight, place)
		x.VADDPS(weight, sum, sum)
	})

	x.VDIVPS(sum, s.constant(1), sum)
	pass("normalise", func(place operand.Mem) {
		v := s.vector()
		x.VMULPS(place, sum, v)
		x.VMOVUPS(v, place)
	})
	finish()
}
