package prose

import (
	"slices"
	"strings"
)

const longestPhrase = 5

// Lexicon sorts phrases into named classes.
type Lexicon struct {
	classes  map[string][]string // by phrase
	prefixes map[string]bool
}

// ParseLexicon reads lines of the form "class: phrase, phrase". An indented line continues the class above it,
// "^" ties a phrase to the start of a sentence, "<comma>" stands for one, and "#" begins a comment line.
func ParseLexicon(text string) *Lexicon {
	lexicon := &Lexicon{classes: map[string][]string{}, prefixes: map[string]bool{}}
	var class string
	for line := range strings.Lines(text) {
		if line[0] == '#' {
			continue
		}
		if line[0] != ' ' {
			class, line, _ = strings.Cut(line, ":")
		}
		for phrase := range strings.SplitSeq(line, ",") {
			lexicon.add(class, strings.Fields(strings.ReplaceAll(phrase, "<comma>", ",")))
		}
	}
	return lexicon
}

func (l *Lexicon) add(class string, words []string) {
	for n := 1; n <= len(words); n++ {
		l.prefixes[strings.Join(words[:n], " ")] = true
	}
	if phrase := strings.Join(words, " "); phrase != "" {
		l.classes[phrase] = append(l.classes[phrase], class)
	}
}

// Classes is the set of classes found in a text, with a repeat for each further match.
type Classes []string

// Has reports whether any of the named classes is present.
func (c Classes) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(c, name) })
}

// Find returns the class of each phrase that occurs in words.
func (l *Lexicon) Find(words []string) Classes {
	if len(words) == 0 {
		return nil
	}
	found := l.appendMatches(nil, "^"+words[0], words[1:])
	for i, word := range words {
		found = l.appendMatches(found, word, words[i+1:])
	}
	return found
}

func (l *Lexicon) appendMatches(found Classes, phrase string, rest []string) Classes {
	for n := 0; l.prefixes[phrase]; n++ {
		found = append(found, l.classes[phrase]...)
		if n == len(rest) || n == longestPhrase {
			break
		}
		phrase += " " + rest[n]
	}
	return found
}
