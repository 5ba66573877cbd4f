package recall

import (
	"slices"
	"time"

	"github.com/cairn/cairn/internal/domain/terms"
	"github.com/cairn/cairn/services/retriever/internal/index"
)

// A score is on the scale of a cosine. These weigh what is added to it.
const (
	passageWeight = 0.35
	keywordWeight = 0.11
	phraseWeight  = 0.015
	// coverageWorth stands in for the cosine of a memory that has every word of the query, when there is no vector.
	coverageWorth = 0.9
	// literalWorth is the least that such a memory's meaning counts for, since the model is blind to codes and names.
	literalWorth = 0.36
	// A memory that resembles many others is near many queries. It loses blandnessWeight times what its mean cosine
	// with its nearest rivals exceeds usualLikeness by, and gains a little when it stands apart.
	blandnessWeight = 0.33
	usualLikeness   = 0.4
)

const (
	leastLikeness = 0.3
	rivals        = 10
	// poolSize candidates are scored in full.
	poolSize = 32

	confidenceWeight = 0.02
	// A dislike weighs more than a like: a wrong cue costs more than a right one gains by a better place.
	likesWeight, dislikesWeight = 0.06, 0.15
)

// candidate is a memory with the parts of its score.
type candidate struct {
	location
	meaning, passage, keywords, phrases, distinctness float32
	trigger, dispute, confidence, votes               float32
	// strongOnly holds the memory to the bar of a very strong match.
	strongOnly bool
	// bar is the score that it must reach to be served.
	bar float32
}

// clears reports whether the candidate is good enough to serve.
func (c *candidate) clears() bool { return c.scoreBeforeDislikes() >= c.bar }

// scoreBeforeDislikes is what a bar is compared with: dislikes only reorder, so that no reader can silence a memory for the team.
func (c *candidate) scoreBeforeDislikes() float32 { return c.score() - min(c.votes, 0) }

func (c *candidate) relevance() float32 {
	return c.meaning + c.passage + c.keywords + c.phrases + c.distinctness
}

func (c *candidate) score() float32 {
	return c.relevance() + c.trigger + c.dispute + c.confidence + c.votes
}

func (c *candidate) explain() map[string]float64 {
	return map[string]float64{
		"meaning": Round(c.meaning), "passage": Round(c.passage), "keywords": Round(c.keywords), "phrases": Round(c.phrases),
		"distinctness": Round(c.distinctness), "trigger": Round(c.trigger), "dispute": Round(c.dispute),
		"confidence": Round(c.confidence), "votes": Round(c.votes),
	}
}

// weighTrust adds the small parts that settle near-ties.
func (c *candidate) weighTrust(now time.Time) {
	s := &c.entry().trust
	confidence := s.confidenceAt(now)
	c.confidence = confidenceWeight * (confidence + s.outcomes - 0.9)
	c.votes = likesWeight*max(s.approval(), 0) + dislikesWeight*min(s.approval(), 0)
	c.strongOnly = c.strongOnly || confidence < doubtful
}

// rough scores a memory by its whole vector and its words.
func (s *search) rough(p location, t tally) candidate {
	c := candidate{location: p, keywords: keywordWeight * s.damping * t.bm25, strongOnly: s.incidental}
	coverage := t.covered / s.total
	c.meaning = coverageWorth * coverage
	if vector := p.vector(); s.comparable(p) {
		c.meaning = s.modelTrust*s.calibrate(s.Vector.Cosine(vector)) + (1-s.modelTrust)*c.meaning
		c.meaning = max(c.meaning, literalWorth*coverage*coverage*min(1, 2*s.total))
	}
	return c
}

func (s *search) comparable(p location) bool {
	return len(s.Vector.Values) > 0 && len(p.vector().Values) == len(s.Vector.Values)
}

func (s *search) calibrate(cosine float32) float32 { return (cosine - s.Baseline) / (1 - s.Baseline) }

// refine adds the parts that cost too much to compute for every memory.
func (s *search) refine(pool []candidate) {
	for i := range pool {
		c := &pool[i]
		c.phrases = phraseWeight * s.damping * s.sharedPairs(c.entry().wording)
		if !s.comparable(c.location) {
			continue
		}
		if passages := c.entry().passages; passages != nil {
			c.passage = passageWeight * s.modelTrust * (s.calibrate(passages.closest(s.Vector)) - s.calibrate(s.Vector.Cosine(c.vector())))
		}
		c.distinctness = blandnessWeight * s.modelTrust * (usualLikeness - s.likeness(c.location, pool[:min(len(pool), poolSize)]))
	}
}

// sharedPairs weighs the pairs of neighbouring words that the query and a memory both have.
func (s *search) sharedPairs(wording []terms.Term) (weight float32) {
	var counted [][2]terms.Term
	for i := 1; i < len(s.terms); i++ {
		pair := [2]terms.Term{s.terms[i-1], s.terms[i]}
		for j := 1; j < len(wording); j++ {
			if wording[j] == pair[1] && wording[j-1] == pair[0] && !slices.Contains(counted, pair) {
				counted = append(counted, pair)
				weight += min(1, s.weights[pair[0]]+s.weights[pair[1]])
			}
		}
	}
	return weight
}

// likeness returns a memory's mean cosine with its nearest rivals, other than copies of itself.
// Rivals that a small store lacks count as usual.
func (s *search) likeness(p location, pool []candidate) float32 {
	nearest, vector := index.NewTop[float32](rivals), p.vector()
	for i := range pool {
		if cosine := s.calibrate(vector.Cosine(pool[i].vector())); cosine < sameMeaning {
			nearest.Add(cosine, cosine)
		}
	}
	sum := usualLikeness * float32(rivals-len(nearest.Items))
	for _, cosine := range nearest.Items {
		sum += cosine
	}
	return max(leastLikeness, sum/rivals)
}
