//go:build eval

package history

import (
	"slices"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/services/retriever/internal/evalset"
)

type historyCase struct {
	log             *Log
	query           Query
	turns, sessions []string
}

type historyFigures struct{ Hit1, Hit5, Recall5, TurnRecall10 evalset.Mean }

func loadCases(t *testing.T, name string, collections []evalset.Collection) (cases []historyCase) {
	model := evalset.OpenModel(t, name)
	for _, c := range collections {
		log := &Log{}
		for i, doc := range c.Docs {
			turn := Turn{Key: int64(i), EventID: doc.ID, SessionID: doc.Group, Time: doc.Time, Text: doc.Text}
			if doc.Role == "user" {
				turn.Prompt, turn.Text = doc.Text, ""
			}
			var err error
			if turn.Vectors, err = vectors.ForTurn(t.Context(), model, turn.Prompt, turn.Text); err != nil {
				t.Fatal(err)
			}
			log.Put(turn)
		}
		for _, q := range c.Queries {
			if q.Time.IsZero() {
				q.Time = time.Now()
			}
			cases = append(cases, historyCase{log, Query{Text: q.Text, Vector: model.Query(q.Text), AsOf: q.Time, Limit: 100}, q.Relevant, q.Groups})
		}
	}
	return cases
}

func scoreCases(cases []historyCase) (f historyFigures) {
	found := func(wanted, got []string, top int) float64 {
		wanted = slices.Compact(slices.Sorted(slices.Values(wanted)))
		all := len(wanted)
		missed := slices.DeleteFunc(wanted, func(id string) bool { return slices.Contains(got[:min(top, len(got))], id) })
		return 1 - float64(len(missed))/float64(all)
	}
	for _, c := range cases {
		var turns, sessions []string
		for _, result := range c.log.Search(&c.query) {
			if turns = append(turns, result.EventID); !slices.Contains(sessions, result.SessionID) {
				sessions = append(sessions, result.SessionID)
			}
		}
		f.Hit1.Count(found(c.sessions, sessions, 1) > 0)
		f.Hit5.Count(found(c.sessions, sessions, 5) > 0)
		f.Recall5.Add(found(c.sessions, sessions, 5))
		if len(c.turns) > 0 {
			f.TurnRecall10.Add(found(c.turns, turns, 10))
		}
	}
	return f
}

func TestEvalHistory(t *testing.T) {
	for name, least := range map[string][2]float64{"locomo": {0.77, 0.89}, "longmemeval": {0.94, 0.96}} {
		t.Run(name, func(t *testing.T) {
			cases := loadCases(t, name, evalset.Load(t, name))
			got, half := scoreCases(cases), len(cases)/2
			t.Logf("%+v\n  first half  %v\n  second half %v", got, scoreCases(cases[:half]), scoreCases(cases[half:]))
			if got.Hit1.Value() < least[0] || got.Recall5.Value() < least[1] {
				t.Errorf("hit@1 or recall@5 fell below %v", least)
			}
		})
	}
}
