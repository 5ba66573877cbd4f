package wordpiece

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxFolded is the length of the longest canonical decomposition.
const maxFolded = 4

// Hangul syllables decompose by arithmetic, so norm's tables leave them out.
const (
	firstSyllable, lastSyllable       = 0xAC00, 0xD7A3
	firstLead, firstVowel, beforeTail = 0x1100, 0x1161, 0x11A7
	vowels, tails                     = 21, 28
)

// fold appends r in lower case and without accents. Control characters and
// invalid bytes give nothing. encoded is r in UTF-8.
func fold(out []rune, r rune, encoded string) []rune {
	switch {
	case r == '\t' || r == '\n' || r == '\r':
		return append(out, ' ')
	case r >= ' ' && r <= '~':
		return append(out, unicode.ToLower(r))
	case r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co):
		return out
	case r >= firstSyllable && r <= lastSyllable:
		index := r - firstSyllable
		out = append(out, firstLead+index/(vowels*tails), firstVowel+index/tails%vowels)
		if tail := index % tails; tail > 0 {
			out = append(out, beforeTail+tail)
		}
		return out
	}
	parts := norm.NFD.PropertiesString(encoded).Decomposition()
	if parts == nil {
		return appendUnlessAccent(out, r)
	}
	for len(parts) > 0 {
		part, size := utf8.DecodeRune(parts)
		out, parts = appendUnlessAccent(out, part), parts[size:]
	}
	return out
}

func appendUnlessAccent(out []rune, r rune) []rune {
	if unicode.Is(unicode.Mn, r) {
		return out
	}
	return append(out, unicode.ToLower(r))
}

// standsAlone reports whether a folded rune is a word by itself.
func standsAlone(r rune) bool {
	if r < utf8.RuneSelf {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}
	return isIdeograph(r) || unicode.IsPunct(r)
}

// isIdeograph uses the blocks that BERT was trained with, not unicode.Han.
func isIdeograph(r rune) bool {
	return r >= 0x3400 && r <= 0x4DBF || r >= 0x4E00 && r <= 0x9FFF || r >= 0xF900 && r <= 0xFAFF ||
		r >= 0x20000 && r <= 0x2A6DF || r >= 0x2A700 && r <= 0x2B81F ||
		r >= 0x2B920 && r <= 0x2CEAF || r >= 0x2F800 && r <= 0x2FA1F
}
