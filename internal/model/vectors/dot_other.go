//go:build !amd64 || purego

package vectors

func dotBlocks(_, _ []int8) (done int, sum int32) { return 0, 0 }
