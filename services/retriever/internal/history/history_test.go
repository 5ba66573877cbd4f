package history

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/cairn/cairn/pkg/schema"
)

func TestPeriodIn(t *testing.T) {
	t.Parallel()
	wednesday := time.Date(2026, 3, 11, 15, 0, 0, 0, time.UTC)
	for query, want := range map[string]string{
		"the outage on 2025-11-03":       "2025-11-03 2025-11-04",
		"what broke on 4th of July 2024": "2024-07-04 2024-07-05",
		"the Dec 24, 2025 release":       "2025-12-24 2025-12-25",
		"what did we ship in May":        "2025-05-01 2025-06-01",
		"from March to April 2024":       "2024-03-01 2024-05-01",
		"decisions in 2024":              "2024-01-01 2025-01-01",
		"Yesterday's deploy":             "2026-03-10 2026-03-11",
		"last week":                      "2026-03-02 2026-03-09",
		"in the last week":               "2026-03-04 2026-03-11",
		"the past 3 days":                "2026-03-08 2026-03-11",
		"last month":                     "2026-02-01 2026-03-01",
		"last Wednesday":                 "2026-03-04 2026-03-05",
		"over the weekend":               "2026-03-07 2026-03-09",
		"two weeks ago":                  "2026-02-22 2026-03-01",
		"this may be the port 2024 bug":  "",
		"it may fail to decode":          "",
	} {
		got := ""
		if p, found := periodIn(query, wednesday); found {
			got = p.from.Format(time.DateOnly) + " " + p.to.Format(time.DateOnly)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", query, got, want)
		}
	}
}

func FuzzPeriodIn(f *testing.F) {
	f.Add("from 31 feb to 2026-99-00, 999 years ago last sunday")
	f.Fuzz(func(t *testing.T, query string) {
		now := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
		if p, found := periodIn(query, now); found && !(p.closeness(now) >= 0 && p.closeness(now) <= 1) {
			t.Fatalf("%q: closeness %v", query, p.closeness(now))
		}
	})
}

func TestTheOrderOfChangesMakesNoDifference(t *testing.T) {
	t.Parallel()
	random, changed, live := rand.New(rand.NewPCG(1, 2)), &Log{}, make([]*Turn, 60)
	for range 1500 {
		key := random.IntN(len(live))
		live[key] = &Turn{
			Key: int64(key), EventID: fmt.Sprint(key), SessionID: []string{"", "a", "b", "c"}[random.IntN(4)], Time: time.Unix(random.Int64N(5), 0),
			Prompt: fmt.Sprintf("topic%d topic%d%s", random.IntN(9), random.IntN(9), []string{"", "?"}[random.IntN(2)]),
		}
		if changed.Put(*live[key]); random.IntN(3) == 0 {
			changed.Remove(int64(key))
			live[key] = nil
		}
	}
	fresh := &Log{}
	for _, turn := range slices.DeleteFunc(live, func(turn *Turn) bool { return turn == nil }) {
		fresh.Put(*turn)
	}
	search := func(l *Log) []schema.HistoryResult {
		return slices.SortedFunc(slices.Values(l.Search(&Query{Text: "topic3", Limit: 100})), func(a, b schema.HistoryResult) int { return strings.Compare(a.EventID, b.EventID) })
	}
	if got, want := search(changed), search(fresh); len(want) == 0 || !slices.Equal(got, want) {
		t.Fatalf("got %v\nwant %v", got, want)
	}
}

func TestAnAnswerIsFoundThroughItsQuestion(t *testing.T) {
	t.Parallel()
	l := &Log{}
	for key, text := range []string{"The build is green now.", "Which queue library did we pick?", "River, for its transactions.", "Lunch is at noon."} {
		l.Put(Turn{Key: int64(key), EventID: fmt.Sprint(key), SessionID: "s", Text: text})
	}
	got := l.Search(&Query{Text: "queue library", Limit: 10})
	if len(got) != 3 || got[0].EventID != "1" || got[1].EventID != "2" {
		t.Fatalf("got %v", got)
	}
}

func TestALongTurnShowsItsPromptAndTheMatch(t *testing.T) {
	t.Parallel()
	l, filler := &Log{}, strings.Repeat("déjà vu ", 1000)
	l.Put(Turn{Prompt: "Tidy the module.", Text: filler + "The semaphore leaked. " + filler})
	text := l.Search(&Query{Text: "semaphore", Limit: 1})[0].Text
	if !strings.HasPrefix(text, "Tidy") || !strings.Contains(text, "semaphore leaked") || len(text) > excerptBytes+10 || !utf8.ValidString(text) {
		t.Fatalf("got %q", text)
	}
}
