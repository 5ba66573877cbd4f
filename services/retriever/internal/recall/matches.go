package recall

import (
	"cmp"
	"slices"

	"github.com/cairn/cairn/services/retriever/internal/index"
	"github.com/cairn/cairn/services/retriever/internal/offer"
)

// How many memories that a session has not seen are put forward, by their triggers and for each text.
const (
	maxTriggerMatches = 16
	maxTextMatches    = 5
)

// Matches returns the evidence for each memory that a query may call up, strongest first, for package offer to judge.
// A memory can appear once for its triggers and once for each text. With options.Explain, weak matches are kept too.
func Matches(indexes []*ProjectIndex, query *Query, options CueOptions) []offer.Match {
	admits := options.filter()
	found := triggerMatches(indexes, query, admits, &options)
	for i := range query.Texts {
		found = append(found, textMatches(newSearch(&query.Texts[i], indexes, admits), query.isLong, &options)...)
	}
	slices.SortStableFunc(found, func(a, b match) int { return cmp.Compare(b.Strength(), a.Strength()) })
	found = withOpponents(found, indexes, admits)
	if len(found) == 0 {
		return nil
	}

	seen := distinctSet{baseline: query.baseline()}
	for id := range options.Shown {
		if at, has := find(indexes, id); has {
			seen.locations = append(seen.locations, at)
			seen.words = append(seen.words, distinctWords(at))
		}
	}
	matches := make([]offer.Match, len(found))
	for i, f := range found {
		matches[i] = f.Match
		matches[i].Memory = f.at.memory(&options.Audience)
		matches[i].Reflected = f.at.entry().trust.reflected
		matches[i].Copies = seen.addAnyway(f.at)
		matches[i].Excluded = options.exclusion(f.at.idx.labels[f.at.slot].Value())
	}
	return matches
}

// match is an offer.Match whose memory is still packed.
type match struct {
	offer.Match
	at location
}

func triggerMatches(indexes []*ProjectIndex, query *Query, admits filter, options *CueOptions) []match {
	best := index.NewTop[match](max(maxTriggerMatches, 2*options.Limit) + len(options.Shown))
	for _, f := range query.situation.fire(indexes, admits) {
		t := &f.entry().trust
		// Between equal triggers, the better supported lesson goes first. A guard must never be crowded out.
		priority := f.Strength() + 0.01*saturate(t.briefingRank(options.Now), 4)
		if f.commandRuns && t.guards {
			priority += 2
		}
		best.Add(match{offer.Match{Evidence: f.Evidence, CommandRuns: f.commandRuns}, f.location}, priority)
	}
	return best.Items
}

func textMatches(s *search, inLongPrompt bool, options *CueOptions) (found []match) {
	kind := offer.Prompt
	if s.incidental {
		kind = offer.Output
	}
	bestSeen := false
	for _, c := range s.weigh(options) {
		if len(found) == maxTextMatches {
			break
		}
		if c.clears() || options.Explain {
			evidence := offer.Evidence{Cause: offer.Cause{Kind: kind}, Similarity: c.scoreBeforeDislikes()}
			evidence.Loose = inLongPrompt
			found = append(found, match{offer.Match{Evidence: evidence, SearchBar: c.bar, RunnerUp: bestSeen}, c.location})
		}
		bestSeen = bestSeen || !c.entry().trust.tentative
	}
	return found
}

// withOpponents puts after each disputed memory those that disagree with it, so that an agent hears both sides.
func withOpponents(found []match, indexes []*ProjectIndex, admits filter) (all []match) {
	for _, m := range found {
		all = append(all, m)
		for _, at := range opponents(m.at, indexes) {
			if admits(at) && len(all) < len(found)+maxTriggerMatches {
				evidence := offer.Evidence{Cause: offer.Cause{Kind: offer.Dispute}}
				all = append(all, match{offer.Match{Evidence: evidence, Opposes: m.at.entry().id}, at})
			}
		}
	}
	return all
}
