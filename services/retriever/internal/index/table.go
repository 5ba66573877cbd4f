package index

import (
	"math/bits"
	"slices"

	"github.com/cairn/cairn/internal/vectors"
)

// blockSlots vectors are allocated together, so that growing never copies them.
const blockSlots = 256

// Table holds one vector a slot, and the signs of its components for a quick first pass. The first vector fixes the
// number of dimensions. Its zero value is empty and ready.
type Table struct {
	dimensions int
	words      int // Of signs, for each vector.
	blocks     []block
	scales     []float32 // Zero where a slot has no vector.
}

type block struct {
	values []int8
	signs  []uint64
}

// Set gives a slot its vector. One with other dimensions than the table's, or the zero Vector, leaves it with none.
func (t *Table) Set(slot int, v vectors.Vector) {
	if t.dimensions == 0 {
		t.dimensions, t.words = len(v.Values), (len(v.Values)+63)/64
	}
	t.scales = Reach(t.scales, slot)
	if t.scales[slot] = 0; len(v.Values) != t.dimensions || !(v.Scale > 0) {
		return
	}
	for len(t.blocks) <= slot/blockSlots {
		t.blocks = append(t.blocks, block{make([]int8, blockSlots*t.dimensions), make([]uint64, blockSlots*t.words)})
	}
	b, row := t.blocks[slot/blockSlots], slot%blockSlots
	t.scales[slot] = v.Scale
	copy(b.values[row*t.dimensions:], v.Values)
	pack(b.signs[row*t.words:][:t.words], v.Values, func(x int8) bool { return x > 0 })
}

// Get returns a slot's vector, or the zero Vector.
func (t *Table) Get(slot int) vectors.Vector {
	if slot >= len(t.scales) || t.scales[slot] == 0 {
		return vectors.Vector{}
	}
	values := t.blocks[slot/blockSlots].values[slot%blockSlots*t.dimensions:][:t.dimensions]
	return vectors.Vector{Scale: t.scales[slot], Values: values}
}

// Near returns at least count allowed slots, if there are as many, whose signs differ least from the query's.
// A difference counts three times where the query's component is large, as those decide most of a cosine.
func (t *Table) Near(query vectors.Vector, count int, allowed func(slot int) bool) []int {
	if len(query.Values) != t.dimensions || t.dimensions == 0 {
		return nil
	}
	signs, large := make([]uint64, t.words), make([]uint64, t.words)
	pack(signs, query.Values, func(x int8) bool { return x > 0 })
	typical := typicalSize(query.Values)
	pack(large, query.Values, func(x int8) bool { return x > typical || x < -typical })

	type match struct{ slot, distance int32 }
	matches := make([]match, 0, 4*count)
	atDistance := make([]int32, 3*t.dimensions+1)
	cutoff, within := 3*t.dimensions, 0
	var distances [blockSlots]uint16
	for i, b := range t.blocks {
		measure(&distances, b.signs, signs, large)
		for row, distance := range &distances {
			slot := i*blockSlots + row
			if int(distance) > cutoff || slot >= len(t.scales) || t.scales[slot] == 0 || !allowed(slot) {
				continue
			}
			matches = append(matches, match{int32(slot), int32(distance)})
			atDistance[distance]++
			for within++; within-int(atDistance[cutoff]) >= count; cutoff-- {
				within -= int(atDistance[cutoff])
			}
		}
	}
	slots := make([]int, 0, within)
	for _, m := range matches {
		if int(m.distance) <= cutoff {
			slots = append(slots, int(m.slot))
		}
	}
	return slots
}

func measure(distances *[blockSlots]uint16, rows, signs, large []uint64) {
	large = large[:len(signs)]
	for row := range distances {
		distance := 0
		for i, word := range rows[row*len(signs):][:len(signs)] {
			differing := word ^ signs[i]
			distance += bits.OnesCount64(differing) + 2*bits.OnesCount64(differing&large[i])
		}
		distances[row] = uint16(distance)
	}
}

// typicalSize returns the magnitude that two components in five exceed.
func typicalSize(values []int8) int8 {
	sizes := make([]int8, len(values))
	for i, x := range values {
		sizes[i] = max(x, -x)
	}
	slices.Sort(sizes)
	return sizes[len(sizes)*3/5]
}

func pack(words []uint64, values []int8, isSet func(int8) bool) {
	clear(words)
	for i, x := range values {
		if isSet(x) {
			words[i/64] |= 1 << (i % 64)
		}
	}
}
