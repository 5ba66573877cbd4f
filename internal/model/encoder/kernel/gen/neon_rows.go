package main

import "math"

// polynomial sets result to the count terms from register terms on, lowest
// first, evaluated at v.
func (n *neon) polynomial(result, spare, v, terms, count int) {
	if count%2 == 0 {
		result, spare = spare, result // they change places at every term
	}
	n.move(result, terms+count-1)
	for term := terms + count - 2; term >= terms; term-- {
		n.move(spare, term)
		n.op("fmla", spare, result, v)
		result, spare = spare, result
	}
}

// butterflies does the Hadamard transform's stages that pair whole vectors, on
// V0 onwards. It uses V8.
func (n *neon) butterflies(count int) {
	const spare = 8
	for distance := 1; distance < count; distance *= 2 {
		for v := range count {
			if v&distance == 0 {
				n.op("fsub", spare, v, v+distance)
				n.op("fadd", v, v, v+distance)
				n.move(v+distance, spare)
			}
		}
	}
}

// rotate transforms each 32 values in registers, then joins four such groups.
func (n *neon) rotate() {
	const out, in, scales, remaining, count, place = "R0", "R1", "R2", "R3", "R4", "R5"
	const swapped, factors, oddMinus, highMinus, peak = 8, 16, 24, 25, 26
	const group, groups = 32, rotationSize / 32
	n.begin("rotateNEON", rotateSignature)
	n.base("out", out)
	n.base("in", in)
	n.base("scales", scales)
	n.length("in", remaining)
	n.constant(oddMinus, 1, 1)
	n.constant(peak, -1)
	for _, lane := range [][2]int{{oddMinus, 1}, {oddMinus, 3}, {highMinus, 2}, {highMinus, 3}} {
		n.emit("VMOV V%d.S[0], V%d.S[%d]", peak, lane[0], lane[1])
	}
	n.zero(peak)
	n.repeat("block", remaining, rotationSize, func() {
		n.emit("MOVD %s, %s", out, place)
		n.emit("MOVD $%d, %s", groups, count)
		n.repeat("within", count, 1, func() {
			for v := 0; v < 8; v += 4 {
				n.loadNext(v, 4, in)
				n.loadNext(factors+v, 4, scales)
			}
			for v := range 8 {
				n.op("fmul", v, v, factors+v)
				n.emit("VREV64 V%d.S4, V%d.S4", v, swapped)
				n.op("fmla", swapped, v, oddMinus)
				n.emit("VEXT $8, V%[1]d.B16, V%[1]d.B16, V%d.B16", swapped, v)
				n.op("fmla", v, swapped, highMinus)
			}
			n.butterflies(8)
			n.storeNext(0, 4, place)
			n.storeNext(4, 4, place)
		})
		n.emit("MOVD $%d, %s", group, count)
		n.repeat("across", count, 4, func() {
			for v := range groups {
				n.emit("FMOVQ %d(%s), F%d", 4*group*v, out, v)
			}
			n.butterflies(groups)
			for v := range groups {
				n.emit("FMOVQ F%d, %d(%s)", v, 4*group*v, out)
				n.op("fabs", v, v)
				n.op("fmax", peak, peak, v)
			}
			n.emit("ADD $16, %s", out)
		})
		n.emit("MOVD %s, %s", place, out)
	})
	n.reduce("fmaxp", peak)
	n.emit("FMOVS F%d, peak+%d(FP)", peak, n.offsets["peak"])
	n.emit("RET")
}

func (n *neon) narrow() {
	const out, in, count, factor, offset = "R0", "R1", "R2", 4, 5
	n.begin("narrowNEON", narrowSignature)
	n.base("out", out)
	n.base("in", in)
	n.parameter(factor, "factor")
	n.integer("offset", count)
	n.emit("VDUP %s, V%d.B16", count, offset)
	n.length("in", count)
	n.repeat("step", count, 16, func() {
		n.loadNext(0, 4, in)
		for v := range 4 {
			n.op("fmul", v, v, factor)
			n.op("fcvtns", v, v)
		}
		n.emit("VUZP1 V1.H8, V0.H8, V0.H8")
		n.emit("VUZP1 V3.H8, V2.H8, V2.H8")
		n.emit("VUZP1 V2.B16, V0.B16, V0.B16")
		n.emit("VADD V%d.B16, V0.B16, V0.B16", offset)
		n.storeNext(0, 1, out)
	})
	n.emit("RET")
}

func (n *neon) addNorm() {
	const row, remaining, first, second = "R0", "R1", "R2", "R3"
	const v, other, result, mean, scale, count = 0, 1, 2, 3, 4, 5
	n.begin("addNormNEON", addNormSignature)
	n.length("x", remaining)
	n.emit("VDUP %s, V%d.S4", remaining, count)
	n.op("scvtf", count, count)
	pass := func(label string, body func()) {
		n.base("x", row)
		n.length("x", remaining)
		n.repeat(label, remaining, 4, body)
	}
	average := func(sum int) {
		n.reduce("faddp", sum)
		n.op("fdiv", sum, sum, count)
	}

	n.zero(mean)
	n.base("residual", first)
	pass("add", func() {
		n.load(v, 1, row)
		n.loadNext(other, 1, first)
		n.op("fadd", v, v, other)
		n.op("fadd", mean, mean, v)
		n.storeNext(v, 1, row)
	})
	average(mean)

	n.zero(scale)
	pass("spread", func() {
		n.loadNext(v, 1, row)
		n.op("fsub", v, v, mean)
		n.op("fmla", scale, v, v)
	})
	average(scale)
	n.parameter(other, "epsilon")
	n.op("fadd", scale, scale, other)
	n.op("fsqrt", scale, scale)
	n.constant(other, 1)
	n.op("fdiv", scale, other, scale)

	n.base("gain", first)
	n.base("bias", second)
	pass("normalise", func() {
		n.load(v, 1, row)
		n.loadNext(other, 1, first)
		n.loadNext(result, 1, second)
		n.op("fsub", v, v, mean)
		n.op("fmul", v, v, scale)
		n.op("fmla", result, v, other)
		n.storeNext(result, 1, row)
	})
	n.emit("RET")
}

func (n *neon) gelu() {
	const row, count = "R0", "R1"
	const v, clamped, square, fit, result, low, high, half, terms = 0, 1, 2, 3, 4, 5, 6, 7, 16
	n.begin("geluNEON", geluSignature)
	n.base("x", row)
	n.length("x", count)
	n.constant(low, -geluLimit, geluLimit, 0.5)
	n.constant(terms, geluTerms...)
	n.repeat("step", count, 4, func() {
		n.load(v, 1, row)
		n.op("fmax", v, v, low)
		n.op("fmin", clamped, v, high)
		n.op("fmul", square, clamped, clamped)
		n.polynomial(fit, result, square, terms, len(geluTerms))
		n.move(result, half)
		n.op("fmla", result, fit, clamped)
		n.op("fmul", result, result, v)
		n.storeNext(result, 1, row)
	})
	n.emit("RET")
}

func (n *neon) softmax() {
	const row, count, step = "R0", "R1", "R2"
	const v, exponent, spare, weight, sum, highest, lowest, log2e, one, terms = 0, 1, 2, 3, 4, 5, 6, 7, 8, 16
	n.begin("softmaxNEON", softmaxSignature)
	n.stride("stride", step)
	n.constant(sum, 0, -math.MaxFloat32, lowestExponent, math.Log2E, 1)
	n.constant(terms, exp2Terms...)
	pass := func(label string, body func()) {
		n.base("x", row)
		n.integer("rows", count)
		n.repeat(label, count, 1, func() {
			n.load(v, 1, row)
			body()
			n.emit("ADD %s, %s", step, row)
		})
	}
	pass("highest", func() { n.op("fmax", highest, highest, v) })
	pass("exponentiate", func() {
		n.op("fsub", v, v, highest)
		n.op("fmax", v, v, lowest)
		n.op("fmul", v, v, log2e)
		n.op("fcvtns", exponent, v)
		n.op("scvtf", spare, exponent)
		n.op("fsub", v, v, spare)
		n.polynomial(weight, spare, v, terms, len(exp2Terms))
		n.emit("VSHL $23, V%[1]d.S4, V%[1]d.S4", exponent)
		n.emit("VADD V%d.S4, V%[2]d.S4, V%[2]d.S4", exponent, weight)
		n.op("fadd", sum, sum, weight)
		n.store(weight, 1, row)
	})
	n.op("fdiv", sum, one, sum)
	pass("normalise", func() {
		n.op("fmul", v, v, sum)
		n.store(v, 1, row)
	})
	n.emit("RET")
}
