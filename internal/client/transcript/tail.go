package transcript

import (
	"io"
	"os"
)

// Tail gives the last bytes of a transcript, 4 MiB at most, whose first line may be cut. What cannot be read is empty.
func Tail(path string, last int64) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	last = min(last, info.Size(), 4<<20)
	tail, _ := io.ReadAll(io.NewSectionReader(file, info.Size()-last, last)) // Whatever was read will do.
	return string(tail)
}
