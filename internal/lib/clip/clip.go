// Package clip shortens text to a limit, without splitting a character.
package clip

import "strings"

// Middle shortens text to limit bytes by cutting out its middle. The result shares no memory with text.
func Middle(text string, limit int) string {
	const gap = "\n…\n"
	if len(text) <= limit {
		return strings.Clone(strings.ToValidUTF8(text, "\ufffd"))
	}
	half := (limit - len(gap)) / 2
	return strings.ToValidUTF8(text[:half], "") + gap + strings.ToValidUTF8(text[len(text)-half:], "")
}
