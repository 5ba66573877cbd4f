package index

import "unsafe"

// SliceBytes returns the size of a slice's array.
func SliceBytes[T any](list []T) int {
	var element T
	return cap(list) * int(unsafe.Sizeof(element))
}

// MapBytes estimates the size of a map's table, which is between half and seven eighths full.
func MapBytes[K comparable, V any](m map[K]V) int {
	var slot struct {
		key   K
		value V
	}
	return len(m) * int(unsafe.Sizeof(slot)+1) * 7 / 4
}
