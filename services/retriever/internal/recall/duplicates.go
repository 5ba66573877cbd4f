package recall

import (
	"slices"

	"github.com/cairn/cairn/internal/domain/terms"
)

// Two memories say the same when their vectors or their words nearly coincide, or both largely do.
const (
	sameMeaning    = 0.95
	sameWords      = 0.8
	similarMeaning = 0.85
	similarWords   = 0.45
)

// distinctSet is a list of memories in which no two say the same.
type distinctSet struct {
	// baseline is the cosine that the model gives to unrelated texts.
	baseline  float32
	locations []location
	words     [][]terms.Term
}

// add appends p, and reports whether it did: it does not when p repeats an earlier one.
func (l *distinctSet) add(p location) bool {
	words := distinctWords(p)
	for i := range l.locations {
		if l.saysTheSame(i, p, words) {
			return false
		}
	}
	l.locations = append(l.locations, p)
	l.words = append(l.words, words)
	return true
}

// addAnyway appends p even if it repeats earlier ones, and returns their ids.
func (l *distinctSet) addAnyway(p location) (repeated []string) {
	words := distinctWords(p)
	for i, earlier := range l.locations {
		if earlier != p && l.saysTheSame(i, p, words) {
			repeated = append(repeated, earlier.entry().id)
		}
	}
	l.locations = append(l.locations, p)
	l.words = append(l.words, words)
	return repeated
}

func (l *distinctSet) saysTheSame(earlier int, p location, words []terms.Term) bool {
	var cosine float32
	if p.entry().latin { // The built-in model gives much the same vector to any two texts in a script it cannot read.
		cosine = (p.vector().Cosine(l.locations[earlier].vector()) - l.baseline) / (1 - l.baseline)
	}
	shared := overlap(words, l.words[earlier])
	largelyBoth := cosine >= similarMeaning && shared >= similarWords
	alike := cosine >= sameMeaning || shared >= sameWords || largelyBoth
	return alike && !inConflict(p, l.locations[earlier]) && !bothVouchedFor(p, l.locations[earlier], shared)
}

// bothVouchedFor is true of two memories that a reviewer has verified and that differ in some word, such as a figure.
func bothVouchedFor(a, b location, sharedWords float32) bool {
	return a.entry().trust.reviewed && b.entry().trust.reviewed && sharedWords < 1
}

func distinctWords(p location) []terms.Term {
	words := slices.Clone(p.entry().wording)
	slices.Sort(words)
	return slices.Compact(words)
}

// inConflict reports whether two memories are marked as disagreeing, which an agent should see both sides of.
func inConflict(a, b location) bool {
	return a.entry().trust.disputed && slices.Contains(unpack(a.entry().packed).ConflictsWith, b.entry().id)
}

// overlap returns the Jaccard index of two sorted sets.
func overlap(a, b []terms.Term) float32 {
	shared := 0
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i] < b[j]:
			i++
		case a[i] > b[j]:
			j++
		default:
			shared, i, j = shared+1, i+1, j+1
		}
	}
	return float32(shared) / float32(max(1, len(a)+len(b)-shared))
}
