package recall

import (
	"math"
	"slices"
	"sync"

	"github.com/cairn/cairn/internal/domain/terms"
	"github.com/cairn/cairn/services/retriever/internal/index"
)

const (
	// An index of up to exactUpTo memories is compared in full. In a larger one, only the keywordShortlist best by
	// keyword are, and the nearest by their signs: leastShortlist, and one more for every memoriesPerPlace.
	exactUpTo        = 2048
	leastShortlist   = 160
	memoriesPerPlace = 300
	keywordShortlist = 100

	// A word's rarity is judged as if there were priorMemories more, with the usual words in them.
	// That keeps scores in a store of one memory on the scale of those in a large one.
	priorMemories = 100
	rarestShare   = 0.002
	// plainQueryWeight is the total weight of a long sentence's words. A longer query's matches are scaled down, since
	// it has more chances to match.
	plainQueryWeight = 8
)

var memoryBM25 = index.BM25{K1: 0.7, B: 0.3}

// search is one SearchText's run over the indexes.
type search struct {
	*SearchText
	indexes []*ProjectIndex
	admits  filter
	// exact turns off the first pass.
	exact bool

	documents  int
	words      []terms.Term
	weights    map[terms.Term]float32
	total      float32 // Of the weights.
	damping    float32
	meanLength float32
	// modelTrust is how far the model can be believed on this text, from 0 to 1.
	modelTrust float32
}

func newSearch(text *SearchText, indexes []*ProjectIndex, admits filter) *search {
	s := &search{SearchText: text, indexes: indexes, admits: admits, modelTrust: 1}
	s.words = terms.Distinct(text.terms)
	s.weights = map[terms.Term]float32{}
	var length int
	for _, idx := range indexes {
		s.documents += idx.keywords.Documents()
		length += idx.keywords.TotalLength()
	}
	s.meanLength = float32(length+1) / float32(s.documents+1)
	for _, word := range s.words {
		holders := terms.UsualShare(word) * priorMemories
		for _, idx := range indexes {
			holders += float64(len(idx.keywords.Postings(word)))
		}
		rarity := float32(math.Log(holders/float64(s.documents+priorMemories)+rarestShare) / math.Log(rarestShare))
		s.weights[word] = max(rarity*rarity, 0.001)
		s.total += s.weights[word]
	}
	s.damping = float32(1 / math.Sqrt(float64(max(1, s.total/plainQueryWeight))))
	if !text.Multilingual {
		s.modelTrust = min(1, 0.2+terms.LatinShare(text.Text))
	}
	return s
}

// tally is what a memory has of the query's words: their BM25, and their weight alone.
type tally struct{ bm25, covered float32 }

// scratch is reused between searches. Its tallies are all zero when it is not in use.
type scratch struct {
	tallies []tally
	touched []int32
}

var scratches = sync.Pool{New: func() any { return &scratch{} }}

// gather returns the size best candidates by meaning and keywords.
func (s *search) gather(size int) []candidate {
	best := index.NewTop[candidate](size)
	work := scratches.Get().(*scratch)
	defer scratches.Put(work)
	for _, idx := range s.indexes {
		s.countWords(idx, work)
		for _, slot := range s.contenders(idx, work) {
			c := s.rough(location{idx, slot}, work.tallies[slot])
			if score := c.relevance(); best.Admits(score) && s.admits(c.location) {
				best.Add(c, score)
			}
		}
		for _, slot := range work.touched {
			work.tallies[slot] = tally{}
		}
	}
	return best.Items
}

func (s *search) countWords(idx *ProjectIndex, work *scratch) {
	work.tallies = index.Reach(work.tallies, len(idx.entries))
	work.touched = work.touched[:0]
	for _, word := range s.words {
		weight := s.weights[word]
		for _, posting := range idx.keywords.Postings(word) {
			t := &work.tallies[posting.Slot()]
			if t.covered == 0 {
				work.touched = append(work.touched, int32(posting.Slot()))
			}
			t.covered += weight
			t.bm25 += weight * memoryBM25.Weight(posting.Count(), idx.keywords.Length(posting.Slot())/s.meanLength)
		}
	}
}

// contenders returns the slots that are worth a cosine, in order.
func (s *search) contenders(idx *ProjectIndex, work *scratch) []int {
	if s.exact || len(idx.entries) <= exactUpTo {
		slots := make([]int, len(idx.entries))
		for i := range slots {
			slots[i] = i
		}
		return slots
	}
	allowed := func(slot int) bool { return s.admits(location{idx, slot}) }
	byKeyword := index.NewTop[int](keywordShortlist)
	for _, slot := range work.touched {
		if score := work.tallies[slot].bm25; byKeyword.Admits(score) && allowed(int(slot)) {
			byKeyword.Add(int(slot), score)
		}
	}
	slots := append(idx.table.Near(s.Vector, leastShortlist+len(idx.entries)/memoriesPerPlace, allowed), byKeyword.Items...)
	slices.Sort(slots)
	return slices.Compact(slots)
}
