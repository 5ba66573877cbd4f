package offer

import (
	"cmp"
	"slices"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/pkg/schema"
)

// Signal is one thing that is known of how a memory fared: a verdict, a vote, or Unheeded.
type Signal string

// Unheeded is a session that met the failure which it had been warned of.
const Unheeded Signal = "unheeded"

// weight is positive for a signal in a memory's favour. A verdict of irrelevant is the unit.
func (s Signal) weight() float32 {
	switch s {
	case Signal(lesson.Helped):
		return 3
	case Signal(schema.VoteLike):
		return 2
	case Signal(lesson.Unused):
		return 0.5
	case Unheeded:
		return -0.5
	case Signal(lesson.Irrelevant):
		return -1
	case Signal(lesson.Wrong), Signal(schema.VoteDislike):
		return -2
	}
	return 0
}

// The bounds of what a track record adds to a bar, or takes from it.
const (
	mostRaised  = 0.6
	mostLowered = 0.12
)

// A trigger is common when it has fired in this share of a person's latest sessions, of which there are enough to tell.
const (
	commonShare    = 2.0 / 3
	enoughSessions = 6
)

// Tally counts one signal that one person's sessions gave a memory, when it came by one cause.
type Tally struct {
	MemoryID string
	UserID   string
	Cause
	Signal Signal
	Count  int
}

// Firings counts the sessions, among a person's latest, in which a cause called a memory up.
type Firings struct {
	MemoryID string
	Cause
	Sessions int
}

// TrackRecords says how some memories have fared, as it bears on one person. Its zero value knows nothing.
type TrackRecords struct {
	UserID  string
	Tallies []Tally
	// Firings are counted over LatestSessions of the person's sessions.
	Firings        []Firings
	LatestSessions int
}

// opinion sums the signals for and against a memory.
type opinion struct{ good, bad float32 }

// shift is what an opinion adds to a bar. One bad signal is forgiven, and good ones outweigh bad ones in proportion.
func (o opinion) shift() float32 {
	total := o.good + o.bad + 2
	if o.good > o.bad {
		return -2 * mostLowered * (o.good - o.bad) / total
	}
	return max(o.bad-o.good-1, 0) / total
}

// shift returns what a memory's track record adds to the bar for a cause. The person's own record counts in full.
// The team's counts without its harshest member, so that nobody can silence a memory for everyone.
func (r TrackRecords) shift(memoryID string, cause Cause) float32 {
	byPerson := map[string]opinion{}
	for _, t := range r.Tallies {
		if t.MemoryID != memoryID {
			continue
		}
		o := byPerson[t.UserID]
		weight := t.Signal.weight() * float32(t.Count) * bearing(t, cause)
		o.good += max(weight, 0)
		o.bad += max(-weight, 0)
		byPerson[t.UserID] = o
	}
	var team, harshest float32
	for _, o := range byPerson {
		team += o.shift()
		harshest = max(harshest, o.shift())
	}
	team = (team - harshest) / float32(max(2, len(byPerson)-1))
	if own := byPerson[r.UserID].shift(); own != 0 {
		team = own + team/2
	}
	return min(max(team, -mostLowered), mostRaised)
}

// bearing says how far a tally speaks of a cause, from 0 to 1.
func bearing(t Tally, cause Cause) float32 {
	switch {
	case t.Signal == Unheeded && cause.Kind == Error:
		return 0 // The failure is real, so its fix is still wanted when it happens.
	case t.Cause == cause, t.Cause == Cause{}, t.Signal == Signal(lesson.Wrong):
		return 1
	case t.Kind == Briefing && t.Signal == Signal(lesson.Irrelevant):
		return 0 // Most sessions do not need most of their briefing, which says nothing against a trigger.
	}
	return 0.25
}

// isCommon reports whether a trigger fires in most of the person's sessions, and has not been found to help.
func (r TrackRecords) isCommon(memoryID string, cause Cause) bool {
	if cause.Trigger == "" || cause.Kind == Error || r.LatestSessions < enoughSessions || r.shift(memoryID, cause) < 0 {
		return false
	}
	return slices.ContainsFunc(r.Firings, func(f Firings) bool {
		return f.MemoryID == memoryID && f.Cause == cause && float64(f.Sessions) >= commonShare*float64(r.LatestSessions)
	})
}

// Ranked is a memory with its rank in a briefing, counted in independent sightings.
type Ranked struct {
	Memory schema.Memory
	Rank   float32
}

const (
	// leftOutAt is the shift at which a memory leaves a briefing, however much room there is.
	leftOutAt = 0.5
	// shiftRank turns a shift into sightings.
	shiftRank = 8
)

// Brief returns up to limit of the candidates, reordered by their track records.
func Brief(candidates []Ranked, records TrackRecords, limit int) []schema.Memory {
	var kept []Ranked
	for _, c := range candidates {
		if shift := records.shift(c.Memory.ID, Cause{Kind: Briefing}); shift < leftOutAt {
			kept = append(kept, Ranked{c.Memory, c.Rank - shiftRank*shift})
		}
	}
	slices.SortStableFunc(kept, func(a, b Ranked) int { return cmp.Compare(b.Rank, a.Rank) })
	top := make([]schema.Memory, min(len(kept), limit))
	for i := range top {
		top[i] = kept[i].Memory
	}
	return top
}
