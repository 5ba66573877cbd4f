package failure

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// A clue's score is its weight, moved by these.
const (
	outsideFailedStep = 8.0  // when another step is known to have failed
	laterFailedStep   = 1.5  // a step often fails because the one before it did
	bareListing       = 0.5  // a test that is named with no message
	perDoubling       = 0.7  // of the distance from the step's end
	nearEnd           = 40.0 // lines, within which distance hardly counts
	sameBurst         = 40   // lines between errors that count as one run of them
	alsoRanMargin     = 5.0  // below the best score, past which a clue is not reported
)

// rank gives the clues of at least the given weight, best first.
func rank(steps []*step, least uint8) []*clue {
	anyFailed := slices.ContainsFunc(steps, (*step).failed)
	var ranked []*clue
	failedBefore := false
	for _, s := range steps {
		penalty := 0.0
		switch {
		case s.failed() && failedBefore:
			penalty = laterFailedStep
		case !s.failed() && anyFailed:
			penalty = outsideFailedStep
		case !s.failed() && s != steps[len(steps)-1]:
			penalty = laterFailedStep
		}
		failedBefore = failedBefore || s.failed()
		scoreClues(s, penalty)
		for _, c := range s.clues {
			if c.weight >= least && (c.weight > weightHint || s.failed()) {
				ranked = append(ranked, c)
			}
		}
		if s.failed() && least <= weightSummary {
			ranked = append(ranked, lastWords(s, penalty))
		}
	}
	slices.SortStableFunc(ranked, func(a, b *clue) int { return cmp.Compare(b.score, a.score) })
	return ranked
}

// scoreClues favours what is near the end of a step. A run of errors counts from its last, so that its first leads.
func scoreClues(s *step, penalty float64) {
	for _, c := range s.clues {
		distance := float64(s.last - c.burst.end)
		c.score = float64(c.weight) - penalty - perDoubling*math.Log2(1+distance/nearEnd)
		switch {
		case c.mark.is(aftermath):
			c.score -= weightSummary - weightHint + 1
		case slices.ContainsFunc(c.before, isGinkgoVerdict):
			c.score -= weightCause - weightSummary
		case c.mark.is(opensTest) && !slices.ContainsFunc(testReport(c.after), isError):
			c.score -= bareListing
		}
	}
}

// lastWords stands in for the error of a failed step that printed none that is recognised.
func lastWords(s *step, penalty float64) *clue {
	at := len(s.tail) - 1
	for at > 0 && s.tail[at].mark.is(endsStep|aftermath|frame) {
		at--
	}
	return &clue{line: s.tail[at], before: s.tail[max(0, at-linesBefore):at], after: s.tail[at+1:], step: s, score: weightHint - 0.5 - penalty}
}

// isGinkgoVerdict recognises the line after which go test blames the whole suite for a spec that is reported above.
func isGinkgoVerdict(l line) bool { return strings.HasPrefix(l.text, "FAIL! -- ") }
