//go:build !purego

package vectors

import "golang.org/x/sys/cpu"

// dotBlocks multiplies as many whole blocks of 32 as there are, and says how many values that was.
func dotBlocks(a, b []int8) (done int, sum int32) {
	if done = len(a) &^ 31; done == 0 || !cpu.X86.HasAVX2 {
		return 0, 0
	}
	return done, dotAVX2(&a[0], &b[0], done)
}

//go:noescape
func dotAVX2(a, b *int8, n int) int32
