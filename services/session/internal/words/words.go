// Package words compares short texts by the words that they share.
package words

import (
	"slices"
	"strings"
	"unicode"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

// filler holds the words that say nothing about a text's subject, between spaces.
const filler = " a about again all also an and any are as at be but by can could did do does for from get go had has have how " +
	"i if in into is it its just let me my no not now of ok okay on or our please s should so t than thank thanks that the " +
	"their them then there these they this those to up us was we were what when where which who why will with would yes you your "

// Stems returns the distinct stems of the telling words in text, sorted. Identifiers are split into their
// parts, and each character of a script without spaces counts as a word.
func Stems(text string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(previous) || isUnspaced(r) || isUnspaced(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	var stems []string
	stemmer := snowballstem.NewEnv("")
	for word := range strings.FieldsFuncSeq(spaced.String(), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }) {
		if !strings.Contains(filler, " "+word+" ") {
			stemmer.SetCurrent(word)
			english.Stem(stemmer)
			stems = append(stems, stemmer.Current())
		}
	}
	slices.Sort(stems)
	return slices.Compact(stems)
}

func isUnspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// Coverage returns the share of stems, as Stems gave them, that text has too.
func Coverage(stems []string, text string) float64 {
	// Stemming is the slow part, and most texts do not hold even the start of a stem.
	lower := strings.ToLower(text)
	if !slices.ContainsFunc(stems, func(stem string) bool { return strings.Contains(lower, stem[:max(1, len(stem)-2)]) }) {
		return 0
	}
	shared := 0
	for _, stem := range Stems(text) {
		if _, found := slices.BinarySearch(stems, stem); found {
			shared++
		}
	}
	return float64(shared) / float64(len(stems))
}
