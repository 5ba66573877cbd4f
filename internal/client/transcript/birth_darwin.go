package transcript

import (
	"time"

	"golang.org/x/sys/unix"
)

// birthTime gives when a file was made, or the zero time if it cannot be read.
func birthTime(path string) time.Time {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return time.Time{}
	}
	return time.Unix(stat.Btim.Unix())
}
