package recall

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/index"
	"github.com/cairn/cairn/services/retriever/internal/offer"
)

// A memory's rank in a briefing is counted in independent sightings. These say how many sightings other things are worth.
const (
	alwaysRank   = 1000
	mostSighted  = 100
	verifiedRank = 1.5
	// Successful uses are worth up to helpRank, and half of that at helpHalfway of them.
	helpRank, helpHalfway = 4, 3

	// The rest settle the order of lessons that are about equally sighted.
	forceRank    = 0.12  // For advice, and again for a firm rule.
	mistakeRank  = 0.4   // What one agent got wrong, the next is likely to.
	pathRank     = -0.15 // An edit can call it up in time. A command's or an error's cue comes with the result.
	scopedRank   = -0.7  // Its rule file holds only for some folders.
	pointerRank  = -0.3  // It only says where to look.
	disputedRank = -0.3
)

// supportOf returns the part of a memory's rank that changes only when the memory does.
func supportOf(r *memories.Record) float32 {
	support := float32(min(max(r.Sightings, 1), mostSighted)) + helpRank*saturate(float32(r.SuccessCount), helpHalfway)
	if r.Always {
		support += alwaysRank
	}
	if r.HumanVerified {
		support += verifiedRank
	}
	support += forceRank * float32(label.ForceOf(r.Title+".\n"+r.Content))
	if r.Type == schema.TypeMistake {
		support += mistakeRank
	}
	switch hasPaths := len(r.Triggers.Paths) > 0; {
	case hasPaths && r.Source == schema.SourceImport:
		support += scopedRank
	case hasPaths:
		support += pathRank
	}
	if r.Type == schema.TypeCue || strings.Contains(r.Content, "](") {
		support += pointerRank
	}
	if len(r.ConflictsWith) > 0 && !r.Corrects {
		support += disputedRank
	}
	return support
}

// briefingRank leaves out how often the memory has been served, since that would feed on itself.
func (t *trust) briefingRank(now time.Time) float32 {
	return t.support + t.confidenceAt(now) + 2*t.outcomes + 0.5*t.approval()
}

// Briefing returns up to limit memories that are most worth knowing, best first, and how many there were to choose
// from. Near-duplicates, and doubtful and tentative memories, are left out.
func Briefing(indexes []*ProjectIndex, audience Audience, limit int, baseline float32) (top []offer.Ranked, eligible int) {
	type ranked struct {
		location
		rank float32
	}
	admits := audience.filter()
	best := index.NewTop[ranked](3*limit + poolSize)
	for _, idx := range indexes {
		for slot := len(idx.entries) - 1; slot >= 0; slot-- { // Of equals, the later loaded are kept.
			at, t := location{idx, slot}, &idx.entries[slot].trust
			if t.tentative || t.confidenceAt(audience.Now) < doubtful || !admits(at) {
				continue
			}
			eligible++
			rank := t.briefingRank(audience.Now)
			best.Add(ranked{at, rank}, rank)
		}
	}
	slices.SortStableFunc(best.Items, func(a, b ranked) int {
		newerFirst := cmp.Compare(b.entry().trust.learntAt, a.entry().trust.learntAt)
		return cmp.Or(cmp.Compare(b.rank, a.rank), newerFirst)
	})
	chosen := distinctSet{baseline: baseline}
	for _, r := range best.Items {
		if len(top) < limit && chosen.add(r.location) {
			top = append(top, offer.Ranked{Memory: r.memory(&audience), Rank: r.rank})
		}
	}
	return top, eligible
}
