package glob

import (
	"strings"
	"testing"
)

func TestAlternativesAreCounted(t *testing.T) {
	for pattern, want := range map[string]int{
		"src/**/*.go": 1, "{a,b}/*.{c,d,e}": 6, "{a,{b,c}{d,e}}": 5, `\{a,b\}`: 1, "a,b}": 1, "{a,b": 2,
		strings.Repeat("{*,*}", 8): 256, strings.Repeat("{*,*}", 100): 257,
	} {
		if got := alternatives(pattern); got != want {
			t.Errorf("%s: got %d, want %d", pattern, got, want)
		}
		if err := Check(pattern); (err != nil) != (want > MaxAlternatives) {
			t.Errorf("%s: %v", pattern, err)
		}
	}
	if err := Check(strings.Repeat("a", MaxBytes+1)); err == nil || !strings.Contains(err.Error(), "1024") {
		t.Errorf("a long pattern gave %v", err)
	}
}
