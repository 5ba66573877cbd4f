package kernel

import "math"

// Portable returns the plain Go kernels, which define what the others compute.
func Portable() *Set {
	return &Set{
		Name:       "portable",
		floatWidth: 2,
		floatPanel: floatPanelPortable,
		addNorm:    addNormPortable,
		gelu:       geluPortable,
		softmax:    softmaxPortable,
	}
}

func floatPanelPortable(c, a, b []float32, rows, depth, cStride, aRow, aStep, bStride int) {
	for i := 0; i < rows; i += 2 {
		var s00, s01, s10, s11 float32
		left, right := i*aRow, 0
		for range depth {
			a0, a1, b0, b1 := a[left], a[left+aRow], b[right], b[right+1]
			s00 += a0 * b0
			s01 += a0 * b1
			s10 += a1 * b0
			s11 += a1 * b1
			left += aStep
			right += bStride
		}
		c[i*cStride], c[i*cStride+1] = s00, s01
		c[(i+1)*cStride], c[(i+1)*cStride+1] = s10, s11
	}
}

func addNormPortable(x, residual, gain, bias []float32, epsilon float32) {
	var sum, squares float32
	for i := range x {
		x[i] += residual[i]
		sum += x[i]
	}
	mean := sum / float32(len(x))
	for _, value := range x {
		squares += (value - mean) * (value - mean)
	}
	scale := float32(1 / math.Sqrt(float64(squares/float32(len(x))+epsilon)))
	for i, value := range x {
		x[i] = (value-mean)*scale*gain[i] + bias[i]
	}
}

func geluPortable(x []float32) {
	for i, value := range x {
		x[i] = value * float32(0.5+0.5*math.Erf(float64(value)/math.Sqrt2))
	}
}

// lowestExponent keeps softmax's weights clear of denormals, which are slow.
const lowestExponent = -40

func softmaxPortable(x []float32, rows, stride int) {
	for j := range SoftmaxColumns {
		highest, sum := x[j], float32(0)
		for i := range rows {
			highest = max(highest, x[i*stride+j])
		}
		for i := range rows {
			weight := float32(math.Exp(float64(max(x[i*stride+j]-highest, lowestExponent))))
			x[i*stride+j] = weight
			sum += weight
		}
		for i := range rows {
			x[i*stride+j] /= sum
		}
	}
}
