package failure

import (
	"cmp"
	"math"
	"slices"
)

// A clue's score is its weight, moved by these.
var (
	outsideFailedStep = 12.0 // when another step is known to have failed
	laterFailedStep   = 1.5  // a step often fails because the one before it did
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
	var latest, burstEnd [weightCause + 1]int
	for _, c := range slices.Backward(s.clues) {
		if latest[c.weight] == 0 || latest[c.weight]-c.number > sameBurst {
			burstEnd[c.weight] = c.number
		}
		latest[c.weight] = c.number
		distance := float64(s.last - burstEnd[c.weight])
		c.score = float64(c.weight) - penalty - perDoubling*math.Log2(1+distance/nearEnd)
		if c.mark.is(aftermath) {
			c.score -= weightSummary - weightHint + 1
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
