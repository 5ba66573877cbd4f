//go:build !amd64 || purego

package index

func measure(distances *[groupSlots]uint16, group, costs []byte) (least uint16) {
	return measurePortable(distances, group, costs)
}
