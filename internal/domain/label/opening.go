package label

import (
	"strings"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/lib/clip"
)

// Force is how firmly a text tells its reader what to do. A greater one is firmer.
type Force int

// The forces.
const (
	Describes Force = iota
	Advises
	Insists
)

// ForceOf reads the first 600 bytes of a text. It uses no regular expression, because an index calls it for every memory.
func ForceOf(text string) Force {
	force, previous := Describes, "."
	for field := range strings.FieldsSeq(strings.ToLower(clip.Start(text, 600))) {
		switch strings.TrimFunc(field, isPunctuation) {
		case "never", "always", "must", "don't", "don’t":
			return Insists
		case "not":
			if previous == "do" {
				return Insists
			}
		case "should", "instead":
			force = Advises
		case "use", "run", "keep", "avoid", "prefer", "put", "no", "only":
			if opensClause := strings.ContainsAny(previous[len(previous)-1:], ".:;-"); opensClause {
				force = Advises
			}
		}
		previous = field
	}
	return force
}

func isPunctuation(r rune) bool { return r < 'a' && strings.ContainsRune(`*_"(),.:;!`, r) }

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
