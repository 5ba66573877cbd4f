package transcript

import (
	"bufio"
	"errors"
	"io"
)

const (
	// wholeLine is the longest line that is read as it stands. In a longer one, long strings lose their middle.
	wholeLine  = 1 << 20
	stringHead = 128 << 10
	stringTail = 64 << 10
	// longestRecord is the most that is kept of a line even so.
	longestRecord = 8 << 20
)

var errRecordTooLong = errors.New("record too long")

// A lineReader reads lines of JSON of any length in bounded memory.
type lineReader struct {
	in *bufio.Reader
}

func newLineReader(r io.Reader) lineReader {
	return lineReader{bufio.NewReaderSize(r, wholeLine)}
}

// next returns a line that is valid until the next call. The last line may come with an error, such as io.EOF.
func (r lineReader) next() (line []byte, shortened bool, err error) {
	line, err = r.in.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return line, false, err
	}
	var s shortener
	for s.write(line); errors.Is(err, bufio.ErrBufferFull); s.write(line) {
		line, err = r.in.ReadSlice('\n')
	}
	if len(s.out) > longestRecord {
		return nil, false, errRecordTooLong
	}
	return s.out, s.shortened, err
}

// A shortener copies JSON, keeping only the head and tail of each long string.
type shortener struct {
	out       []byte
	shortened bool

	inString bool
	length   int // of the current string
	// escape counts the bytes that the current escape still needs, within which a string must not be cut.
	escape       int
	afterSlash   bool
	inTail       bool
	older, newer []byte
}

func (s *shortener) write(chunk []byte) {
	for _, c := range chunk {
		if len(s.out) > longestRecord {
			return
		}
		if !s.inString {
			s.out, s.inString, s.length = append(s.out, c), c == '"', 0
			continue
		}
		if s.escape == 0 && c == '"' {
			s.endString()
			continue
		}
		if s.escape == 0 {
			s.betweenCharacters()
		}
		s.trackEscape(c)
		if s.length++; s.inTail {
			s.newer = append(s.newer, c)
		} else {
			s.out = append(s.out, c)
		}
	}
}

func (s *shortener) betweenCharacters() {
	s.inTail = s.length >= stringHead
	if len(s.newer) < stringTail {
		return
	}
	if len(s.older) > 0 && s.length < stringHead+3*stringTail {
		s.out, s.shortened = append(s.out, `\n…\n`...), true
	}
	s.older, s.newer = s.newer, s.older[:0]
}

func (s *shortener) trackEscape(c byte) {
	switch {
	case s.afterSlash && c == 'u':
		s.escape = 4
	case s.escape > 0:
		s.escape--
	case c == '\\':
		s.escape, s.afterSlash = 1, true
		return
	}
	s.afterSlash = false
}

func (s *shortener) endString() {
	s.out = append(append(append(s.out, s.older...), s.newer...), '"')
	s.older, s.newer, s.inString, s.inTail = s.older[:0], s.newer[:0], false, false
}
