package prose

import "github.com/cairn/cairn/internal/domain/terms"

// TermSet holds the words that carry a text's meaning, without their case or endings.
type TermSet map[terms.Term]bool

// Terms returns the terms of text.
func Terms(text string) TermSet {
	set := TermSet{}
	for _, term := range terms.Of(text) {
		set[term] = true
	}
	return set
}

// Overlap returns the share of part's terms that whole also has. It is 0 when part has none.
func Overlap(part, whole string) float64 {
	wanted := Terms(part)
	return float64(Shared(wanted, Terms(whole))) / float64(max(len(wanted), 1))
}

// Shared counts the terms that are in both sets.
func Shared(a, b TermSet) int {
	shared := 0
	for term := range a {
		if b[term] {
			shared++
		}
	}
	return shared
}
