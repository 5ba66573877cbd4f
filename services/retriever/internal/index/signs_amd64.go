//go:build !purego

package index

import "golang.org/x/sys/cpu"

func measure(distances *[groupSlots]uint16, group, costs []byte) (least uint16) {
	if !cpu.X86.HasAVX2 {
		return measurePortable(distances, group, costs)
	}
	return measureAVX2(distances, &group[0], &costs[:len(group)][0], len(group))
}

//go:noescape
func measureAVX2(distances *[groupSlots]uint16, group, costs *byte, size int) (least uint16)
