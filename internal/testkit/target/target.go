package testrig

import (
	"testing"
)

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
