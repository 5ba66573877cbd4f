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
	formula index.BM25
	// visible counts the documents that the person may see.
	visible  int
	tallies  []tally
	totalIDF float32
	// holders are the documents that have the word in hand.
	holders []int32
}

// tally keeps together all that scoring reads of a document, since a common word visits most of them.
type tally struct {
	// relativeLength is its length over the mean.
	relativeLength float32
	score          float32
	// count is of the word in hand.
	count float32
}

func newLevel(formula index.BM25, slots, visible int) *level {
	return &level{formula: formula, visible: visible, tallies: make([]tally, slots), holders: make([]int32, 0, visible)}
}

func (v *level) count(document int32, times float32) {
	if document < 0 {
		return
	}
	t := &v.tallies[document]
	if t.count == 0 {
		v.holders = append(v.holders, document)
	}
	t.count += times
}

// finishWord adds the counted word to the scores.
func (v *level) finishWord() {
	holders := float64(len(v.holders))
	idf := float32(math.Log(1 + (float64(v.visible)-holders+0.5)/(holders+0.5)))
	v.totalIDF += idf
	for _, document := range v.holders {
		t := &v.tallies[document]
		t.score += idf * v.formula.Weight(t.count, t.relativeLength)
		t.count = 0
	}
	v.holders = v.holders[:0]
}

// finishQuery turns each score into a share of what a document with every word of the query would get.
func (v *level) finishQuery() {
	total := max(v.totalIDF, 1e-9)
	for i := range v.tallies {
		v.tallies[i].score /= total
	}
}

func (v *level) share(document int32) float32 { return v.tallies[document].score }

// scoreWords scores all three levels from the one index of turns. Only visible sessions count, so that other people's
// words have no bearing on a score.
func (l *Log) scoreWords(words []terms.Term, visible []bool) (turns, windows, sessions *level) {
	turns, windows, sessions = l.newLevels(visible)
	for _, word := range words {
		for _, posting := range l.postings(word) {
			if t := &l.turns[posting.Slot()]; t.session != noSession && visible[t.session] {
				turns.count(int32(posting.Slot()), posting.Count())
				sessions.count(t.session, posting.Count())
				windows.count(t.before, posting.Count())
				windows.count(int32(posting.Slot()), posting.Count())
				windows.count(t.after, posting.Count())
			}
		}
		turns.finishWord()
		windows.finishWord()
		sessions.finishWord()
	}
	turns.finishQuery()
	windows.finishQuery()
	sessions.finishQuery()
	return turns, windows, sessions
}

// newLevels measures the documents of the visible sessions.
func (l *Log) newLevels(visible []bool) (turns, windows, sessions *level) {
	var turnCount, sessionCount, length int
	for number := range l.sessions {
		if s := &l.sessions[number]; visible[number] {
			turnCount, sessionCount, length = turnCount+len(s.turns), sessionCount+1, length+s.length
		}
	}
	meanTurn, meanSession := float32(length+1)/float32(turnCount), float32(length+1)/float32(sessionCount)
	turns = newLevel(turnBM25, len(l.turns), turnCount)
	windows = newLevel(windowBM25, len(l.turns), turnCount)
	sessions = newLevel(sessionBM25, len(l.sessions), sessionCount)
	for number := range l.sessions {
		if !visible[number] {
			continue
		}
		sessions.tallies[number].relativeLength = float32(l.sessions[number].length) / meanSession
		for _, slot := range l.sessions[number].turns {
			t := &l.turns[slot]
			turns.tallies[slot].relativeLength = t.length / meanTurn
			for _, window := range [...]int32{t.before, slot, t.after} {
				if window >= 0 {
					windows.tallies[window].relativeLength += t.length / meanTurn / 3
				}
			}
		}
	}
	return turns, windows, sessions
}

func (l *Log) postings(word terms.Term) []index.Posting {
	if l.outline != nil {
		return l.outline.keywords.Postings(word)
	}
	return l.keywords.Postings(word)
}
