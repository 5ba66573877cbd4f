package index

import "github.com/cairn/cairn/internal/model/vectors"

// blockSlots vectors are allocated together, so that growing never copies them.
const blockSlots = 8 * groupSlots

// Table holds one vector a slot, and the signs of its components for a quick first pass. The first vector fixes the
// number of dimensions. Its zero value is empty and ready.
type Table struct {
	dimensions int
	signBytes  int
	blocks     []block
	scales     []float32 // Zero where a slot has no vector.
	// signsOnly says that the blocks have no values, and that each scale is signScale's.
	signsOnly bool
}

type block struct {
	values []int8
	// signs holds group after group; see groupSlots.
	signs []byte
}

// Set gives a slot its vector. One with other dimensions than the table's, or the zero Vector, leaves it with none.
func (t *Table) Set(slot int, v vectors.Vector) {
	if t.dimensions == 0 {
		t.dimensions, t.signBytes = len(v.Values), (len(v.Values)+7)/8
	}
	t.scales = Reach(t.scales, slot)
	t.scales[slot] = 0
	if len(v.Values) != t.dimensions || !(v.Scale > 0) {
		return
	}
	for len(t.blocks) <= slot/blockSlots {
		t.blocks = append(t.blocks, block{make([]int8, blockSlots*t.valueBytes()), make([]byte, blockSlots*t.signBytes)})
	}
	b, row := t.blocks[slot/blockSlots], slot%blockSlots
	if t.signsOnly {
		t.scales[slot] = signScale(v)
	} else {
		t.scales[slot] = v.Scale
		copy(b.values[row*t.dimensions:], v.Values)
	}
	column := b.signs[row/groupSlots*groupSlots*t.signBytes+row%groupSlots:]
	for i := range t.signBytes {
		var signs byte
		for bit, x := range v.Values[8*i : min(8*i+8, t.dimensions)] {
			signs |= byte(x) >> 7 << bit
		}
		column[i*groupSlots] = signs
	}
}

func (t *Table) valueBytes() int {
	if t.signsOnly {
		return 0
	}
	return t.dimensions
}

// Bytes returns the memory that it holds.
func (t *Table) Bytes() int {
	return len(t.blocks)*blockSlots*(t.valueBytes()+t.signBytes) + SliceBytes(t.scales)
}

// Get returns a slot's vector, or the zero Vector. It is not for a table that keeps only signs.
func (t *Table) Get(slot int) vectors.Vector {
	if slot >= len(t.scales) || t.scales[slot] == 0 {
		return vectors.Vector{}
	}
	values := t.blocks[slot/blockSlots].values[slot%blockSlots*t.dimensions:][:t.dimensions]
	return vectors.Vector{Scale: t.scales[slot], Values: values}
}

// Near returns the count allowed slots, and any that tie with them, whose signs disagree least with the query.
// A disagreement costs the size of the query's component, so the order is close to that of the cosines.
func (t *Table) Near(query vectors.Vector, count int, allowed func(slot int) bool) []int {
	if len(query.Values) != t.dimensions || t.dimensions == 0 {
		return nil
	}
	costs, worst := costTables(query.Values)
	type match struct{ slot, rank int32 }
	matches := make([]match, 0, 6*count)
	// Counting matches by their rounded distance finds the cutoff without a heap.
	const rounding = 4
	cutoff, within := worst/rounding, 0
	atRank := make([]int32, cutoff+1)
	var distances [groupSlots]uint16
	for first := 0; first < len(t.scales) && first/blockSlots < len(t.blocks); first += groupSlots {
		if int(measure(&distances, t.group(first), costs))/rounding > cutoff {
			continue
		}
		for row, distance := range &distances {
			slot, rank := first+row, int(distance)/rounding
			if rank > cutoff || slot >= len(t.scales) || t.scales[slot] == 0 || !allowed(slot) {
				continue
			}
			matches = append(matches, match{int32(slot), int32(rank)})
			atRank[rank]++
			for within++; within-int(atRank[cutoff]) >= count; cutoff-- {
				within -= int(atRank[cutoff])
			}
		}
	}
	slots := make([]int, 0, within)
	for _, m := range matches {
		if int(m.rank) <= cutoff {
			slots = append(slots, int(m.slot))
		}
	}
	return slots
}
