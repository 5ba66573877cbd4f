package jsonedit

import (
	"bytes"
	"iter"
	"slices"
	"unicode/utf8"
)

// Pieces decodes what stands between the quotes of a valid JSON string, about size bytes at a time.
func Pieces(escaped []byte, size int) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := escaped; len(rest) > 0; {
			end := pieceEnd(rest, size)
			text, _ := decode(slices.Concat([]byte(`"`), rest[:end], []byte(`"`)))
			if !yield(text) {
				return
			}
			rest = rest[end:]
		}
	}
}

// pieceEnd returns an offset at or soon after size that is not inside a character or an escape.
func pieceEnd(escaped []byte, size int) int {
	const unicodeEscape = len(`\u0000`)
	end := 0
	for end < len(escaped) && (end < size || end < size+utf8.UTFMax && !utf8.RuneStart(escaped[end])) {
		switch rest := escaped[end:]; {
		case rest[0] != '\\':
			end++
		case rest[1] != 'u':
			end += 2
		case isHighSurrogate(rest) && bytes.HasPrefix(rest[unicodeEscape:], []byte(`\u`)):
			end += 2 * unicodeEscape
		default:
			end += unicodeEscape
		}
	}
	return end
}

// isHighSurrogate recognises \uD800 to \uDBFF, the first half of a pair.
func isHighSurrogate(escape []byte) bool {
	return escape[2]|0x20 == 'd' && bytes.IndexByte([]byte("89abAB"), escape[3]) >= 0
}
