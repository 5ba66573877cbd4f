package main

import (
	x "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (s isa) floatPanel() {
	s.begin("floatPanel", floatPanelSignature)
	c, a, rows := base("c"), base("a"), integer("rows")
	cStride, aRow, aStep, bStride := stride("cStride"), stride("aRow"), stride("aStep"), stride("bStride")
	row := fourApart(aRow)
	repeat("tile", rows, tileRows, func() {
		sums := s.accumulators(tileRows, 2)
		left, right := clone(a), base("b")
		repeat("step", integer("depth"), 1, func() {
			columns := []reg.VecVirtual{s.load(at(right, 0)), s.load(at(right, s.bytes()))}
			for r := range sums {
				value := s.broadcast(row(left, r))
				for v, sum := range sums[r] {
					x.VFMADD231PS(columns[v], value, sum)
				}
			}
			x.ADDQ(aStep, left)
			x.ADDQ(bStride, right)
		})
		for r := range sums {
			for v, sum := range sums[r] {
				x.VMOVUPS(sum, at(c, v*s.bytes()))
			}
			x.ADDQ(cStride, c)
		}
		x.LEAQ(operand.Mem{Base: a, Index: aRow, Scale: tileRows}, a)
	})
	finish()
}

func (s isa) intTiles() {
	s.intTile("intTile", tileRows)
	s.intTile("intRow", 1)
}

// intTile multiplies rows of bytes by one panel of weights, or with AVX-512 four.
func (s isa) intTile(name string, rows int) {
	s.begin(name, intSignature)
	vectors := s.lanes / 4
	sums := make([][]reg.VecVirtual, rows)
	starts := base("starts")
	for r := range sums {
		for v := range vectors {
			sums[r] = append(sums[r], s.load(at(starts, v*s.bytes())))
		}
	}
	// Fetch the output's lines now, or the stores would stall the next tile.
	out, outStride := base("out"), stride("outStride")
	outRow := fourApart(outStride)
	for r := range rows {
		for offset := 0; offset < vectors*s.bytes(); offset += cacheLine {
			x.PREFETCHT0(outRow(out, r).Offset(offset))
		}
	}
	s.accumulate(sums)

	inScales, scales, bias := base("inScales"), base("scales"), base("bias")
	for r := range sums {
		inScale := s.broadcast(at(inScales, 4*r))
		for v, sum := range sums[r] {
			x.VCVTDQ2PS(sum, sum)
			x.VMULPS(at(scales, v*s.bytes()), sum, sum)
			x.VFMADD213PS(at(bias, v*s.bytes()), inScale, sum)
			x.VMOVUPS(sum, at(out, v*s.bytes()))
		}
		x.ADDQ(outStride, out)
	}
	finish()
}

// accumulate is intTile's inner loop, which takes four inputs a step.
func (s isa) accumulate(sums [][]reg.VecVirtual) {
	in, weights, depth := base("in"), base("weights"), integer("depth")
	ahead, aheadStep := integer("ahead"), integer("aheadStep")
	x.ADDQ(weights, ahead)
	row := fourApart(depth)
	column := func(pointer reg.Register, v int) operand.Mem { return at(pointer, v*s.bytes()) }
	if s.lanes == panelColumns {
		panelBytes := x.GP64()
		x.IMUL3Q(operand.U8(panelColumns), depth, panelBytes)
		column = fourApart(panelBytes)
	}
	var ones reg.VecVirtual
	if !s.vnni {
		ones = s.bits(0x00010001)
	}
	repeat("step", clone(depth), 4, func() {
		x.PREFETCHT1(at(ahead, 0))
		var columns []reg.VecVirtual
		for v := range sums[0] {
			columns = append(columns, s.load(column(weights, v)))
		}
		for r := range sums {
			four := s.broadcast(row(in, r))
			for v, sum := range sums[r] {
				if s.vnni {
					x.VPDPBUSD(columns[v], four, sum)
					continue
				}
				products := s.vector()
				x.VPMADDUBSW(columns[v], four, products)
				x.VPMADDWD(ones, products, products)
				x.VPADDD(products, sum, sum)
			}
		}
		x.ADDQ(operand.U8(4), in)
		x.ADDQ(operand.U8(4*panelColumns), weights)
		x.ADDQ(aheadStep, ahead)
	})
}
