// Package wordpiece is the tokenizer of uncased BERT models. It gives the same
// ids as Hugging Face's BertTokenizerFast.
package wordpiece

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxWordRunes is the length past which a word is one unknown token.
const maxWordRunes = 100

// Tokenizer turns text into token ids. It is safe for concurrent use.
type Tokenizer struct {
	starts, continuations map[string]int32
	longest               int // bytes in the longest piece
	size                  int
	unknown, first, last  int32
}

// New reads a vocab.txt: one piece a line, whose id is its line number.
func New(vocabulary io.Reader) (*Tokenizer, error) {
	t := &Tokenizer{starts: make(map[string]int32, 1<<15), continuations: make(map[string]int32, 1<<13)}
	lines := bufio.NewScanner(vocabulary)
	for ; lines.Scan(); t.size++ {
		piece, continues := strings.CutPrefix(lines.Text(), "##")
		if continues {
			t.continuations[piece] = int32(t.size)
		} else {
			t.starts[piece] = int32(t.size)
		}
		t.longest = max(t.longest, len(piece))
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("read the vocabulary: %w", err)
	}
	for name, id := range map[string]*int32{"[UNK]": &t.unknown, "[CLS]": &t.first, "[SEP]": &t.last} {
		var found bool
		if *id, found = t.starts[name]; !found {
			return nil, fmt.Errorf("the vocabulary has no %s token", name)
		}
	}
	return t, nil
}

// Size returns the number of ids.
func (t *Tokenizer) Size() int { return t.size }

// Encode returns [CLS], the text's tokens and [SEP], at most limit ids in all.
// It reads no more of text than it needs, and reuses buffer's storage.
func (t *Tokenizer) Encode(buffer []int32, text string, limit int) []int32 {
	room := max(limit, 2) - 1
	ids := append(buffer[:0], t.first)
	var current word
	var scratch [maxFolded]rune
	for len(text) > 0 && len(ids) < room {
		if id, size := t.special(text); size > 0 {
			ids = append(t.flush(ids, &current), id)
			text = text[size:]
			continue
		}
		r, size := utf8.DecodeRuneInString(text)
		for _, folded := range fold(scratch[:0], r, text[:size]) {
			switch {
			case unicode.IsSpace(folded):
				ids = t.flush(ids, &current)
			case standsAlone(folded):
				ids = t.flush(ids, &current)
				current.add(folded)
				ids = t.flush(ids, &current)
			default:
				current.add(folded)
			}
		}
		text = text[size:]
	}
	ids = t.flush(ids, &current)
	return append(ids[:min(len(ids), room)], t.last)
}

// special returns the special token that text starts with, and its length.
func (t *Tokenizer) special(text string) (id int32, size int) {
	if text[0] != '[' {
		return 0, 0
	}
	for _, name := range [...]string{"[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]"} {
		if strings.HasPrefix(text, name) {
			if id, found := t.starts[name]; found {
				return id, len(name)
			}
		}
	}
	return 0, 0
}

// word collects folded runes without allocating.
type word struct {
	bytes         [maxWordRunes * utf8.UTFMax]byte
	length, runes int
}

func (w *word) add(r rune) {
	if w.runes++; w.runes <= maxWordRunes {
		w.length += utf8.EncodeRune(w.bytes[w.length:], r)
	}
}

// flush appends the word's pieces, longest match first, and empties it.
func (t *Tokenizer) flush(ids []int32, w *word) []int32 {
	rest, tooLong := w.bytes[:w.length], w.runes > maxWordRunes
	w.length, w.runes = 0, 0
	if tooLong {
		return append(ids, t.unknown)
	}
	before := len(ids)
	for pieces := t.starts; len(rest) > 0; pieces = t.continuations {
		end := min(len(rest), t.longest)
		for ; end > 0; end-- {
			if id, found := pieces[string(rest[:end])]; found {
				ids = append(ids, id)
				break
			}
		}
		if end == 0 {
			return append(ids[:before], t.unknown)
		}
		rest = rest[end:]
	}
	return ids
}
