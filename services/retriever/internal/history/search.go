package history

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/domain/terms"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/index"
)

// A score is a turn's cosine with the query, plus these parts.
const (
	// The query's words in the turn, in the turn with its neighbours, and in its whole session.
	turnWeight    = 0.35
	windowWeight  = 0.27
	sessionWeight = 0.5
	// subjectWeight is for the mean cosine of the session's turns.
	subjectWeight = 0.7
	// answerWeight passes on the relevance of a question to the turn that follows it.
	answerWeight = 0.4
	// A date in the query mostly multiplies relevance, since it may not be the date of the conversation.
	dateWeight = 0.1
	dateFactor = 0.5
	// substanceWeight favours a turn that says something over a bare "thanks".
	substanceWeight = 0.15
	// People mostly search for what they said themselves, so a turn with a prompt gains, and its cosine counts more.
	promptWeight = 0.15
	promptFactor = 0.4
)

const (
	substantialLength = 30
	// fullSubstance is the logarithm of substantialLength + 1, which most turns would otherwise each work out.
	fullSubstance = 3.4339872044851463
	// A turn that has none of the query's words and is not from a time it names must have this cosine.
	leastCosine = 0.2
	// Of a query longer than twice this, only the two ends are read.
	queryEndBytes = 500
	excerptBytes  = 2000
)

// Query is a search of the turns that one person may see.
type Query struct {
	// Text should have been through QueryText.
	Text string
	// Vector is Text's, or the zero Vector for a search by keyword alone.
	Vector vectors.Vector
	// Baseline is the cosine that the model gives to unrelated texts.
	Baseline float32
	// AsOf is "now" for the dates in Text.
	AsOf  time.Time
	Limit int

	// UserID sees their own turns, and with Shared everyone's.
	UserID string
	Shared bool
	// Turns that arrived before ArrivedAfter have expired, even if they have not been erased yet.
	ArrivedAfter time.Time
}

// QueryText returns the part of a query that is searched for.
func QueryText(query string) string {
	if query = strings.TrimSpace(query); len(query) <= 2*queryEndBytes {
		return query
	}
	return clip.Start(query, queryEndBytes) + "\n" + clip.End(query, queryEndBytes)
}

// Search returns the turns of a whole log that best fit a query.
func (l *Log) Search(q *Query) []schema.HistoryResult {
	r := l.newRanking(q)
	r.scoreSessions()
	r.scoreTurns(r.visible)
	for _, number := range r.visible {
		for _, slot := range l.sessions[number].turns {
			r.setCosine(slot, l.table.Get(int(slot)))
		}
	}
	hits := r.best(r.visible, q.Limit)
	results := make([]schema.HistoryResult, len(hits))
	for i, h := range hits {
		results[i] = r.result(h, l.bodies[h.slot].eventID, l.bodies[h.slot].text())
	}
	return results
}

// ranking is one query's run over a log.
type ranking struct {
	log   *Log
	query *Query
	words []terms.Term
	// visible holds the sessions that the person may see, the latest first.
	visible                  []int32
	turns, windows, sessions *level
	spreads                  []wordSpread
	named                    period
	isDated                  bool
	// cosines are the turns' with the query, by slot.
	cosines []float32
	// among, when set, holds the only slots that may be chosen.
	among map[int32]bool
}

type hit struct {
	slot  int32
	score float32
}

// newRanking leaves the scores of the query's words, and the cosines, to be filled in.
func (l *Log) newRanking(q *Query) *ranking {
	r := &ranking{log: l, query: q, words: q.words(), cosines: make([]float32, len(l.turns))}
	for number := len(l.sessions) - 1; number >= 0; number-- {
		if s := &l.sessions[number]; len(s.turns) > 0 && (q.Shared || s.key.userID == q.UserID) {
			r.visible = append(r.visible, int32(number))
		}
	}
	r.named, r.isDated = periodIn(q.Text, q.AsOf)
	return r
}

func (q *Query) words() []terms.Term { return terms.Distinct(terms.Of(q.Text)) }

func (r *ranking) setCosine(slot int32, vector vectors.Vector) {
	if q := r.query; vector.Scale > 0 && q.Vector.Scale > 0 {
		r.cosines[slot] = (q.Vector.Cosine(vector) - q.Baseline) / (1 - q.Baseline)
	}
}

// best returns the best turns of some sessions. It weighs each with its neighbours, its session and its date.
func (r *ranking) best(sessions []int32, limit int) []hit {
	best := index.NewTop[hit](limit)
	arrivedAfter := r.query.ArrivedAfter.UnixMicro()
	for _, number := range sessions {
		slots := r.log.sessions[number].turns
		ofSession := sessionWeight*r.sessions.share(number) + subjectWeight*r.meanCosine(slots)
		var asked float32
		for _, slot := range slots {
			t, cosine, inWindow := &r.log.turns[slot], r.cosines[slot], r.windows.share(slot)
			own := cosine + turnWeight*r.turns.share(slot)
			standing := substanceWeight * substance(t.length)
			if t.hasPrompt {
				own += promptFactor * cosine
				standing += promptWeight
			}
			relevance := own + answerWeight*asked + windowWeight*inWindow + ofSession
			asked = 0
			if t.asks {
				asked = own
			}
			var closeness float32
			if r.isDated {
				closeness = r.named.closeness(time.UnixMicro(t.time))
			}
			score := relevance + standing + (dateWeight+dateFactor*max(relevance, 0))*closeness
			fits := inWindow > 0 || cosine >= leastCosine || closeness > 0.5
			if best.Admits(score) && fits && t.arrivedAt >= arrivedAfter && (r.among == nil || r.among[slot]) {
				best.Add(hit{slot, score}, score)
			}
		}
	}
	return best.Items
}

func (r *ranking) meanCosine(slots []int32) float32 {
	var sum float32
	for _, slot := range slots {
		sum += r.cosines[slot]
	}
	return sum / float32(len(slots))
}

func (r *ranking) result(h hit, eventID, text string) schema.HistoryResult {
	t := &r.log.turns[h.slot]
	return schema.HistoryResult{
		EventID: eventID, SessionID: r.log.sessions[t.session].key.id, Time: time.UnixMicro(t.time).UTC(),
		Score: math.Round(float64(h.score)*1e4) / 1e4, Text: excerpt(text, r.words),
	}
}

func substance(length float32) float32 {
	if length >= substantialLength {
		return fullSubstance
	}
	return float32(math.Log(float64(length) + 1))
}

// excerpt cuts a long turn to its opening, which is the prompt, and the stretch that has most of the query's words.
func excerpt(text string, words []terms.Term) string {
	if len(text) <= excerptBytes {
		return text
	}
	const step = excerptBytes / 4
	start, most := step, 0
	for at := step; at < len(text); at += step {
		stretch, found := terms.Of(text[at-step/8:min(len(text), at+step)]), 0
		for _, word := range words {
			if slices.Contains(stretch, word) {
				found++
			}
		}
		if found > most {
			start, most = max(step, at-step), found
		}
	}
	start = min(start, len(text)-3*step)
	cut := text[:step]
	if start > step {
		cut += " … "
	}
	cut += text[start : start+3*step]
	if start+3*step < len(text) {
		cut += " …"
	}
	return strings.ToValidUTF8(cut, "")
}
