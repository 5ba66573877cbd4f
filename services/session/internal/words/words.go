// Package words compares short texts by the words that they share.
package words

import (
	"slices"

	"github.com/cairn/cairn/internal/domain/terms"
)

// Set holds the distinct telling words of a text.
type Set []terms.Term

// Of returns the words of text.
func Of(text string) Set { return terms.Distinct(terms.Of(text)) }

// ShareIn returns the share of the set's words that text has too, from 0 to 1.
func (s Set) ShareIn(text string) float64 {
	others, shared := terms.Of(text), 0
	for _, word := range s {
		if slices.Contains(others, word) {
			shared++
		}
	}
	return float64(shared) / float64(max(1, len(s)))
}
