package history

import (
	"bytes"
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
	return &level{formula: formula, visible: visible, tallies: make([]tally, slots)}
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

// finishWord adds the counted word to the scores. visibleHolders includes the documents that are not being scored.
func (v *level) finishWord(visibleHolders int) {
	holders := float64(visibleHolders)
	idf := float32(math.Log(1 + (float64(v.visible)-holders+0.5)/(holders+0.5)))
	v.totalIDF += idf
	for _, document := range v.holders {
		t := &v.tallies[document]
		t.score += idf * v.formula.Weight(t.count, t.relativeLength)
		t.count = 0
	}
	v.holders = v.holders[:0]
}

// share is a document's score as a part of what one with every word of the query would get.
func (v *level) share(document int32) float32 {
	return v.tallies[document].score / max(v.totalIDF, 1e-9)
}

// wordSpread is where one of the query's words occurs.
type wordSpread struct {
	postings []index.Posting
	// turns and windows count the visible ones that hold it.
	turns, windows int
}

// scoreSessions scores whole sessions from the index of turns, and notes each word's spread for scoreTurns.
// Only visible sessions count, so that other people's words have no bearing on a score.
func (r *ranking) scoreSessions() {
	l := r.log
	isVisible := make([]bool, len(l.sessions))
	r.sessions = newLevel(sessionBM25, len(l.sessions), len(r.visible))
	_, length := r.visibleSize()
	meanLength := float32(length+1) / float32(len(r.visible))
	for _, number := range r.visible {
		isVisible[number] = true
		r.sessions.tallies[number].relativeLength = float32(l.sessions[number].length) / meanLength
	}
	inWindow := make([]byte, 1+len(l.turns)) // by slot + 1, so that a missing neighbour needs no branch
	for _, word := range r.words {
		spread := wordSpread{postings: l.postings(word)}
		clear(inWindow)
		for _, posting := range spread.postings {
			t := &l.turns[posting.Slot()]
			if t.session == noSession || !isVisible[t.session] {
				continue
			}
			r.sessions.count(t.session, posting.Count())
			spread.turns++
			inWindow[t.before+1], inWindow[posting.Slot()+1], inWindow[t.after+1] = 1, 1, 1
		}
		spread.windows = bytes.Count(inWindow[1:], []byte{1})
		r.sessions.finishWord(len(r.sessions.holders))
		r.spreads = append(r.spreads, spread)
	}
}

// scoreTurns scores the turns of some visible sessions, alone and with their neighbours.
func (r *ranking) scoreTurns(sessions []int32) {
	l := r.log
	turnCount, length := r.visibleSize()
	meanLength := float32(length+1) / float32(turnCount)
	r.turns = newLevel(turnBM25, len(l.turns), turnCount)
	r.windows = newLevel(windowBM25, len(l.turns), turnCount)
	isScored := make([]bool, len(l.turns))
	for _, number := range sessions {
		for _, slot := range l.sessions[number].turns {
			t := &l.turns[slot]
			isScored[slot] = true
			r.turns.tallies[slot].relativeLength = t.length / meanLength
			for _, window := range [...]int32{t.before, slot, t.after} {
				if window >= 0 {
					r.windows.tallies[window].relativeLength += t.length / meanLength / 3
				}
			}
		}
	}
	for _, spread := range r.spreads {
		for _, posting := range spread.postings {
			if slot := int32(posting.Slot()); isScored[slot] {
				r.turns.count(slot, posting.Count())
				r.windows.count(l.turns[slot].before, posting.Count())
				r.windows.count(slot, posting.Count())
				r.windows.count(l.turns[slot].after, posting.Count())
			}
		}
		r.turns.finishWord(spread.turns)
		r.windows.finishWord(spread.windows)
	}
}

// visibleSize counts the turns and the words of the visible sessions.
func (r *ranking) visibleSize() (turns, length int) {
	for _, number := range r.visible {
		turns += len(r.log.sessions[number].turns)
		length += r.log.sessions[number].length
	}
	return turns, length
}

func (l *Log) postings(word terms.Term) []index.Posting {
	if l.outline != nil {
		return l.outline.keywords.Postings(word)
	}
	return l.keywords.Postings(word)
}
