//go:build !darwin

package activesession

import (
	"os"
	"strconv"
	"strings"
)

// parentOf gives 0 for a process that cannot be read.
func parentOf(process int) int {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(process) + "/stat")
	// The state and the parent follow the program's name, which may hold anything and ends at the last bracket.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) < 2 {
		return 0
	}
	parent, _ := strconv.Atoi(fields[1])
	return parent
}
