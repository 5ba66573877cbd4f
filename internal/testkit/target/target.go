// Package target fails a benchmark that misses its target.
package target

import (
	"testing"
)

// AtMost reports a benchmark's figure, and fails the benchmark if it is over its target.
func AtMost(b *testing.B, figure float64, unit string, bound float64) {
	b.Helper()
	b.ReportMetric(figure, unit)
	if !(figure <= bound) {
		b.Errorf("%s is %.3f, and the target is at most %v", unit, figure, bound)
	}
}

// AtLeast reports a benchmark's figure, and fails the benchmark if it is under its target.
func AtLeast(b *testing.B, figure float64, unit string, bound float64) {
	b.Helper()
	b.ReportMetric(figure, unit)
	if !(figure >= bound) {
		b.Errorf("%s is %.3f, and the target is at least %v", unit, figure, bound)
	}
}
