package typed

import (
	"slices"
	"strings"
	"unicode"
)

// words is a text in the form that phrases are matched against: "^ dont use it $". It is in lower case, with no
// punctuation, and its apostrophes are dropped, since people often leave them out.
type words string

func wordsOf(text string) words {
	plain := strings.Map(func(r rune) rune {
		switch {
		case r == '\'' || r == '’':
			return -1
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return ' '
	}, text)
	return words(" ^ " + strings.Join(strings.Fields(plain), " ") + " $ ")
}

func (w words) count() int { return len(strings.Fields(string(w))) - 2 }

// phrases are runs of whole words. "^" ties one to the start of the text and " $" to its end.
type phrases []string

func (p phrases) in(text words) bool {
	return slices.ContainsFunc(p, func(phrase string) bool {
		if opening, anchored := strings.CutPrefix(phrase, "^"); anchored {
			return strings.HasPrefix(string(text), " ^ "+opening+" ")
		}
		return strings.Contains(string(text), " "+phrase+" ")
	})
}

// sentencesOf splits text after each stop and line break. Joined again, the parts are the text.
func sentencesOf(text string) []string {
	var sentences []string
	start := 0
	for i := range len(text) {
		endsSentence := text[i] == ' ' && i > 0 && strings.IndexByte(".!?", text[i-1]) >= 0
		if endsSentence || text[i] == '\n' {
			sentences = append(sentences, text[start:i+1])
			start = i + 1
		}
	}
	if start < len(text) {
		sentences = append(sentences, text[start:])
	}
	return sentences
}

// clausesOf splits text at its stops, commas, colons and dashes.
func clausesOf(text string) []words {
	var clauses []words
	for _, sentence := range sentencesOf(strings.ReplaceAll(text, " - ", ",")) {
		for clause := range strings.FieldsFuncSeq(sentence, func(r rune) bool { return strings.ContainsRune(",;:—–()[]", r) }) {
			if w := wordsOf(clause); w.count() > 0 {
				clauses = append(clauses, w)
			}
		}
	}
	return clauses
}
