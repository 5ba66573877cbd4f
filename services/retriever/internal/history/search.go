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

// Search returns the turns that best fit a query. It weighs each with its neighbours, its session and its date.
func (l *Log) Search(q *Query) []schema.HistoryResult {
	visible := make([]bool, len(l.sessions))
	for number, s := range l.sessions {
		visible[number] = len(s.turns) > 0 && (q.Shared || s.key.userID == q.UserID)
	}
	words := terms.Distinct(terms.Of(q.Text))
	turns, windows, sessions := l.scoreWords(words, visible)
	named, isDated := periodIn(q.Text, q.AsOf)

	type hit struct {
		slot  int32
		score float32
	}
	best := index.NewTop[hit](q.Limit)
	cosines := make([]float32, len(l.turns))
	for number, s := range slices.Backward(l.sessions) {
		if !visible[number] {
			continue
		}
		ofSession := sessionWeight*sessions.share(int32(number)) + subjectWeight*l.compare(q, s.turns, cosines)
		var asked float32
		for _, slot := range s.turns {
			t := &l.turns[slot]
			own, standing := cosines[slot]+turnWeight*turns.share(slot), substanceWeight*substance(l.keywords.Length(int(slot)))
			if t.hasPrompt {
				own, standing = own+promptFactor*cosines[slot], standing+promptWeight
			}
			relevance := own + answerWeight*asked + windowWeight*windows.share(slot) + ofSession
			if asked = 0; t.asks {
				asked = own
			}
			var closeness float32
			if isDated {
				closeness = named.closeness(t.time)
			}
			if (windows.share(slot) > 0 || cosines[slot] >= leastCosine || closeness > 0.5) && !t.arrivedAt.Before(q.ArrivedAfter) {
				score := relevance + standing + (dateWeight+dateFactor*max(relevance, 0))*closeness
				best.Add(hit{slot, score}, score)
			}
		}
	}
	results := make([]schema.HistoryResult, len(best.Items))
	for i, h := range best.Items {
		t := &l.turns[h.slot]
		results[i] = schema.HistoryResult{
			EventID: t.eventID, SessionID: l.sessions[t.session].key.id, Time: t.time,
			Score: math.Round(float64(h.score)*1e4) / 1e4, Text: excerpt(t.text(), words),
		}
	}
	return results
}

// compare fills in the cosines of some turns with the query, and returns their mean.
func (l *Log) compare(q *Query, slots []int32, cosines []float32) (mean float32) {
	for _, slot := range slots {
		if vector := l.table.Get(int(slot)); vector.Scale > 0 && q.Vector.Scale > 0 {
			cosines[slot] = (q.Vector.Cosine(vector) - q.Baseline) / (1 - q.Baseline)
			mean += cosines[slot] / float32(len(slots))
		}
	}
	return mean
}

func substance(length float32) float32 {
	if length >= substantialLength {
		return float32(math.Log(substantialLength + 1))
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
	if cut += text[start : start+3*step]; start+3*step < len(text) {
		cut += " …"
	}
	return strings.ToValidUTF8(cut, "")
}
