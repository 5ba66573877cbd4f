package main

import (
	x "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (s isa) floatPanel() {
	x.TEXT("floatPanel"+s.name, x.NOSPLIT, "func(c, a, b []float32, rows, depth, cStride, aRow, aStep, bStride int)")
	x.Pragma("noescape")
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
