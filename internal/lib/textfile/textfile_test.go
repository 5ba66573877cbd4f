package textfile

import (
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func TestEveryEncodingReadsLikeUTF8(t *testing.T) {
	const want = "café “quoted”\nsecond line\n"
	for name, enc := range map[string]encoding.Encoding{
		"utf-8":           unicode.UTF8,
		"utf-8 with mark": unicode.UTF8BOM,
		"utf-16le":        unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"utf-16be":        unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
		"windows-1252":    charmap.Windows1252,
	} {
		for _, ending := range []string{"\n", "\r\n", "\r"} {
			saved, err := enc.NewEncoder().String(strings.ReplaceAll(want, "\n", ending))
			if err != nil {
				t.Fatal(err)
			}
			if got := Decode([]byte(saved)); got != want {
				t.Errorf("%s, %q: got %q", name, ending, got)
			}
			streamed, _ := io.ReadAll(NewReader(strings.NewReader(saved)))
			if ending == "\n" && enc != charmap.Windows1252 && string(streamed) != want {
				t.Errorf("%s: streamed %q", name, streamed)
			}
		}
	}
}

func TestAStrayByteLeavesOtherLinesAlone(t *testing.T) {
	if got := Decode([]byte("✗ naïve\ncaf\xe9\n")); got != "✗ naïve\ncafé\n" {
		t.Errorf("got %q", got)
	}
}
