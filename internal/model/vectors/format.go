// Package vectors makes and reads the vector bytes that are stored beside a memory or a turn.
//
// Version 1 is a version byte, a count byte and a little-endian uint16 of dimensions, then for each vector a
// little-endian float32 scale and one int8 a dimension. The first vector stands for the whole text, and any others for
// passages of it.
package vectors

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unsafe"
)

const (
	version     = 1
	headerBytes = 4
	scaleBytes  = 4
)

// Vector is a unit vector in eight bits a dimension: Values[i] × Scale is its i-th component.
type Vector struct {
	Scale  float32
	Values []int8
}

// Quantize returns the direction of v in eight bits a dimension. It writes into buffer when that is large enough.
func Quantize(v []float32, buffer []int8) Vector {
	if cap(buffer) < len(v) {
		buffer = make([]int8, len(v))
	}
	values := buffer[:len(v)]
	var largest float32
	for _, x := range v {
		largest = max(largest, x, -x)
	}
	if !(largest > 0 && largest <= math.MaxFloat32) { // Zero, NaN and infinity have no direction.
		clear(values)
		return Vector{Values: values}
	}
	var squares int64
	for i, x := range v {
		values[i] = int8(math.RoundToEven(float64(x / largest * 127)))
		squares += int64(values[i]) * int64(values[i])
	}
	return Vector{Scale: float32(1 / math.Sqrt(float64(squares))), Values: values}
}

// Cosine returns the cosine of the angle to other, or 0 when their dimensions differ.
func (v Vector) Cosine(other Vector) float32 {
	if len(v.Values) != len(other.Values) {
		return 0
	}
	return float32(Dot(v.Values, other.Values)) * v.Scale * other.Scale
}

// Encode returns the stored form of vectors, which must be 1 to 255 of one length.
func Encode(vectors [][]float32) ([]byte, error) {
	if len(vectors) == 0 || len(vectors) > math.MaxUint8 {
		return nil, fmt.Errorf("encode vectors: got %d, want 1 to %d", len(vectors), math.MaxUint8)
	}
	dimensions := len(vectors[0])
	if dimensions == 0 || dimensions > math.MaxUint16 {
		return nil, fmt.Errorf("encode vectors: got %d dimensions, want 1 to %d", dimensions, math.MaxUint16)
	}
	stored := make([]byte, 0, headerBytes+len(vectors)*(scaleBytes+dimensions))
	stored = binary.LittleEndian.AppendUint16(append(stored, version, byte(len(vectors))), uint16(dimensions))
	buffer := make([]int8, dimensions)
	for _, v := range vectors {
		if len(v) != dimensions {
			return nil, fmt.Errorf("encode vectors: one has %d dimensions and another %d", dimensions, len(v))
		}
		quantized := Quantize(v, buffer)
		stored = binary.LittleEndian.AppendUint32(stored, math.Float32bits(quantized.Scale))
		for _, x := range quantized.Values {
			stored = append(stored, byte(x))
		}
	}
	return stored, nil
}

// Decode returns the vectors in stored, the whole text's first. They share stored's memory.
func Decode(stored []byte) ([]Vector, error) {
	count, dimensions, err := shape(stored)
	if err != nil {
		return nil, err
	}
	vectors := make([]Vector, count)
	for i := range vectors {
		vectors[i] = vectorAt(stored, i, dimensions)
	}
	return vectors, nil
}

// Cosine compares the whole-text vectors of two stored texts. It is 0 when either is missing or unreadable.
func Cosine(a, b []byte) float32 {
	_, dimensionsA, errA := shape(a)
	_, dimensionsB, errB := shape(b)
	if errA != nil || errB != nil {
		return 0
	}
	return vectorAt(a, 0, dimensionsA).Cosine(vectorAt(b, 0, dimensionsB))
}

func shape(stored []byte) (count, dimensions int, err error) {
	if len(stored) < headerBytes {
		return 0, 0, errors.New("decode vectors: no header")
	}
	if stored[0] != version {
		return 0, 0, fmt.Errorf("decode vectors: unknown version %d", stored[0])
	}
	count, dimensions = int(stored[1]), int(binary.LittleEndian.Uint16(stored[2:]))
	if count == 0 || dimensions == 0 || len(stored) != headerBytes+count*(scaleBytes+dimensions) {
		return 0, 0, fmt.Errorf("decode vectors: %d bytes do not hold %d of %d dimensions", len(stored), count, dimensions)
	}
	return count, dimensions, nil
}

func vectorAt(stored []byte, i, dimensions int) Vector {
	record := stored[headerBytes+i*(scaleBytes+dimensions):]
	return Vector{
		Scale:  math.Float32frombits(binary.LittleEndian.Uint32(record)),
		Values: unsafe.Slice((*int8)(unsafe.Pointer(&record[scaleBytes])), dimensions),
	}
}
