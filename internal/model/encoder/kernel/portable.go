package kernel

import "math"

const portableLanes = 4

// Portable returns the plain Go kernels, which define what the others compute.
func Portable() *Set {
	return &Set{
		Name:       "portable",
		lanes:      portableLanes,
		floatWidth: 2,
		intWidth:   panelColumns,
		intTile:    intTilePortable,
		intRow:     intRowPortable,
		rotate:     rotatePortable,
		narrow:     narrowPortable,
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
	for j := range portableLanes {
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

func intTilePortable(out []float32, in []uint8, inScales []float32, weights []int8, starts []int32,
	scales, bias []float32, depth, outStride, _, _ int) {
	for r := range TileRows {
		intRowPortable(out[r*outStride:], in[r*depth:], inScales[r:], weights, starts, scales, bias, depth, 0, 0, 0)
	}
}

func intRowPortable(out []float32, in []uint8, inScales []float32, weights []int8, starts []int32,
	scales, bias []float32, depth, _, _, _ int) {
	sums := [panelColumns]int32(starts)
	for k := 0; k < depth; k += 4 {
		a0, a1, a2, a3 := int32(in[k]), int32(in[k+1]), int32(in[k+2]), int32(in[k+3])
		w := (*[4 * panelColumns]int8)(weights[k*panelColumns:])
		for j := range sums {
			sums[j] += a0*int32(w[4*j]) + a1*int32(w[4*j+1]) + a2*int32(w[4*j+2]) + a3*int32(w[4*j+3])
		}
	}
	for j, sum := range sums {
		out[j] = float32(sum)*scales[j]*inScales[0] + bias[j]
	}
}

func rotatePortable(out, in, scales []float32) (peak float32) {
	for i, value := range in {
		out[i] = value * scales[i]
	}
	for distance := 1; distance < RotationSize; distance *= 2 {
		for first := 0; first < len(in); first += 2 * distance {
			for i := first; i < first+distance; i++ {
				out[i], out[i+distance] = out[i]+out[i+distance], out[i]-out[i+distance]
			}
		}
	}
	for _, value := range out[:len(in)] {
		peak = max(peak, value, -value)
	}
	return peak
}

func narrowPortable(out []uint8, in []float32, factor float32, offset int) {
	for i, value := range in {
		out[i] = uint8(int(math.RoundToEven(float64(value*factor))) + offset)
	}
}
