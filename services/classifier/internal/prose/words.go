package prose

import (
	"strings"
	"unicode"
)

// Placeholders stand for names and figures, so that what is learnt about one repository holds for another.
const (
	CodeWord   = "<code>"
	PathWord   = "<path>"
	NumberWord = "<number>"
	HashWord   = "<hash>"
	LinkWord   = "<link>"
)

// Words returns text's words in lower case, with its punctuation, and with placeholders for code, paths and numbers.
func Words(text string) []string {
	words := make([]string, 0, len(text)/5)
	for text != "" {
		before, rest, opened := strings.Cut(text, "`")
		code, after, closed := strings.Cut(rest, "`")
		if !opened || !closed {
			return appendPlain(words, text)
		}
		words = appendPlain(words, before)
		if code != "" {
			words = append(words, codePlaceholder(code))
		}
		text = after
	}
	return words
}

func codePlaceholder(code string) string {
	if kind := placeholder(code); kind != "" && !strings.Contains(code, " ") {
		return kind
	}
	return CodeWord
}

func appendPlain(words []string, text string) []string {
	for field := range strings.FieldsSeq(text) {
		core := strings.TrimFunc(field, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
		if core == "" {
			if mark := strings.Trim(field, "*_()\"'"); mark != "" && len(mark) <= 4 {
				words = append(words, mark)
			}
			continue
		}
		word := placeholder(core)
		if word == "" {
			word = withApostrophe(strings.ReplaceAll(strings.ToLower(core), "’", "'"))
		}
		words = append(words, word)
		if tail := strings.TrimRight(field, "*_)\"'”"); strings.ContainsAny(tail[len(tail)-1:], ",:;?!") {
			words = append(words, tail[len(tail)-1:])
		}
	}
	return words
}

// withApostrophe puts back the one that people leave out of "don't" and its kin.
func withApostrophe(word string) string {
	switch word {
	case "dont", "doesnt", "didnt", "cant", "wont", "isnt", "arent", "shouldnt", "mustnt":
		return word[:len(word)-1] + "'t"
	case "weve":
		return "we've"
	}
	return word
}

func placeholder(word string) string {
	switch {
	case strings.Contains(word, "://"):
		return LinkWord
	case len(word) >= 7 && strings.Trim(word, "0123456789abcdef") == "" && strings.ContainsAny(word, "0123456789"):
		return HashWord
	case word[0] >= '0' && word[0] <= '9':
		return NumberWord
	case isPath(word):
		return PathWord
	case IsIdentifier(word):
		return CodeWord
	}
	return ""
}

func isPath(word string) bool {
	dot := strings.LastIndexByte(word, '.')
	if dot < 0 || len(word) < 5 {
		return strings.Count(word, "/") >= 2
	}
	extension, _, _ := strings.Cut(word[dot+1:], ":")
	return strings.Contains(word, "/") || len(extension) <= 4 && strings.TrimFunc(extension, unicode.IsLower) == ""
}

// IsIdentifier reports whether word is spelt as only code is: camelCase, snake_case or a call.
func IsIdentifier(word string) bool {
	afterLower := false
	for _, r := range word {
		if r == '_' || r == '(' || afterLower && unicode.IsUpper(r) {
			return true
		}
		afterLower = unicode.IsLower(r)
	}
	return false
}
