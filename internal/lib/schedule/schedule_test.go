package schedule

import (
	"testing"
	"time"
)

func TestSundayIsZeroOrSeven(t *testing.T) {
	saturdayNoon := time.Date(2025, 3, 1, 12, 0, 0, 0, time.UTC)
	for expression, want := range map[string]time.Weekday{
		"0 3 * * 7": time.Sunday, "0 3 * * 0": time.Sunday, "0 3 * * 5-7": time.Sunday, "0 3 * * 2,7": time.Sunday,
		"TZ=UTC\t0 3 * * 7": time.Sunday, "0 3 * * 2-7/2": time.Tuesday, "0 3 * * MON": time.Monday, "@daily": time.Sunday,
	} {
		parsed, err := Parse(expression)
		if err != nil || parsed.Next(saturdayNoon).Weekday() != want {
			t.Errorf("%q does not next run on %v (%v)", expression, want, err)
		}
	}
}

func TestBadExpressionsAreErrors(t *testing.T) {
	for _, expression := range []string{"", "TZ=UTC", "CRON_TZ=UTC ", "TZ=Nowhere 0 3 * * *", "0 3 * * 8", "0 3 * * 17", "0 3 * * 1-7/0"} {
		if _, err := Parse(expression); err == nil {
			t.Errorf("%q was accepted", expression)
		}
	}
}
