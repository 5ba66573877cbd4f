package history

import (
	"math"

	"github.com/cairn/cairn/internal/domain/terms"
	"github.com/cairn/cairn/services/retriever/internal/index"
)

var (
	turnBM25    = index.BM25{K1: 0.9, B: 0.4}
	windowBM25  = index.BM25{K1: 0.5, B: 0.4}
	sessionBM25 = index.BM25{K1: 1.2, B: 0.75}
)

// level scores the query's words over one size of text: turns, turns with their neighbours, or sessions.
type level struct {
	formula   index.BM25
	documents int
	// relativeLength gives a document's length over the mean.
	relativeLength func(document int32) float32

	scores   []float32
	totalIDF float32
	counts   []float32 // Of the word in hand.
	holders  []int32
}

func newLevel(formula index.BM25, slots, documents int, relativeLength func(int32) float32) *level {
	return &level{formula: formula, documents: documents, relativeLength: relativeLength, scores: make([]float32, slots), counts: make([]float32, slots)}
}

func (v *level) count(document int32, times float32) {
	if document < 0 {
		return
	}
	if v.counts[document] == 0 {
		v.holders = append(v.holders, document)
	}
	v.counts[document] += times
}

// finishWord adds the counted word to the scores.
func (v *level) finishWord() {
	holders := float64(len(v.holders))
	idf := float32(math.Log(1 + (float64(v.documents)-holders+0.5)/(holders+0.5)))
	v.totalIDF += idf
	for _, document := range v.holders {
		v.scores[document] += idf * v.formula.Weight(v.counts[document], v.relativeLength(document))
		v.counts[document] = 0
	}
	v.holders = v.holders[:0]
}

// share returns a document's score as a share of what one with every word of the query would get.
func (v *level) share(document int32) float32 { return v.scores[document] / max(v.totalIDF, 1e-9) }

// scoreWords scores all three levels from the one index of turns. Only visible sessions count, so that other people's
// words have no bearing on a score.
func (l *Log) scoreWords(words []terms.Term, visible []bool) (turns, windows, sessions *level) {
	var turnCount, sessionCount, length int
	for number, s := range l.sessions {
		if visible[number] {
			turnCount, sessionCount, length = turnCount+len(s.turns), sessionCount+1, length+s.length
		}
	}
	meanTurn, meanSession := float32(length+1)/float32(turnCount), float32(length+1)/float32(sessionCount)
	turnLength := func(slot int32) float32 {
		if slot < 0 {
			return 0
		}
		return l.turns[slot].length / meanTurn
	}
	turns = newLevel(turnBM25, len(l.turns), turnCount, turnLength)
	windows = newLevel(windowBM25, len(l.turns), turnCount, func(slot int32) float32 {
		return (turnLength(l.turns[slot].before) + turnLength(slot) + turnLength(l.turns[slot].after)) / 3
	})
	sessions = newLevel(sessionBM25, len(l.sessions), sessionCount, func(number int32) float32 {
		return float32(l.sessions[number].length) / meanSession
	})
	for _, word := range words {
		for _, posting := range l.postings(word) {
			if t := &l.turns[posting.Slot()]; t.session != noSession && visible[t.session] {
				turns.count(int32(posting.Slot()), posting.Count())
				sessions.count(t.session, posting.Count())
				for _, slot := range [...]int32{t.before, int32(posting.Slot()), t.after} {
					windows.count(slot, posting.Count())
				}
			}
		}
		turns.finishWord()
		windows.finishWord()
		sessions.finishWord()
	}
	return turns, windows, sessions
}

func (l *Log) postings(word terms.Term) []index.Posting {
	if l.outline != nil {
		return l.outline.keywords.Postings(word)
	}
	return l.keywords.Postings(word)
}
