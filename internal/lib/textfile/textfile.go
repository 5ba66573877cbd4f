// Package textfile reads text as people save it: with a byte order mark, as UTF-16 or Windows-1252, and with any line ending.
package textfile

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

const (
	sniffBytes = 512
	utf8BOM    = "\xef\xbb\xbf"
)

// Decode returns data as valid UTF-8 with LF line endings and no byte order mark.
func Decode(data []byte) string {
	if wide := wideEncoding(data[:min(len(data), sniffBytes)]); wide != nil {
		data, _ = wide.NewDecoder().Bytes(data) // the decoder replaces what it cannot read
	}
	text := strings.TrimPrefix(string(data), utf8BOM)
	if !utf8.ValidString(text) {
		text = fromWindows1252(text)
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// NewReader streams r without its byte order mark, converted from UTF-16 if need be.
// Line endings and invalid bytes are left to the caller, which reads line by line.
func NewReader(r io.Reader) io.Reader {
	buffered := bufio.NewReader(r)
	head, _ := buffered.Peek(sniffBytes) // a read error returns again from the next Read
	if wide := wideEncoding(head); wide != nil {
		return wide.NewDecoder().Reader(buffered)
	}
	if bytes.HasPrefix(head, []byte(utf8BOM)) {
		_, _ = buffered.Discard(len(utf8BOM))
	}
	return buffered
}

// wideEncoding recognises UTF-16 by its byte order mark, or by the zero half of mostly Latin text.
func wideEncoding(head []byte) encoding.Encoding {
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	mostly := func(side int) bool { return zeros[side] > len(head)/4 && zeros[1-side] <= len(head)/32 }
	switch {
	case bytes.HasPrefix(head, []byte{0xff, 0xfe}), mostly(1):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(head, []byte{0xfe, 0xff}), mostly(0):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}

// fromWindows1252 keeps valid UTF-8 sequences, so that one pasted byte does not garble the rest.
func fromWindows1252(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(text[0])
		}
		out.WriteRune(r)
		text = text[size:]
	}
	return out.String()
}
