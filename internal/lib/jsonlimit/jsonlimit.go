// Package jsonlimit measures a JSON document as it arrives, so that one which would be costly to decode is refused first.
// It does not check syntax.
package jsonlimit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/cairn/cairn/internal/lib/clip"
)

const (
	// MaxDepth bounds nesting. Replies and events wrap what was sent in further levels, and every JSON reader has a limit.
	MaxDepth = 200
	// MaxContainers bounds the objects and lists of a document. Each takes two bytes to send and a hundred to decode.
	MaxContainers = 100_000
	// MaxValues bounds the members and items of a document.
	MaxValues = 1_000_000

	longestKey = 16
)

// ErrOverLimit is wrapped by every error of this package.
var ErrOverLimit = errors.New("too large")

// Check applies the general limits to a whole document.
func Check(document []byte) error {
	_, err := new(Scanner).Write(document)
	return err
}

// Flatten returns a document that is nested too deeply as {"too_deep": "<its text>"}, and any other as it is.
// It is for what was stored without a limit. The text is cut at 20 KiB, since its escapes could otherwise break a size limit.
func Flatten(document []byte) []byte {
	if len(document) <= 2*MaxDepth {
		return document
	}
	var s Scanner
	if _, err := s.Write(document); err == nil || len(s.open) <= MaxDepth {
		return document
	}
	flat, _ := json.Marshal(map[string]string{"too_deep": clip.Start(string(document), 20<<10)}) // strings always encode
	return flat
}

// Scanner takes a document in pieces of any size, and fails at the first byte past a limit.
type Scanner struct {
	// Batch, if set, applies the limits to each item of the outermost list, and bounds their number.
	Batch int
	// Depth, Containers and Values replace the general limits.
	Depth, Containers, Values int
	// Lists bounds the lists that have these keys, and stand inside exactly ListDepth objects and lists.
	Lists     map[string]int
	ListDepth int
	// OnString, if set, is told of each string as it ends.
	OnString func(String) error

	offset             int
	open               []container
	containers, values int
	inString, escaped  bool
	stringStart        int
	// lastString is the start of the latest string, and key the same once a colon has followed it.
	lastString, key []byte
}

// String says where a string stands.
type String struct {
	// Key is the first bytes of the key that the string is the value of. It is valid only during the call.
	Key []byte
	// Depth counts the objects and lists around it, and Item is the index of the outermost one's item that holds it.
	Depth, Item int
	// Start and End are the offsets of the text between its quotes.
	Start, End int
}

type container struct {
	commas int
	// name and most are set for a list that Scanner.Lists bounds.
	name string
	most int
}

func (s *Scanner) Write(piece []byte) (int, error) {
	for at := 0; at < len(piece); at++ {
		var err error
		if s.inString {
			at, err = s.readString(piece, at)
		} else {
			err = s.readSyntax(piece[at], s.offset+at)
		}
		if err != nil {
			return at, err
		}
	}
	s.offset += len(piece)
	return len(piece), nil
}

// readString returns the index of the closing quote, or of the piece's last byte.
func (s *Scanner) readString(piece []byte, from int) (int, error) {
	at := from
	for ; at < len(piece) && (s.escaped || piece[at] != '"'); at++ {
		s.escaped = !s.escaped && piece[at] == '\\'
	}
	s.lastString = append(s.lastString, piece[from:min(at, from+longestKey-len(s.lastString))]...)
	if at == len(piece) {
		return at - 1, nil
	}
	s.inString = false
	if s.OnString == nil || len(s.open) == 0 {
		return at, nil
	}
	return at, s.OnString(String{Key: s.key, Depth: len(s.open), Item: s.open[0].commas, Start: s.stringStart, End: s.offset + at})
}

func (s *Scanner) readSyntax(c byte, offset int) error {
	switch c {
	case '"':
		s.inString, s.stringStart, s.lastString = true, offset+1, s.lastString[:0]
	case ':':
		s.key = append(s.key[:0], s.lastString...)
	case '{', '[':
		return s.enter(c == '[')
	case '}', ']':
		s.open = s.open[:max(0, len(s.open)-1)]
	case ',':
		return s.nextValue()
	}
	return nil
}

func (s *Scanner) enter(isList bool) error {
	var entered container
	if isList && len(s.open) == s.ListDepth {
		for name, most := range s.Lists {
			if bytes.EqualFold(s.key, []byte(name)) {
				entered = container{name: name, most: most}
			}
		}
	}
	s.open = append(s.open, entered)
	s.key = s.key[:0]
	s.containers++
	if most := cmp.Or(s.Depth, MaxDepth); len(s.open) > most {
		return fmt.Errorf("the JSON is %w: it is nested deeper than the limit of %d levels", ErrOverLimit, most)
	}
	if most := cmp.Or(s.Containers, MaxContainers); s.containers > most {
		return fmt.Errorf("the JSON is %w: it has more than the limit of %d objects and lists", ErrOverLimit, most)
	}
	return nil
}

func (s *Scanner) nextValue() error {
	if len(s.open) == 0 {
		return nil
	}
	inner := &s.open[len(s.open)-1]
	inner.commas++
	s.key = s.key[:0]
	s.values++
	mostValues := cmp.Or(s.Values, MaxValues)
	switch nextInBatch := s.Batch > 0 && len(s.open) == 1; {
	case nextInBatch && inner.commas >= s.Batch:
		return fmt.Errorf("the batch is %w: the limit is %d events", ErrOverLimit, s.Batch)
	case nextInBatch:
		s.containers, s.values = 0, 0
	case inner.most > 0 && inner.commas >= inner.most:
		return fmt.Errorf("%s is %w: the limit is %d %s", inner.name, ErrOverLimit, inner.most, inner.name)
	case s.values >= mostValues:
		return fmt.Errorf("the JSON is %w: it has more than the limit of %d values", ErrOverLimit, mostValues)
	}
	return nil
}
