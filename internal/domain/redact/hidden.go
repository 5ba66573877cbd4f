package redact

import "strings"

// Colour codes and zero-width characters can stand between a name and its value, or inside a token. Later stages
// drop them, so secrets are also looked for in the text as a terminal would show it.

const longestEscape = 2048

// hiddenLength returns the length of the sequence at the start of text that a terminal would not show, or 0.
func hiddenLength(text string) int {
	switch text[0] {
	case '\x1b':
		return 1 + escapeLength(text[1:])
	case '[': // a colour whose escape byte was lost on the way
		return colourLength(text)
	case '^', '\\', "␛"[0], "\uFFFD"[0], "\u00AD"[0]:
	default:
		return 0
	}
	for _, spelt := range [...]string{"^[", `\u001b`, `\u001B`, `\x1b`, `\x1B`, `\033`, `\e`, "␛"} {
		if rest, ok := strings.CutPrefix(text, spelt); ok && strings.HasPrefix(rest, "[") {
			return len(spelt) + escapeLength(rest)
		}
	}
	// U+FFFD is among these because it stands for NUL, which is every other byte of UTF-16 text.
	for _, invisible := range [...]string{"\u200B", "\u200C", "\u200D", "\u2060", "\uFEFF", "\u00AD", "\uFFFD"} {
		if strings.HasPrefix(text, invisible) {
			return len(invisible)
		}
	}
	return 0
}

// escapeLength returns how much of the text after an escape byte belongs to its sequence.
func escapeLength(text string) int {
	text = window(text, 0, longestEscape)
	end := 0
	switch window(text, 0, 1) {
	case "":
		return 0
	case "[":
		end = runEnd(text, 1, func(c byte) bool { return ' ' <= c && c < '@' })
	case "]": // a title or a link, which runs to a bell or to the next escape
		end = runEnd(text, 1, func(c byte) bool { return c >= ' ' })
		if window(text, end, 1) != "\a" {
			return end
		}
	case "(", ")":
		end = 1
	}
	if end < len(text) && text[end] < 0x7f && text[end] != '\x1b' && text[end] != '\n' {
		end++ // the sequence's last byte
	}
	return end
}

func colourLength(text string) int {
	end := runEnd(window(text, 0, 24), 1, func(c byte) bool { return isDigit(c) || c == ';' })
	if end > 1 && window(text, end, 1) == "m" {
		return end + 1
	}
	return 0
}

// shownText is a text without its hidden sequences.
type shownText struct {
	text     string
	original string
}

// asShown reports false when nothing in text is hidden.
func asShown(text string) (shownText, bool) {
	var shown strings.Builder
	copied := 0
	for at := 0; at < len(text); at++ {
		if text[at] >= '_' && text[at] < 0x80 || text[at] >= ' ' && text[at] < '[' {
			continue // the common case, kept out of the call below
		}
		if length := hiddenLength(text[at:]); length > 0 {
			if copied == 0 {
				shown.Grow(len(text))
			}
			shown.WriteString(text[copied:at])
			copied = at + length
			at = copied - 1
		}
	}
	if copied == 0 {
		return shownText{}, false
	}
	shown.WriteString(text[copied:])
	return shownText{text: shown.String(), original: text}, true
}

// inOriginal returns where spans of the shown text stand in the original. They must be in order, and not overlap.
func (s shownText) inOriginal(spans []span) []span {
	shown, original := 0, 0
	locate := func(offset int) int {
		for {
			if length := hiddenLength(s.original[original:]); length > 0 {
				original += length
			} else if shown == offset {
				return original
			} else {
				shown++
				original++
			}
		}
	}
	located := make([]span, len(spans))
	for i, secret := range spans {
		located[i].start = locate(secret.start)
		located[i].end = locate(secret.end-1) + 1
	}
	return located
}
