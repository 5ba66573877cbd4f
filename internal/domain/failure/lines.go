package failure

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/cairn/cairn/internal/lib/textfile"
)

const (
	readBuffer = 64 << 10
	minBuffer  = 512
	// maxLine is where a longer line is broken, so that an error deep inside one is still seen.
	maxLine = 2048
	escape  = 0x1b
	bom     = "\xef\xbb\xbf"
)

// eachLine calls visit with every raw line of r. The bytes are valid only during the call.
func eachLine(r io.Reader, bufferSize int, visit func(raw []byte)) error {
	buffered := bufio.NewReaderSize(textfile.NewReader(r), bufferSize)
	head, err := buffered.Peek(bufferSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	ending := byte('\n')
	if head = bytes.TrimRight(head, "\r\n"); bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0 && len(head) < bufferSize-2 {
		ending = '\r'
	}
	for {
		raw, err := buffered.ReadSlice(ending)
		for len(raw) > maxLine {
			end := breakPoint(raw[:maxLine])
			visit(raw[:end])
			raw = raw[end:]
		}
		if len(raw) > 0 {
			visit(raw)
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
	}
}

func breakPoint(piece []byte) int {
	if at := bytes.LastIndexAny(piece, "\r\n"); at > 0 {
		return at + 1
	}
	if at := bytes.LastIndexByte(piece, ' '); at > len(piece)/2 {
		return at + 1
	}
	return len(piece)
}

// cleaner turns a raw line into what a terminal would have shown.
type cleaner struct{ scratch []byte }

// clean removes colours, overwritten progress, byte order marks and a CI system's timestamp.
// The result is valid until the next call.
func (c *cleaner) clean(raw []byte) []byte {
	text := raw
	if bytes.IndexByte(text, '^') >= 0 && bytes.Contains(text, []byte("^[[")) { // how gh spells the escape byte
		text = bytes.ReplaceAll(text, []byte("^[["), []byte{escape, '['})
	}
	if bytes.IndexByte(text, escape) >= 0 {
		c.scratch = withoutEscapes(c.scratch[:0], text)
		text = c.scratch
	}
	for len(text) > 0 && text[len(text)-1] <= ' ' {
		text = text[:len(text)-1]
	}
	if bytes.IndexByte(text, '\r') >= 0 {
		text = text[bytes.LastIndexByte(text, '\r')+1:]
	}
	return withoutTimestamp(text)
}

// withoutEscapes drops terminal escape sequences.
func withoutEscapes(out, text []byte) []byte {
	for i := 0; i < len(text); i++ {
		plain := bytes.IndexByte(text[i:], escape)
		if plain < 0 {
			return append(out, text[i:]...)
		}
		out = append(out, text[i:i+plain]...)
		if i += plain + 1; i == len(text) {
			break
		}
		switch text[i] {
		case '[':
			for i++; i < len(text) && text[i] >= ' ' && text[i] < '@'; {
				i++
			}
		case ']': // a title or a link, which runs to a bell or the next escape
			for i+1 < len(text) && text[i] != '\a' && text[i+1] != escape {
				i++
			}
		case '(', ')':
			i++
		}
	}
	return out
}

// withoutTimestamp drops a leading RFC 3339 time, and the "job<TAB>step<TAB>" that `gh run view` puts before it.
func withoutTimestamp(text []byte) []byte {
	text = bytes.TrimPrefix(text, []byte(bom))
	if end := timestampEnd(text); end > 0 {
		return text[end:]
	}
	if _, rest, found := bytes.Cut(text, []byte("\t")); found {
		if _, rest, found = bytes.Cut(rest, []byte("\t")); found {
			rest = bytes.TrimPrefix(rest, []byte(bom))
			if end := timestampEnd(rest); end > 0 {
				return rest[end:]
			}
		}
	}
	return text
}

func timestampEnd(text []byte) int {
	start := 0
	if len(text) > 0 && text[0] == '[' {
		start = 1
	}
	if !hasShape(text[start:], "9999-99-99T99:99:99") {
		return 0
	}
	if space := bytes.IndexByte(text, ' '); space >= 0 {
		return space + 1
	}
	return len(text)
}

// body gives a line without its indentation and the labels that runners put before a tool's own words.
func body(text []byte) []byte {
	for {
		for len(text) > 0 && (text[0] == ' ' || text[0] == '\t') {
			text = text[1:]
		}
		end := labelEnd(text)
		if end == 0 {
			return text
		}
		text = text[end:]
	}
}

func labelEnd(text []byte) int {
	switch {
	case len(text) < 4:
		return 0
	case hasPrefix(text, "##[error]"):
		return len("##[error]")
	case text[0] == '[' && hasShape(text, "[99:99:99]"):
		return len("[99:99:99]")
	case text[0] == '[' && hasShape(text, "[xUnit.net 99:99:99.99]"):
		return len("[xUnit.net 99:99:99.99]")
	case isDigit(text[0]) && hasShape(text, "99:99:99 "):
		return len("99:99:99 ")
	case text[0] == '#' && isDigit(text[1]): // a Docker build's "#7 0.149 "
		_, rest, _ := bytes.Cut(text, []byte(" "))
		if seconds, after, _ := bytes.Cut(rest, []byte(" ")); len(seconds) > 0 && len(bytes.Trim(seconds, "0123456789.")) == 0 {
			rest = after
		}
		return len(text) - len(rest)
	}
	return 0
}

// hasShape reports whether text starts like shape, in which 9 stands for any digit.
func hasShape(text []byte, shape string) bool {
	if len(text) < len(shape) {
		return false
	}
	for i := range len(shape) {
		if text[i] != shape[i] && (shape[i] != '9' || !isDigit(text[i])) {
			return false
		}
	}
	return true
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func isDigit(b byte) bool { return b-'0' < 10 }
