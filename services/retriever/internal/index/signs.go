package index

import "math"

// The signs of groupSlots vectors are stored together: the first byte of each, then the second of each, and so on.
// One table look-up instruction then serves the whole group.
const groupSlots = 32

// costUnit is how much of a query's component one unit of cost stands for.
const costUnit = 4

// costTables returns, for every four dimensions, what each of the 16 patterns of signs costs against query, and the
// most that a whole vector can cost. Two costs always fit in a byte.
func costTables(query []int8) (costs []byte, worst int) {
	costs = make([]byte, (len(query)+7)/8*32)
	for i, x := range query {
		cost, negative := min((max(int(x), -int(x))+costUnit/2)/costUnit, 31), int(byte(x)>>7)
		for signs := range 16 {
			costs[i/4*16+signs] += byte(cost * (signs>>(i%4)&1 ^ negative))
		}
		worst += cost
	}
	return costs, min(worst, math.MaxUint16)
}

// measurePortable writes the cost of each vector in a group, and returns the least.
func measurePortable(distances *[groupSlots]uint16, group, costs []byte) (least uint16) {
	var sums [groupSlots]uint32
	for at := 0; at < len(group); at += groupSlots {
		low, high := (*[16]byte)(costs[at:]), (*[16]byte)(costs[at+16:])
		for row, signs := range (*[groupSlots]byte)(group[at:]) {
			sums[row] += uint32(low[signs&15] + high[signs>>4])
		}
	}
	least = math.MaxUint16
	for row, sum := range &sums {
		distances[row] = uint16(min(sum, math.MaxUint16))
		least = min(least, distances[row])
	}
	return least
}
