package redact

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// reach is more than the longest stretch that any built-in rule reads around a secret.
const reach = longestKeyBlock + 4<<10

// Pieces redacts a long text that comes in pieces, and holds little more than one piece at a time.
// A secret is found even if it is split between two pieces.
func (r *Redactor) Pieces(pieces iter.Seq[string]) iter.Seq[string] {
	return func(yield func(string) bool) {
		var pending strings.Builder
		for piece := range pieces {
			pending.WriteString(piece)
			text := pending.String()
			cut := r.safeCut(text)
			if cut == 0 {
				continue
			}
			if !yield(r.Text(text[:cut])) {
				return
			}
			pending.Reset()
			pending.WriteString(text[cut:])
		}
		yield(r.Text(pending.String()))
	}
}

// safeCut returns a place near the end of text where the two sides can be redacted apart with the same result, or 0.
func (r *Redactor) safeCut(text string) int {
	const tries = 4
	for try := 1; try <= tries && len(text) > (try+2)*reach; try++ {
		cut := len(text) - try*reach
		if line := strings.LastIndexByte(text[cut-reach:cut], '\n'); line >= 0 {
			cut += line + 1 - reach
		}
		for cut > reach && !utf8.RuneStart(text[cut]) {
			cut--
		}
		if r.Text(text[cut-reach:cut])+r.Text(text[cut:cut+reach]) == r.Text(text[cut-reach:cut+reach]) {
			return cut
		}
	}
	return 0
}
