package jsonedit

import (
	"slices"
	"strings"
	"testing"
)

func TestPiecesNeverSplitACharacterOrAnEscape(t *testing.T) {
	const escaped, want = `a\n\\u0041\"é終😀\ud83d\ude00\u001b[0m\\`, "a\n\\u0041\"é終😀😀\x1b[0m\\"
	for size := 1; size <= len(escaped); size++ {
		if got := strings.Join(slices.Collect(Pieces([]byte(escaped), size)), ""); got != want {
			t.Errorf("in pieces of %d: %q", size, got)
		}
	}
}
