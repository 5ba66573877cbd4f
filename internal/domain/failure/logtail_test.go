package failure

import (
	"io"
	"testing"
)

func TestTailKeepsWholeLinesFromTheEnd(t *testing.T) {
	for _, c := range []struct {
		writes []string
		want   string
		cut    bool
	}{
		{[]string{"one\n", "two\nend\n"}, "one\ntwo\nend\n", false},
		{[]string{"first\n", "second\n", "third\n"}, "third\n", true},
		{[]string{"abcdefghijklmnopqrstuvwxyz0123", "45"}, "uvwxyz012345", true},
	} {
		buffer := &Tail{Limit: 12}
		for _, text := range c.writes {
			_, _ = io.WriteString(buffer, text)
		}
		if got, cut := buffer.Bytes(); string(got) != c.want || cut != c.cut {
			t.Errorf("%q: got %q, %v", c.writes, got, cut)
		}
	}
}
