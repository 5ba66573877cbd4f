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

// picks is a list of memories in which no two say the same.
type picks struct {
	// baseline is the cosine that the model gives to unrelated texts.
	baseline float32
	places   []place
	words    [][]terms.Term
}

// add appends p, and reports whether it did: it does not when p repeats an earlier pick.
func (l *picks) add(p place) bool {
	words := slices.Clone(p.entry().wording)
	slices.Sort(words)
	words = slices.Compact(words)
	for i, earlier := range l.places {
		var cosine float32
		if p.entry().latin { // The built-in model gives much the same vector to any two texts in a script it cannot read.
			cosine = (p.vector().Cosine(earlier.vector()) - l.baseline) / (1 - l.baseline)
		}
		shared := overlap(words, l.words[i])
		if (cosine >= sameMeaning || shared >= sameWords || cosine >= similarMeaning && shared >= similarWords) && !inConflict(p, earlier) {
			return false
		}
	}
	l.places, l.words = append(l.places, p), append(l.words, words)
	return true
}

// inConflict reports whether two memories are marked as disagreeing, which an agent should see both sides of.
func inConflict(a, b place) bool {
	return a.entry().standing.disputed && slices.Contains(unpack(a.entry().packed).ConflictsWith, b.entry().id)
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
