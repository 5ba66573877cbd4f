// Package injected marks the text that Cairn puts before an agent, so that it is never learnt back.
package injected

import (
	"strings"

	"github.com/cairn/cairn/internal/lib/lazy"
)

// The markers around injected text.
const (
	Open  = "<cairn-memory>"
	Close = "</cairn-memory>"
)

var lookalike = lazy.Regexp(`(?i)<(\s*/?\s*cairn-memory)`)

// Wrap puts text between the markers, defusing anything in it that could pass for one.
func Wrap(text string) string {
	if strings.Contains(text, "<") {
		text = lookalike.Get().ReplaceAllString(text, "&lt;$1")
	}
	return Open + "\n" + strings.TrimRight(text, "\n") + "\n" + Close
}

// Strip removes every wrapped block from text. A block that was cut short runs to the end,
// but a marker that is merely mentioned in a sentence is left alone.
func Strip(text string) string {
	if !strings.Contains(text, Open) {
		return text
	}
	var kept strings.Builder
	for {
		before, block, opened := strings.Cut(text, Open)
		kept.WriteString(before)
		if !opened {
			break
		}
		_, after, closed := strings.Cut(block, Close)
		if !closed && !strings.HasPrefix(strings.TrimPrefix(block, "\r"), "\n") {
			kept.WriteString(Open + block)
		}
		text = after
	}
	return strings.TrimSpace(kept.String())
}
