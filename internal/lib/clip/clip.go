// Package clip shortens text to a limit, without splitting a character.
//
// Start, End, Middle and Bytes count bytes, for text that is stored or sent. Chars, Line and Words count
// characters, for text that people read. A mark that shows the cut counts towards the limit.
package clip

import (
	"strings"
	"unicode/utf8"
)

const ellipsis = "…"

// Start keeps the first limit bytes of text, with no mark. It drops bytes that are not UTF-8.
func Start(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "")
}

// End keeps the last limit bytes of text, with no mark. It drops bytes that are not UTF-8.
func End(text string, limit int) string {
	return strings.ToValidUTF8(text[max(0, len(text)-limit):], "")
}

// Middle shortens text to limit bytes by cutting out its middle. The result shares no memory with text.
func Middle(text string, limit int) string {
	const gap = "\n…\n"
	if len(text) <= limit {
		return strings.Clone(strings.ToValidUTF8(text, "\ufffd"))
	}
	half := max(0, limit-len(gap)) / 2
	return Start(text, half) + gap + End(text, half)
}

// Bytes shortens text to limit bytes, ending in an ellipsis if anything was dropped.
func Bytes(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return Start(text, max(0, limit-len(ellipsis))) + ellipsis
}

// Chars shortens text to limit characters, of which the last is an ellipsis if anything was dropped.
func Chars(text string, limit int) string {
	count, previous := 0, 0
	for at := range text {
		if count == limit {
			return text[:previous] + ellipsis
		}
		count++
		previous = at
	}
	return text
}

// Line puts text on one line, with single spaces, and shortens it as Chars does.
func Line(text string, limit int) string {
	return Chars(strings.Join(strings.Fields(text), " "), limit)
}

// Words is Chars, but cuts between words unless that would lose more than half of what fits.
func Words(text string, limit int) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	fits := string([]rune(text)[:limit])
	space := strings.LastIndexByte(fits, ' ')
	if space <= len(fits)/2 {
		return Chars(text, limit)
	}
	return strings.TrimRight(fits[:space], " ,:;("+ellipsis) + ellipsis
}
