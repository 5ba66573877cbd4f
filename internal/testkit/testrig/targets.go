package testrig

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// BuildCairn builds the real program, for a benchmark that measures it as a process.
func BuildCairn(t testing.TB) string {
	binary := filepath.Join(t.TempDir(), "cairn")
	if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "github.com/cairn/cairn/cmd/cairn").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return binary
}

// AtMost reports a benchmark's figure, and fails the benchmark if it is over its target.
func AtMost(b *testing.B, figure float64, unit string, target float64) {
	b.Helper()
	b.ReportMetric(figure, unit)
	if !(figure <= target) {
		b.Errorf("%s is %.3f, and the target is at most %v", unit, figure, target)
	}
}

// AtLeast reports a benchmark's figure, and fails the benchmark if it is under its target.
func AtLeast(b *testing.B, figure float64, unit string, target float64) {
	b.Helper()
	b.ReportMetric(figure, unit)
	if !(figure >= target) {
		b.Errorf("%s is %.3f, and the target is at least %v", unit, figure, target)
	}
}
