package outcome

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// history reads runs written as "hour run attempt commit result". A run's key is its position, from 1.
func history(t *testing.T, text string) []*Run {
	var runs []*Run
	for i, entry := range strings.Split(text, ", ") {
		run := &Run{Key: fmt.Sprint(i + 1)}
		var hour int
		var result string
		if _, err := fmt.Sscan(entry, &hour, &run.RunID, &run.Attempt, &run.Commit, &result); err != nil {
			t.Fatal(err)
		}
		run.Time, run.Commit = time.Unix(int64(hour)*3600, 0), strings.Trim(run.Commit, "-")
		if run.Passed = result == "ok"; !run.Passed {
			run.Signatures = []string{result}
		}
		runs = append(runs, run)
	}
	return runs
}

func TestResolveInAnyOrderOfArrival(t *testing.T) {
	for name, c := range map[string]struct{ runs, want string }{
		"fixed by the next commit":      {"1 r1 1 a X, 2 r2 1 b ok, 3 r3 1 c ok", "1:{fixed [2]}"},
		"a failed try is not the fix":   {"1 r1 1 a X, 2 r2 1 b X, 3 r3 1 c ok", "1:{fixed [3]} 2:{fixed [3]}"},
		"fixed while another remains":   {"1 r1 1 a X, 2 r2 1 b Y, 3 r3 1 c ok", "1:{fixed [2 3]} 2:{fixed [3]}"},
		"hidden, then back":             {"1 r1 1 a X, 2 r2 1 b Y, 3 r3 1 c X, 4 r4 1 d ok", "1:{fixed [4]} 2:{fixed [3 4]} 3:{fixed [4]}"},
		"an earlier pass fixes nothing": {"1 r1 1 a ok, 2 r2 1 b X", "2:{open []}"},
		"nor does its rerun":            {"1 r1 1 a ok, 2 r2 1 b X, 3 r1 2 a ok", "2:{open []}"},
		"a rerun passes":                {"1 r1 1 a X, 2 r2 1 b ok, 3 r1 2 a ok", "1:{flaky [3]}"},
		"passed just before":            {"1 r1 1 a ok, 2 r2 1 a X, 3 r3 1 b ok", "2:{flaky [1]}"},
		"a dependency drifted":          {"1 r1 1 a ok, 25 r2 1 a X, 26 r3 1 b ok", "2:{fixed [3]}"},
		"flaky on the next commit":      {"1 r1 1 a X, 2 r2 1 b X, 3 r2 2 b ok", "1:{open []} 2:{flaky [3]}"},
		"siblings that share a name":    {"1 r1 1 a X, 1 r1 1 a ok, 2 r2 1 b X, 2 r2 1 b ok", "1:{open []} 3:{open []}"},
		"no commits":                    {"1 r1 0 - X, 2 r2 0 - ok", "1:{open []}"},
		"a rerun with no commits":       {"1 r1 0 - X, 2 r1 0 - ok", "1:{flaky [2]}"},
	} {
		runs, random := history(t, c.runs), rand.New(rand.NewPCG(1, 2))
		for range 20 {
			random.Shuffle(len(runs), func(i, j int) { runs[i], runs[j] = runs[j], runs[i] })
			if got := fmt.Sprint(Resolve(runs)); got != "map["+c.want+"]" {
				t.Fatalf("%s: got %s, want %s", name, got, c.want)
			}
		}
	}
}
