package clip

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEachWayOfClipping(t *testing.T) {
	for _, c := range []struct{ name, got, want string }{
		{"Start", Start("naïve", 3), "na"},
		{"End", End("naïve", 3), "ve"},
		{"Middle", Middle("0123456789abcdef", 11), "012\n…\ndef"},
		{"Bytes", Bytes("naïve café", 6), "na…"},
		{"Bytes that fit", Bytes("naïve", 6), "naïve"},
		{"Chars", Chars("naïve café", 4), "naï…"},
		{"Chars that fit", Chars("naïve", 5), "naïve"},
		{"Line", Line(" one\n\ttwo three", 8), "one two…"},
		{"Words", Words("keep money in cents, never floats", 24), "keep money in cents…"},
		{"Words with no space", Words("a 金額は整数のセントで持つ", 6), "a 金額は…"},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, c.got, c.want)
		}
	}
}

func TestTheLimitHoldsAndNoCharacterIsSplit(t *testing.T) {
	text := strings.Repeat("aé 金🙂", 6)
	for limit := 5; limit < len(text)+2; limit++ {
		for _, got := range []string{Start(text, limit), End(text, limit), Middle(text, limit), Bytes(text, limit)} {
			if len(got) > limit || !utf8.ValidString(got) {
				t.Errorf("%q for a limit of %d bytes", got, limit)
			}
		}
		for _, got := range []string{Chars(text, limit), Line(text, limit), Words(text, limit)} {
			if utf8.RuneCountInString(got) > limit || !utf8.ValidString(got) {
				t.Errorf("%q for a limit of %d characters", got, limit)
			}
		}
	}
}
