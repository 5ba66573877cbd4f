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

// Cues returns the memories that fit a query, best first, and none when nothing does.
func Cues(shelves []*Shelf, query *Query, options CueOptions) []schema.Cue {
	admits := options.filter()
	var found []candidate
	chosen := picks{}
	for i := range query.Asks {
		s := newSearch(&query.Asks[i], shelves, admits)
		s.exact, chosen.baseline = options.exact, s.Baseline
		found = append(found, s.relevant(&options)...)
	}
	sortByScore(found)
	found = addTriggered(found, shelves, &query.situation, admits, &options)
	found = addOpponents(found, shelves, admits, options.Now)

	for i := range found {
		if options.Shown[found[i].entry().id] {
			chosen.add(found[i].place)
		}
	}
	cues := []schema.Cue{}
	for i := 0; i < len(found) && len(cues) < options.Limit; i++ {
		c := &found[i]
		if options.Shown[c.entry().id] || slices.Contains(chosen.places, c.place) || !chosen.add(c.place) {
			continue
		}
		cue := schema.Cue{Memory: c.memory(&options.Audience), Score: round(c.score())}
		if options.Explain {
			cue.Explain = c.explain()
		}
		cues = append(cues, cue)
	}
	return cues
}

// relevant returns the candidates that are good enough to serve, with those the session has seen.
func (s *search) relevant(options *CueOptions) []candidate {
	pool := s.gather(max(poolSize, 2*options.Limit))
	s.refine(pool)
	for i := range pool {
		pool[i].weighStanding(options.Now)
	}
	sortByScore(pool)
	bar := s.bar(pool)
	var passed []candidate
	var best float32 // The score of the first that will be served.
	for _, c := range pool {
		needed := bar
		if c.strongOnly {
			needed = strongMatch
		} else if best > 0 {
			needed = max(bar-leeway, best-maxGap)
		}
		// Dislikes only reorder, so that no reader can silence a memory for the whole team.
		if shown := options.Shown[c.entry().id]; shown || c.score()-min(c.votes, 0) >= needed {
			passed = append(passed, c)
			if !shown {
				best = max(best, c.score())
			}
		}
	}
	return passed
}

// bar returns the score that the best of a sorted pool must reach. Copies of one lesson make no crowd.
func (s *search) bar(pool []candidate) float32 {
	distinct := picks{baseline: s.Baseline}
	var crowd float32
	for i := 0; i < len(pool) && len(distinct.places) < crowdTo; i++ {
		if distinct.add(pool[i].place) && len(distinct.places) > crowdFrom {
			crowd += pool[i].relevance() / (crowdTo - crowdFrom)
		}
	}
	least := leastBar - smallStoreRelief*(1-saturate(float32(s.documents), smallStore))
	return min(max(usualBar+crowdWeight*(crowd-usualCrowd), least), strongMatch)
}

// addTriggered adds to found, which is sorted, the best memories that the situation sets off.
func addTriggered(found []candidate, shelves []*Shelf, s *situation, admits filter, options *CueOptions) []candidate {
	if s.isEmpty() {
		return found
	}
	best := index.NewTop[candidate](max(poolSize, 2*options.Limit) + len(options.Shown))
	for _, shelf := range shelves {
		for _, slot := range shelf.triggeredBy(s) {
			c := candidate{place: place{shelf, slot}}
			if !admits(c.place) {
				continue
			}
			if at := slices.IndexFunc(found, func(f candidate) bool { return f.place == c.place }); at >= 0 {
				c = found[at]
			}
			t := shelf.triggers[slot]
			c.trigger = t.match(s)
			c.weighStanding(options.Now)
			best.Add(c, c.score())
		}
	}
	found = append(found, best.Items...)
	sortByScore(found)
	return found
}

// triggeredBy returns the slots whose triggers match, in order.
func (s *Shelf) triggeredBy(now *situation) (slots []int) {
	for slot, t := range s.triggers {
		if t.match(now) > 0 {
			slots = append(slots, slot)
		}
	}
	slices.Sort(slots)
	return slots
}

// sortByScore puts the newer of two equals first.
func sortByScore(list []candidate) {
	slices.SortStableFunc(list, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.score(), a.score()), cmp.Compare(b.entry().standing.learntAt, a.entry().standing.learntAt))
	})
}

func round(score float32) float64 { return math.Round(float64(score)*1e4) / 1e4 }
