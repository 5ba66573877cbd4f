// Package terms turns text into search terms: words without case, accents or endings, identifiers both whole and in
// parts, and pairs of characters for scripts that are written without spaces.
package terms

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Term is the hash of a normalised word. It is never stored, so it may change between releases.
type Term uint32

// grammatical is set in a pair of characters that has hiragana, which mostly spells endings and particles.
const grammatical Term = 1

const maxWordBytes = 80

// Of returns the terms of text in order, with repeats and without stop words.
func Of(text string) []Term {
	if !isASCII(text) {
		text = norm.NFKC.String(text)
	}
	found := make([]Term, 0, len(text)/6+1)
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case isUnspaced(r):
			size = runLength(text, isUnspaced)
			found = appendUnspaced(found, text[:size])
		case isWordRune(r):
			size = runLength(text, func(r rune) bool { return isWordRune(r) || r == '_' || r == '-' })
			found = appendIdentifier(found, text[:size])
		}
		text = text[size:]
	}
	return found
}

// Distinct returns list without repeats, in order of first appearance.
func Distinct(list []Term) []Term {
	kept, seen := make([]Term, 0, len(list)), make(map[Term]bool, len(list))
	for _, term := range list {
		if !seen[term] {
			seen[term] = true
			kept = append(kept, term)
		}
	}
	return kept
}

// LatinShare returns how much of text's writing is in the Latin script, from 0 to 1. Text without letters gives 1.
func LatinShare(text string) float32 {
	var latin, all float32
	for _, r := range text {
		switch {
		case !unicode.IsLetter(r):
		case unicode.Is(unicode.Latin, r):
			latin++
			all++
		case isUnspaced(r):
			all += 3 // One such character says about as much as three letters.
		default:
			all++
		}
	}
	if all == 0 {
		return 1
	}
	return latin / all
}

// appendIdentifier adds the parts of retryLoop, retry_loop or retry-loop, and then the whole without its joints.
func appendIdentifier(found []Term, identifier string) []Term {
	var wholeBuffer [maxWordBytes]byte
	whole, parts := wholeBuffer[:0], 0
	for rest := identifier; ; parts++ {
		if rest = strings.TrimLeft(rest, "_-"); rest == "" {
			break
		}
		size, start := partLength(rest), len(whole)
		whole = appendFolded(whole, rest[:size])
		found = appendWord(found, whole[start:])
		rest = rest[size:]
	}
	if parts > 1 {
		found = appendWord(found, whole)
	}
	return found
}

// partLength finds where the first part of an identifier ends: at a joint, a digit's edge or a change of case.
func partLength(identifier string) int {
	var previous rune
	for i, r := range identifier {
		if i > 0 {
			if r == '_' || r == '-' || unicode.IsDigit(r) != unicode.IsDigit(previous) {
				return i
			}
			if unicode.IsUpper(r) && (unicode.IsLower(previous) || startsWord(identifier[i:])) {
				return i
			}
		}
		previous = r
	}
	return len(identifier)
}

// startsWord tells the "Server" of HTTPServer from the "Ls" of URLs.
func startsWord(text string) bool {
	return len(text) > 2 && unicode.IsLower(rune(text[1])) && unicode.IsLower(rune(text[2])) && isASCII(text[:3])
}

func appendFolded(folded []byte, word string) []byte {
	if !isASCII(word) {
		word = norm.NFD.String(word)
	}
	for _, r := range word {
		switch r = unicode.ToLower(r); r {
		case 'ß':
			folded = append(folded, "ss"...)
		case 'æ':
			folded = append(folded, "ae"...)
		case 'œ':
			folded = append(folded, "oe"...)
		case 'ø':
			folded = append(folded, 'o')
		case 'ł':
			folded = append(folded, 'l')
		case 'đ':
			folded = append(folded, 'd')
		case 'ı':
			folded = append(folded, 'i')
		case 'ς':
			folded = append(folded, "σ"...)
		default:
			if accent := r >= 0x300 && r <= 0x36F; !accent {
				folded = utf8.AppendRune(folded, r)
			}
		}
	}
	return folded
}

// appendUnspaced adds each pair of neighbouring characters, and each character that can be a word alone.
func appendUnspaced(found []Term, run string) []Term {
	previous := -1
	for i, r := range run {
		end := i + utf8.RuneLen(r)
		if unicode.Is(unicode.Han, r) || i == 0 && (end == len(run) || unicode.Is(unicode.Hangul, r)) {
			found = append(found, termOf(run[i:end]))
		}
		if previous >= 0 {
			pair := termOf(run[previous:end])
			if strings.ContainsFunc(run[previous:end], func(r rune) bool { return unicode.Is(unicode.Hiragana, r) }) {
				pair |= grammatical
			}
			found = append(found, pair)
		}
		previous = i
	}
	return found
}

func isUnspaced(r rune) bool {
	return r >= 0xE00 && (r == 'ー' ||
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer))
}

func isWordRune(r rune) bool {
	if r < utf8.RuneSelf {
		return r|0x20 >= 'a' && r|0x20 <= 'z' || r >= '0' && r <= '9'
	}
	return (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) && r < 0xFE00) && !isUnspaced(r)
}

func runLength(text string, within func(rune) bool) int {
	for i, r := range text {
		if !within(r) {
			return i
		}
	}
	return len(text)
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
