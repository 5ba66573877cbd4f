// Package textfile reads text as people save it: with a byte order mark, as UTF-16 or Windows-1252, and with any line ending.
// It is for people's files and for logs. JSON that a program writes is UTF-8, and needs none of this.
package textfile

import (
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader streams r without its byte order mark, converted from UTF-16 if the mark says so.
// Line endings and invalid bytes are left to the caller, which reads line by line.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Decode returns data as valid UTF-8 with LF line endings and no byte order mark. A line that is not UTF-8 is Windows-1252.
func Decode(data []byte) string {
	unmarked, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // decoders replace what they cannot read
	var text strings.Builder
	text.Grow(len(unmarked))
	for line := range strings.Lines(strings.ReplaceAll(strings.ReplaceAll(string(unmarked), "\r\n", "\n"), "\r", "\n")) {
		if !utf8.ValidString(line) {
			line, _ = charmap.Windows1252.NewDecoder().String(line)
		}
		text.WriteString(line)
	}
	return text.String()
}
