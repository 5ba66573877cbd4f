// Package sighting decides when what one session showed has been borne out by another.
//
// A sighting is a lesson that is too weak to keep alone: a correction, a reminder, or a passage of narration. It waits
// outside git. When a second session shows the same, the two make a memory, and later ones reinforce it.
package sighting

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/domain/relation"
	"github.com/cairn/cairn/internal/domain/terms"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/extract"
	"github.com/cairn/cairn/services/classifier/internal/prose"
)

// keyPrefix begins the merge key of a memory that sightings are counted towards.
const keyPrefix = "sighting/"

// A new sighting is compared with this many of the latest that its rule found, and judged against the nearest few.
const (
	Compared = 1000
	Judged   = 8
)

// Sighting is one session's showing of a lesson.
type Sighting struct {
	Rule extract.Rule
	// Candidate holds the sighting's own words, evidence and witness. Its Key is set once it counts towards a memory.
	lesson.Candidate
	// Tentative says that it is strong enough to be a tentative memory by itself.
	Tentative bool
	// Vector is of its statement. It is nil if the model was away.
	Vector []byte
}

// Earlier is a stored sighting, as seen from a new one.
type Earlier struct {
	ID int64
	lesson.Candidate
	// Cosine is 0 when the two have no vectors to compare.
	Cosine float32
}

// Outcome is what a new sighting leads to.
type Outcome struct {
	// Candidates go to the committer.
	Candidates []lesson.Candidate
	// Key names the memory that the sighting counts towards, if any. So do those in Counted, from now on.
	Key     string
	Counted []int64
	// Repeated says that the sighting's own session has shown it before, so there is nothing to store.
	Repeated bool
}

// Weigh judges a new sighting against the nearest earlier ones that the same rule found.
func Weigh(next Sighting, nearest []Earlier) Outcome {
	var others []Earlier
	for _, earlier := range nearest {
		switch {
		case !sharesAudience(next.Candidate, earlier.Candidate):
		case earlier.Key != "" && next.Rule == extract.Explanation && relation.Denies(earlier.Statement(), next.Statement()):
			return alone(next) // The committer marks the two as in conflict.
		case !alike(next, earlier):
		case earlier.Witness == next.Witness && !next.Tentative:
			return Outcome{Repeated: true}
		case earlier.Witness != next.Witness:
			others = append(others, earlier)
		}
	}
	if at := slices.IndexFunc(others, func(e Earlier) bool { return e.Key != "" }); at >= 0 && !next.Tentative {
		return Outcome{Key: others[at].Key, Candidates: []lesson.Candidate{borneOut(next.Candidate, next.Rule, others[at].Key)}}
	}
	// Whether one tentative memory is the same as another is for the committer to say, which takes more care.
	others = slices.DeleteFunc(others, func(e Earlier) bool { return e.Key != "" })
	switch {
	case len(others) > 0:
		return together(next, others)
	case next.Tentative:
		return alone(next)
	}
	return Outcome{}
}

// alone makes a tentative memory of one sighting.
func alone(next Sighting) Outcome {
	candidate := next.Candidate
	candidate.Key, candidate.ComparesMeaning = keyOf(candidate), true
	return Outcome{Key: candidate.Key, Candidates: []lesson.Candidate{candidate}}
}

// together makes one memory of several sessions' sightings, in the best of their words.
func together(next Sighting, others []Earlier) Outcome {
	var outcome Outcome
	all := []lesson.Candidate{next.Candidate}
	for _, other := range others {
		all = append(all, other.Candidate)
		outcome.Counted = append(outcome.Counted, other.ID)
	}
	best := next.Candidate
	if !next.Tentative {
		best = slices.MaxFunc(all, byWording)
	}
	outcome.Key = keyOf(best)
	for _, witness := range all {
		candidate := borneOut(best, next.Rule, outcome.Key)
		candidate.Evidence, candidate.Witness = witness.Evidence, witness.Witness
		outcome.Candidates = append(outcome.Candidates, candidate)
	}
	return outcome
}

// byWording prefers a statement to a reproach, and then the more certain, and then the one that says more.
func byWording(a, b lesson.Candidate) int {
	return cmp.Or(
		strings.Count(b.Memory.Content, "?")-strings.Count(a.Memory.Content, "?"),
		cmp.Compare(a.Memory.Confidence, b.Memory.Confidence),
		len(prose.Terms(a.Statement()))-len(prose.Terms(b.Statement())),
	)
}

// borneOut is a sighting as the candidate that it becomes with a second witness.
func borneOut(candidate lesson.Candidate, rule extract.Rule, key string) lesson.Candidate {
	candidate.Key, candidate.ComparesMeaning = key, true
	candidate.Memory.Tentative = false
	if rule == extract.Reminder {
		candidate.AddContext("People have had to ask for this after the agent's work, in more than one session.")
	}
	return candidate
}

func keyOf(candidate lesson.Candidate) string {
	return keyPrefix + memories.TextHash(candidate.Memory.Content)
}

func sharesAudience(a, b lesson.Candidate) bool {
	isPersonal := a.Memory.Scope == schema.ScopePersonal
	sameOwner := !isPersonal || a.Evidence.UserID == b.Evidence.UserID
	return a.Memory.AgentType == b.Memory.AgentType && isPersonal == (b.Memory.Scope == schema.ScopePersonal) && sameOwner
}

// likeness is how close two sightings must be: in meaning, in the terms that they share, and in those as a share of the shorter.
type likeness struct {
	cosine float32
	shared int
	share  float64
}

// likenessFor gives the ways in which two sightings of a rule may be alike. A person's corrections are worded most freely,
// and two accounts of one topic share much without saying the same.
func likenessFor(rule extract.Rule) []likeness {
	switch rule {
	case extract.Correction:
		return []likeness{{cosine: 0.56, shared: 2, share: 0.3}, {cosine: 0.7, shared: 1, share: 0.2}}
	case extract.Reminder:
		return []likeness{{cosine: 0.75, shared: 2, share: 0.6}}
	}
	return []likeness{{cosine: 0.75, shared: 2, share: 0.5}}
}

// alike reports whether two sightings show one lesson.
func alike(next Sighting, earlier Earlier) bool {
	const shareWithoutVectors = 0.8
	a, b := prose.Terms(next.Statement()), prose.Terms(earlier.Statement())
	shared := prose.Shared(a, b)
	share := float64(shared) / float64(max(min(len(a), len(b)), 1))
	sameWords := earlier.Cosine == 0 && shared >= 2 && share >= shareWithoutVectors
	near := sameWords || slices.ContainsFunc(likenessFor(next.Rule), func(needed likeness) bool {
		return earlier.Cosine >= needed.cosine && shared >= needed.shared && share >= needed.share
	})
	// "Don't use that" and "don't use this" share only everyday words.
	sharesSubject := next.Rule != extract.Correction || slices.ContainsFunc(terms.Of(next.Statement()), func(term terms.Term) bool {
		return b[term] && terms.UsualShare(term) == 0
	})
	if !near || !sharesSubject {
		return false
	}
	older, newer := relation.Lesson{Content: earlier.Statement()}, relation.Lesson{Content: next.Statement()}
	if relation.Overturns(older, newer, max(earlier.Cosine, relation.MinCosine)) != relation.Unrelated {
		return false
	}
	return next.Rule != extract.Explanation || !relation.Distinct(older, newer)
}
