package recall

import "slices"

// amendmentsFirst puts before each disputed memory the later ones that were stated as its amendment, at its score.
// An amendment is often worded so differently that the query finds only the rule that it changed.
func amendmentsFirst(found []candidate, admits filter) []candidate {
	if !slices.ContainsFunc(found, func(c candidate) bool { return c.entry().standing.disputed }) {
		return found
	}
	var ordered []candidate
	for _, c := range found {
		if c.entry().standing.disputed {
			ordered = append(ordered, c.amendments(admits)...)
		}
		ordered = append(ordered, c)
	}
	return ordered
}

// amendments is empty for a memory that a person verified, since nothing automatic may outrank that.
func (c candidate) amendments(admits filter) (later []candidate) {
	memory := unpack(c.entry().packed)
	for _, id := range memory.ConflictsWith {
		slot, held := c.shelf.slots.Find(id)
		other := c
		other.place = place{c.shelf, slot}
		if held && !memory.HumanVerified && other.entry().standing.amends && other.entry().standing.learntAt > c.entry().standing.learntAt && admits(other.place) {
			later = append(later, other)
		}
	}
	return later
}
