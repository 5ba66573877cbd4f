package recall

import (
	"cmp"
	"slices"

	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/index"
)

// Briefing returns up to limit memories that are most worth knowing, best first, and how many there were to choose
// from. Near-duplicates and doubtful memories are left out.
func Briefing(shelves []*Shelf, audience Audience, limit int, baseline float32) (top []schema.Memory, eligible int) {
	type ranked struct {
		place
		worth float32
	}
	admits := audience.filter()
	best := index.NewTop[ranked](3*limit + poolSize)
	for _, shelf := range shelves {
		for slot := len(shelf.entries) - 1; slot >= 0; slot-- { // Of equals, the later loaded are kept.
			e := &shelf.entries[slot]
			if confidence := e.standing.confidenceAt(audience.Now); confidence >= doubtful && admits(place{shelf, slot}) {
				eligible++
				worth := e.standing.worth(confidence)
				best.Add(ranked{place{shelf, slot}, worth}, worth)
			}
		}
	}
	slices.SortStableFunc(best.Items, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(b.worth, a.worth), cmp.Compare(b.entry().standing.learntAt, a.entry().standing.learntAt))
	})
	chosen := picks{baseline: baseline}
	for _, r := range best.Items {
		if len(top) < limit && chosen.add(r.place) {
			top = append(top, r.memory(&audience))
		}
	}
	return top, eligible
}
