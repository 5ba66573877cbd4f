package history

import (
	"context"
	"slices"
	"sync"

	"github.com/cairn/cairn/internal/domain/terms"
	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/index"
)

// How many sessions, and then turns, beyond the query's limit go on from each round of a search of an outline.
const (
	spareSessions   = 1000
	spareCandidates = 300
	spareFinalists  = 20
	// mostOfSession bounds the turns of one session whose vectors are read. The mean of more estimates is close enough.
	mostOfSession = 64
)

// outline stands in for the turns' words in a log that leaves their text and vectors in Postgres.
type outline struct {
	keywords index.PackedKeywords
	// only, when it is not nil, holds the only words that will be searched for.
	only []terms.Term
}

func (o *outline) add(slot int, document []terms.Term) {
	if o.only != nil {
		document = slices.DeleteFunc(document, func(term terms.Term) bool { return !slices.Contains(o.only, term) })
	}
	o.keywords.Add(slot, document)
}

// Fit cuts a whole log of more than wholeBytes to an outline, and empties an outline of more than outlineBytes.
func (l *Log) Fit(wholeBytes, outlineBytes int) {
	if l.Bytes() > wholeBytes {
		l.cutToOutline()
	}
	if l.Bytes() > outlineBytes {
		*l = Log{TooLarge: true}
	}
}

// cutToOutline keeps only which words each turn has, and the signs of its vector. Search it with SearchOutline from then on.
func (l *Log) cutToOutline() {
	if l.outline != nil {
		return
	}
	l.outline = &outline{keywords: l.keywords.Pack()}
	l.keywords = index.Keywords{}
	l.bodies = nil
	l.table.KeepOnlySigns()
	l.slots.NoReuse = true
}

// IsOutline reports whether the log has been cut to an outline.
func (l *Log) IsOutline() bool { return l.outline != nil }

// IsWorn reports whether over a quarter of an outline is removed turns, whose room only loading it afresh gives back.
func (l *Log) IsWorn() bool { return l.IsOutline() && 4*l.slots.Len() < 3*len(l.turns) }

// SearchOutline ranks as Search does, first by estimated cosines, among the likeliest sessions. Then it reads from the
// store the vectors of the best turns, those of the rest of the very best ones' sessions, and last the text of the results.
func (l *Log) SearchOutline(ctx context.Context, store Store, q *Query) ([]schema.HistoryResult, error) {
	r := l.newRanking(q)
	var estimating sync.WaitGroup
	estimating.Go(func() { l.table.Estimate(q.Vector, q.Baseline, r.cosines) })
	r.scoreSessions()
	estimating.Wait()
	likeliest := r.likeliestSessions(q.Limit + spareSessions)
	r.scoreTurns(likeliest)
	candidates := r.best(likeliest, q.Limit+spareCandidates)

	r.among = map[int32]bool{}
	if err := r.readCosines(ctx, store, r.withQuestions(candidates)); err != nil {
		return nil, err
	}
	finalSessions := r.sessionsOf(r.best(r.sessionsOf(candidates), q.Limit+spareFinalists))
	var others []int32
	for _, number := range finalSessions {
		if slots := l.sessions[number].turns; len(slots) <= mostOfSession {
			others = append(others, slots...)
		}
	}
	if err := r.readCosines(ctx, store, others); err != nil {
		return nil, err
	}
	return r.readResults(ctx, store, r.best(finalSessions, q.Limit))
}

// likeliestSessions guesses at each session's best turn, as if that had the highest cosine and all the session's words.
// It keeps every session for a query with a date, which outweighs both.
func (r *ranking) likeliestSessions(limit int) []int32 {
	if len(r.visible) <= limit || r.isDated {
		return r.visible
	}
	best := index.NewTop[hit](limit)
	for _, number := range r.visible {
		slots := r.log.sessions[number].turns
		var highest float32
		for _, slot := range slots {
			highest = max(highest, r.cosines[slot])
		}
		words := (sessionWeight + turnWeight + windowWeight) * r.sessions.share(number)
		if guess := words + (1+promptFactor)*highest + subjectWeight*r.meanCosine(slots); best.Admits(guess) {
			best.Add(hit{slots[0], guess}, guess)
		}
	}
	return r.sessionsOf(best.Items)
}

// withQuestions returns the slots of the hits, and of the questions that pass their relevance on to them.
func (r *ranking) withQuestions(hits []hit) (slots []int32) {
	for _, h := range hits {
		slots = append(slots, h.slot)
		if before := r.log.turns[h.slot].before; before >= 0 && r.log.turns[before].asks {
			slots = append(slots, before)
		}
	}
	return slots
}

// sessionsOf returns the hits' sessions in the order of r.visible, so that ties fall as they do in a whole log.
func (r *ranking) sessionsOf(hits []hit) (sessions []int32) {
	for _, h := range hits {
		sessions = append(sessions, r.log.turns[h.slot].session)
	}
	slices.Sort(sessions)
	slices.Reverse(sessions)
	return slices.Compact(sessions)
}

// readCosines puts true cosines in place of some turns' estimates, and lets those turns be chosen.
func (r *ranking) readCosines(ctx context.Context, store Store, slots []int32) error {
	var keys []int64
	for _, slot := range slots {
		if !r.among[slot] {
			r.among[slot] = true
			keys = append(keys, r.log.turns[slot].key)
		}
	}
	if len(keys) == 0 || r.query.Vector.Scale == 0 {
		return nil
	}
	return store.eachVector(ctx, keys, func(key int64, vector vectors.Vector) {
		slot, _ := r.log.slots.Find(key)
		r.setCosine(int32(slot), vector)
	})
}

// readResults leaves out a turn that has been erased since the log caught up.
func (r *ranking) readResults(ctx context.Context, store Store, hits []hit) ([]schema.HistoryResult, error) {
	keys := make([]int64, len(hits))
	for i, h := range hits {
		keys[i] = r.log.turns[h.slot].key
	}
	results := make([]schema.HistoryResult, 0, len(hits))
	err := store.eachText(ctx, keys, func(t *Turn) {
		h := hits[slices.Index(keys, t.Key)]
		results = append(results, r.result(h, t.EventID, searchedText(t.Prompt, t.Text)))
	})
	return results, err
}
