package period_test

import (
	"testing"
	"time"

	"github.com/cairn/cairn/internal/lib/period"
)

func TestParse(t *testing.T) {
	for text, hours := range map[string]int{"12h": 12, "90d": 2160, "2w": 336, " 7D ": 168, "0d": 0} {
		if got, err := period.Parse(text); err != nil || got != time.Duration(hours)*time.Hour {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "30", "d", "-1d", "-2h", "1.5d", "a week", "999999999d"} {
		if got, err := period.Parse(text); err == nil {
			t.Errorf("%q gave %v, and no error", text, got)
		}
	}
}
