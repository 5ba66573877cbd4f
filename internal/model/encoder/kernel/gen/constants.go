package main

const (
	cacheLine = 64
	// inputLevels is what makes a quantised input unsigned.
	inputLevels = 100
	// tileRows is the number of rows that a matrix kernel computes at once.
	tileRows = 4
	// panelColumns is the number of outputs in a panel of int8 weights.
	panelColumns = 16
	// rotationSize is the order of the Hadamard transform.
	rotationSize = 128
	// lowestExponent is the least argument of softmax's exponential.
	lowestExponent = -40
	// geluLimit is where the normal distribution function is taken to be 0 or 1.
	geluLimit = 4.25
)

// geluTerms is a least-squares fit of (Φ(x) - 1/2) / x in x², lowest term first.
// The activation is within 5e-5 of the exact one.
var geluTerms = []float32{
	0.398832525, -0.0662103879, 0.00973019896, -0.00108239637, 8.90411266e-05,
	-5.20213389e-06, 2.0178926e-07, -4.61510134e-09, 4.67802266e-11,
}

// exp2Terms is a least-squares fit of 2^x on [-1/2, 1/2], good to 3e-6.
var exp2Terms = []float32{0.99999919, 0.69312193, 0.24024983, 0.05591737, 0.00956055}

// The kernels' signatures, which package kernel documents.
const (
	floatPanelSignature = "func(c, a, b []float32, rows, depth, cStride, aRow, aStep, bStride int)"
	rotateSignature     = "func(out, in, scales []float32) (peak float32)"
	narrowSignature     = "func(out []uint8, in []float32, factor float32, offset int)"
	addNormSignature    = "func(x, residual, gain, bias []float32, epsilon float32)"
	geluSignature       = "func(x []float32)"
	softmaxSignature    = "func(x []float32, rows, stride int)"
	intSignature        = "func(out []float32, in []uint8, inScales []float32, weights []int8, starts []int32, " +
		"scales, bias []float32, depth, outStride, ahead, aheadStep int)"
)
