package testrig

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// PeakMemory gives the most resident memory, in MiB, that a process has had since it started or was last reset.
func PeakMemory(pid int) float64 {
	_, rest, _ := strings.Cut(string(Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))), "VmHWM:")
	return Must(strconv.ParseFloat(strings.Fields(rest)[0], 64)) / 1024
}

// ResetPeakMemory lowers a process's peak to what it holds now, and gives that.
func ResetPeakMemory(pid int) float64 {
	const resetPeak = "5" // See proc_pid_clear_refs(5).
	if err := os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", pid), []byte(resetPeak), 0); err != nil {
		panic(err)
	}
	return PeakMemory(pid)
}
