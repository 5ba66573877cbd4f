package plural

import "testing"

func TestCount(t *testing.T) {
	for want, got := range map[string]string{
		"0 turns": Count(0, "turn"), "1 turn": Count(1, "turn"), "1 memory": Count(1, "memory"), "2 memories": Count(2, "memory"),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
