package index

import "github.com/cairn/cairn/internal/model/vectors"

// KeepOnlySigns cuts the table to a ninth of its size. From then on its cosines can only be estimated.
func (t *Table) KeepOnlySigns() {
	for slot := range t.scales {
		if v := t.Get(slot); v.Scale > 0 {
			t.scales[slot] = signScale(v)
		}
	}
	for i := range t.blocks {
		t.blocks[i].values = nil
	}
	t.signsOnly = true
}

// signScale returns the factor by which v's signs, as a vector of ones and minus ones, have a product of 1 with v.
func signScale(v vectors.Vector) float32 {
	var sum int
	for _, x := range v.Values {
		sum += max(int(x), -int(x))
	}
	return 1 / (float32(max(sum, 1)) * v.Scale)
}

// Estimate writes each slot's cosine with query, less baseline and stretched so that 1 stays 1, for a table that keeps
// only signs. With 384 dimensions the error is about 0.04. It leaves alone the slots that have no vector.
func (t *Table) Estimate(query vectors.Vector, baseline float32, cosines []float32) {
	if len(query.Values) != t.dimensions || t.dimensions == 0 {
		return
	}
	costs, worst := costTables(query.Values)
	unit, stretch := costUnit*query.Scale, 1/(1-baseline)
	var distances [groupSlots]uint16
	for first := 0; first < len(t.scales) && first/blockSlots < len(t.blocks); first += groupSlots {
		measure(&distances, t.group(first), costs)
		for row, scale := range t.scales[first:min(first+groupSlots, len(t.scales))] {
			if scale > 0 {
				agreement := float32(worst - 2*int(distances[row]))
				cosines[first+row] = (agreement*unit*scale - baseline) * stretch
			}
		}
	}
}

// group returns the signs of the group that begins at a slot.
func (t *Table) group(first int) []byte {
	return t.blocks[first/blockSlots].signs[first%blockSlots*t.signBytes:][:groupSlots*t.signBytes]
}
