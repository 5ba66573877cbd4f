package recall

import (
	"slices"
	"time"
)

// disputeStep is how far apart the two sides of a conflict are put.
const disputeStep = 0.001

// addOpponents puts beside each disputed memory in found, which is sorted, those that disagree with it, so that an
// agent is never told only the side that happens to be worded like its query.
func addOpponents(found []candidate, indexes []*ProjectIndex, admits filter, now time.Time) []candidate {
	for _, c := range slices.Clone(found[:min(len(found), poolSize)]) {
		for _, p := range opponents(c.location, indexes) {
			if !admits(p) {
				continue
			}
			at := slices.IndexFunc(found, func(f candidate) bool { return f.location == p })
			if at < 0 {
				at = len(found)
				found = append(found, candidate{location: p})
				found[at].weighTrust(now)
			}
			wanted := c.score() - disputeStep
			if prevails(&p.entry().trust, &c.entry().trust, now) {
				wanted = c.score() + disputeStep
			}
			found[at].dispute += max(0, wanted-found[at].score())
		}
	}
	sortByScore(found)
	return found
}

// prevails reports whether a is likelier than b to be the rule in force.
func prevails(a, b *trust, now time.Time) bool {
	if a.verified() != b.verified() {
		return a.verified()
	}
	return a.learntAt > b.learntAt && (a.corrects || a.confidenceAt(now) >= b.confidenceAt(now))
}

// opponents returns the active memories that one is marked as in conflict with.
func opponents(p location, indexes []*ProjectIndex) (found []location) {
	if !p.entry().trust.disputed {
		return nil
	}
	for _, id := range unpack(p.entry().packed).ConflictsWith {
		if at, has := find(indexes, id); has {
			found = append(found, at)
		}
	}
	return found
}
