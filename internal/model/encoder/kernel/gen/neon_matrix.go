package main

import "fmt"

// Both kernels keep a tile of four vectors a row in V0 to V15, and the
// right-hand side's row in V16 to V19.
const neonColumns = 16

// rowPointers sets R10 and the registers after it to rows that are step apart.
func (n *neon) rowPointers(rows int, first, step string) {
	n.emit("MOVD %s, R10", first)
	for r := 1; r < rows; r++ {
		n.emit("ADD %s, R%d, R%d", step, 9+r, 10+r)
	}
}

func (n *neon) floatPanel() {
	const c, a, b, rows, depth, cStride, aRow, aStep, bStride = "R0", "R1", "R2", "R3", "R4", "R5", "R6", "R7", "R8"
	const left = 20
	n.begin("floatPanelNEON", floatPanelSignature)
	n.base("c", c)
	n.base("a", a)
	n.integer("rows", rows)
	n.stride("cStride", cStride)
	n.stride("aRow", aRow)
	n.stride("aStep", aStep)
	n.stride("bStride", bStride)
	n.repeat("tile", rows, tileRows, func() {
		for sum := range 4 * tileRows {
			n.zero(sum)
		}
		n.base("b", b)
		n.integer("depth", depth)
		n.rowPointers(tileRows, a, aRow)
		n.repeat("step", depth, 1, func() {
			n.load(neonColumns, 4, b)
			n.emit("ADD %s, %s", bStride, b)
			for r := range tileRows {
				n.emit("VLD1R (R%d), [V%d.S4]", 10+r, left+r)
				n.emit("ADD %s, R%d", aStep, 10+r)
				for v := range 4 {
					n.op("fmla", 4*r+v, neonColumns+v, left+r)
				}
			}
		})
		for r := range tileRows {
			n.store(4*r, 4, c)
			n.emit("ADD %s, %s", cStride, c)
		}
		n.emit("ADD %s<<2, %s", aRow, a)
	})
	n.emit("RET")
}

// intTile takes sixteen inputs a step. It makes them signed again, so it has no
// use for starts.
func (n *neon) intTile(name string, rows int, dot bool) {
	const in, weights, depth, ahead, aheadStep = "R0", "R1", "R2", "R3", "R4"
	const left, levels = 20, 24
	if dot {
		name += "Dot"
	}
	n.begin(name+"NEON", intSignature)
	n.base("in", in)
	n.base("weights", weights)
	n.integer("depth", depth)
	n.integer("ahead", ahead)
	n.integer("aheadStep", aheadStep)
	n.emit("ADD %s, %s", weights, ahead)
	n.emit("VMOVI $%d, V%d.B16", inputLevels, levels)
	n.rowPointers(rows, in, depth)
	for sum := range 4 * rows {
		n.zero(sum)
	}
	n.repeat("step", depth, 16, func() {
		n.emit("PRFM (%s), PLDL2KEEP", ahead)
		n.emit("ADD %s<<2, %s", aheadStep, ahead)
		for r := range rows {
			n.loadNext(left+r, 1, fmt.Sprint("R", 10+r))
			n.emit("VSUB V%d.B16, V%[2]d.B16, V%[2]d.B16", levels, left+r)
		}
		for group := range 4 {
			n.loadNext(neonColumns, 4, weights)
			for r := range rows {
				n.dotProducts(4*r, left+r, group, dot)
			}
		}
	})
	n.scaleAndStore(rows)
	n.emit("RET")
}

// dotProducts adds to four sums the products of the weights with one group of
// four bytes in inputs. Without SDOT, four instructions do its work.
func (n *neon) dotProducts(sums, inputs, group int, dot bool) {
	const four, low, high = 25, 26, 27
	if !dot {
		n.emit("VDUP V%d.S[%d], V%d.S4", inputs, group, four)
	}
	for v := range 4 {
		if dot {
			n.op(fmt.Sprintf("sdot[%d]", group), sums+v, neonColumns+v, inputs)
			continue
		}
		n.op("smull", low, neonColumns+v, four)
		n.op("smull2", high, neonColumns+v, four)
		n.emit("VADDP V%d.H8, V%[2]d.H8, V%[2]d.H8", high, low)
		n.op("sadalp", sums+v, low)
	}
}

func (n *neon) scaleAndStore(rows int) {
	const out, outStride, pointer = "R0", "R1", "R2"
	const scales, bias, inScale = 16, 20, 24
	n.base("out", out)
	n.stride("outStride", outStride)
	n.base("scales", pointer)
	n.load(scales, 4, pointer)
	n.base("bias", pointer)
	n.load(bias, 4, pointer)
	n.base("inScales", pointer)
	for r := range rows {
		n.emit("VLD1R.P 4(%s), [V%d.S4]", pointer, inScale)
		for v := range 4 {
			sum := 4*r + v
			n.op("scvtf", sum, sum)
			n.op("fmul", sum, sum, scales+v)
			n.op("fmul", sum, sum, inScale)
			n.op("fadd", sum, sum, bias+v)
		}
		n.store(4*r, 4, out)
		n.emit("ADD %s, %s", outStride, out)
	}
}
