package label

import (
	"strings"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/lib/clip"
)

// Instructs reports whether a text tells its reader what to do, as far as its first 600 bytes show.
// It uses no regular expression, because every memory is read with it when an index loads.
func Instructs(text string) bool {
	previous := "."
	for field := range strings.FieldsSeq(strings.ToLower(clip.Start(text, 600))) {
		opensClause := strings.ContainsAny(previous[len(previous)-1:], ".:;-")
		switch strings.Trim(field, `*_"(),.:;!`) {
		case "never", "always", "must", "should", "don't", "don’t", "instead":
			return true
		case "not":
			if previous == "do" {
				return true
			}
		case "use", "run", "keep", "avoid", "prefer", "put", "no", "only":
			if opensClause {
				return true
			}
		}
		previous = field
	}
	return false
}

// Opening returns as many whole sentences from the start of a line as fit in limit characters, which may be none.
func Opening(line string, limit int) string {
	if utf8.RuneCountInString(line) <= limit {
		return line
	}
	var opening string
	for _, end := range sentenceEnd.Get().FindAllStringIndex(clip.Start(line, utf8.UTFMax*(limit+2)), -1) {
		_, stopSize := utf8.DecodeRuneInString(line[end[0]:])
		sentences := line[:end[0]+stopSize]
		if utf8.RuneCountInString(sentences) > limit {
			break
		}
		if endsSentence(line[:end[0]]) {
			opening = sentences
		}
	}
	return opening
}

// endsSentence reports whether a full stop after text is neither an abbreviation's nor inside a code span.
func endsSentence(text string) bool {
	abbreviated := strings.HasSuffix(text, "e.g") || strings.HasSuffix(text, "i.e") || strings.HasSuffix(text, " vs")
	return !abbreviated && strings.Count(text, "`")%2 == 0
}
