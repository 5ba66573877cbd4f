package extract

import (
	"slices"

	"github.com/cairn/cairn/services/classifier/internal/score"
)

// Reason says why a turn yielded no lesson. Reasons are stored and reported, so their spelling is fixed.
type Reason string

// The reasons.
const (
	TooShort   Reason = "too_short"
	Progress   Reason = "progress"
	EditList   Reason = "edit_list"
	Unsettled  Reason = "unsettled"
	NotLasting Reason = "not_lasting"
	Echo       Reason = "echo"
	Disabled   Reason = "disabled"
	Declined   Reason = "declined"
	Sighted    Reason = "sighted"
)

// Explain gives the reason in words.
func (r Reason) Explain() string {
	switch r {
	case TooShort:
		return "too little was said to hold a lesson"
	case Progress:
		return "it reports progress or status"
	case EditList:
		return "it lists what was edited"
	case Unsettled:
		return "it holds plans, options or questions that nobody has accepted"
	case NotLasting:
		return "nothing in it is likely to matter after this task"
	case Echo:
		return "it repeats what Cairn had told the agent"
	case Sighted:
		return "it may hold a lesson, which is kept once another session shows it too"
	case Declined:
		return "the language model found no lesson in it"
	case Disabled:
		return "learning is turned off for this project"
	}
	return string(r)
}

// whySkipped names what most of a response's sentences are doing.
func whySkipped(sentences score.Turn) Reason {
	counts := map[Reason]int{}
	total := 0
	for _, s := range sentences {
		if s.FromPerson || len(s.Words) == 0 {
			continue
		}
		total++
		switch {
		case s.Signals.Has(score.Status):
			counts[Progress]++
		case s.Signals.Has(score.Edit | score.Now):
			counts[EditList]++
		case s.Asks() || s.Signals.Has(score.Offer|score.Proposal):
			counts[Unsettled]++
		}
	}
	reason := slices.MaxFunc([]Reason{Progress, EditList, Unsettled}, func(a, b Reason) int { return counts[a] - counts[b] })
	switch {
	case counts[reason] > 0 && 5*counts[reason] >= total:
		return reason
	case !slices.ContainsFunc(sentences, func(s score.Sentence) bool { return len(s.Words) >= fewestWords }):
		return TooShort
	}
	return NotLasting
}
