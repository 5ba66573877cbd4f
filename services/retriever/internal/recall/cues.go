package recall

import (
	"cmp"
	"math"
	"slices"

	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/index"
)

// When to stay silent. The best memory must reach leastBar, and stand out from the crowd, which is the mean of the
// fourth to eighth best. A very strong match always does.
const (
	leastBar    = 0.4
	strongMatch = 0.56
	usualCrowd  = 0.4
	usualBar    = 0.5
	crowdWeight = 1.5
	// Once the best has passed, the next ones may fall short of the bar by leeway, and of the best by maxGap.
	leeway = 0.07
	maxGap = 0.25
)

const crowdFrom, crowdTo = 3, 8

// A store of a few memories has few chance matches, so its bar is a little lower.
const smallStore, smallStoreRelief = 10, 0.04

// CueOptions shape the answer to a Query.
type CueOptions struct {
	Audience
	Limit int
	// Shown holds the ids that the session has seen. They and their near-duplicates are left out.
	Shown   map[string]bool
	Explain bool
	// exact compares the query with every memory, to measure what the first pass loses.
	exact bool
}

// Cues answers a search that someone asked for: the memories that fit a query, best first, and none when nothing does.
func Cues(indexes []*ProjectIndex, query *Query, options CueOptions) []schema.Cue {
	admits := options.filter()
	var found []candidate
	for i := range query.Texts {
		s := newSearch(&query.Texts[i], indexes, admits)
		s.exact = options.exact
		for _, c := range s.weigh(&options) {
			if c.clears() || options.Shown[c.entry().id] {
				found = append(found, c)
			}
		}
	}
	sortByScore(found)
	found = addTriggered(found, indexes, &query.situation, admits, &options)
	found = addOpponents(found, indexes, admits, options.Now)

	chosen := distinctSet{baseline: query.baseline()}
	for i := range found {
		if options.Shown[found[i].entry().id] {
			chosen.add(found[i].location)
		}
	}
	cues := []schema.Cue{}
	for i := 0; i < len(found) && len(cues) < options.Limit; i++ {
		c := &found[i]
		if options.Shown[c.entry().id] || slices.Contains(chosen.locations, c.location) || !chosen.add(c.location) {
			continue
		}
		cue := schema.Cue{Memory: c.memory(&options.Audience), Score: Round(c.score())}
		if options.Explain {
			cue.Explain = c.explain()
		}
		cues = append(cues, cue)
	}
	return cues
}

// weigh returns the nearest memories, best first, each with the bar that it must clear.
func (s *search) weigh(options *CueOptions) []candidate {
	pool := s.gather(max(poolSize, 2*options.Limit))
	s.refine(pool)
	for i := range pool {
		pool[i].weighTrust(options.Now)
	}
	sortByScore(pool)
	bar := s.bar(pool)
	var best float32 // The score of the first that will be served.
	for i := range pool {
		c := &pool[i]
		switch {
		case c.strongOnly:
			c.bar = strongMatch
		case best > 0:
			c.bar = max(bar-leeway, best-maxGap)
		default:
			c.bar = bar
		}
		if c.clears() && !options.Shown[c.entry().id] {
			best = max(best, c.score())
		}
	}
	return pool
}

// bar returns the score that the best of a sorted pool must reach. Copies of one lesson make no crowd.
func (s *search) bar(pool []candidate) float32 {
	distinct := distinctSet{baseline: s.Baseline}
	var crowd float32
	for i := 0; i < len(pool) && len(distinct.locations) < crowdTo; i++ {
		if distinct.add(pool[i].location) && len(distinct.locations) > crowdFrom {
			crowd += pool[i].relevance() / (crowdTo - crowdFrom)
		}
	}
	least := leastBar - smallStoreRelief*(1-saturate(float32(s.documents), smallStore))
	return min(max(usualBar+crowdWeight*(crowd-usualCrowd), least), strongMatch)
}

// addTriggered adds to found, which is sorted, the best memories that the situation sets off.
func addTriggered(found []candidate, indexes []*ProjectIndex, s *situation, admits filter, options *CueOptions) []candidate {
	best := index.NewTop[candidate](max(poolSize, 2*options.Limit) + len(options.Shown))
	for _, fired := range s.fire(indexes, admits) {
		c := candidate{location: fired.location}
		if at := slices.IndexFunc(found, func(f candidate) bool { return f.location == c.location }); at >= 0 {
			c = found[at]
		}
		c.trigger = fired.searchScore
		c.weighTrust(options.Now)
		best.Add(c, c.score())
	}
	found = append(found, best.Items...)
	sortByScore(found)
	return found
}

// sortByScore puts the newer of two equals first.
func sortByScore(list []candidate) {
	slices.SortStableFunc(list, func(a, b candidate) int {
		newerFirst := cmp.Compare(b.entry().trust.learntAt, a.entry().trust.learntAt)
		return cmp.Or(cmp.Compare(b.score(), a.score()), newerFirst)
	})
}

// Round gives a score as it is shown.
func Round(score float32) float64 { return math.Round(float64(score)*1e4) / 1e4 }
