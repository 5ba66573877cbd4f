package vectors

// Dot returns the sum of products of a and b, which must be at least as long as a.
func Dot(a, b []int8) int32 {
	b = b[:len(a)]
	done, sum := dotBlocks(a, b)
	return sum + dotPortable(a[done:], b[done:])
}

func dotPortable(a, b []int8) int32 {
	b = b[:len(a)]
	var sum int32
	for i, x := range a {
		sum += int32(x) * int32(b[i])
	}
	return sum
}
