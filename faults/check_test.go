//go:build faults

package faults

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

// The guarantees, as violations name them.
const (
	kept      = "acknowledged means kept"
	once      = "once"
	stored    = "announced means stored"
	accounted = "nothing vanishes"
	peopleWin = "people win"
)

type violations []string

func (v *violations) add(guarantee, format string, args ...any) {
	*v = append(*v, guarantee+": "+fmt.Sprintf(format, args...))
}

// exactlyOnce holds counts of rows to the ids that were acknowledged.
func (v *violations) exactlyOnce(what string, acknowledged []string, rows map[string]int) {
	for _, id := range acknowledged {
		if rows[id] == 0 {
			v.add(kept, "%s has no %s", id, what)
		} else if rows[id] > 1 {
			v.add(once, "%s has %d of its %s", id, rows[id], what)
		}
	}
}

func (w *workload) tally(query string) map[string]int {
	rows, _ := w.db.Query(w.t.Context(), query)
	counts := map[string]int{}
	for _, id := range testrig.Must(pgx.CollectRows(rows, pgx.RowTo[string])) {
		counts[id]++
	}
	return counts
}

func (w *workload) awaitStatus(what string, done func(schema.ServerStatus) bool) {
	w.t.Helper()
	w.await(what, func() error {
		var status schema.ServerStatus
		if err := w.call(w.t.Context(), 0, http.MethodGet, "/v1/status", nil, &status); err != nil || done(status) {
			return err
		}
		return fmt.Errorf("%+v", status)
	})
}

func (w *workload) awaitSettled() {
	w.awaitStatus("nothing is pending", func(s schema.ServerStatus) bool { return s.Pending == 0 })
}

// checkEvents runs at the first moment that pending is zero, so it also catches a false zero.
func (w *workload) checkEvents() (found violations) {
	w.db.Reset()
	w.awaitSettled()
	found.exactlyOnce("history row", w.turns, w.tally(`SELECT event_id FROM history`))
	found.exactlyOnce("run row", w.runs, w.tally(`SELECT event_id FROM runs`))

	dead := w.tally(`SELECT event_id FROM dead_letters`)
	for _, id := range w.invalid {
		if dead[id] == 0 {
			found.add(accounted, "the invalid %s is no dead letter", id)
		}
		delete(dead, id)
	}
	for id := range dead {
		found.add(accounted, "the valid %s is a dead letter", id)
	}

	all := testrig.Must(memories.Select(w.t.Context(), w.db, `true`))
	for table, turns := range w.rules {
		about := slices.DeleteFunc(slices.Clone(all), func(r *memories.Record) bool { return !strings.Contains(r.Content, table) })
		want := schema.ConfidenceStated
		for range turns[1:] {
			want = schema.Reinforced(want)
		}
		switch {
		case len(about) == 0 || len(about[0].Evidence) < len(turns) && len(about) == 1:
			found.add(kept, "the rule on %s, from %v, is missing or lacks evidence", table, turns)
		case len(about) > 1 || math.Abs(about[0].Confidence-want) > 1e-9:
			found.add(once, "the rule on %s has %d memories, the first at %v; want one at %v", table, len(about), about[0].Confidence, want)
		}
	}
	found.exactlyOnce("memory", slices.Concat(w.entries, w.served), w.tally(`SELECT id FROM memories`))
	return found
}

// checkRepository compares Postgres with git, the announcements and the person's pushes.
func (w *workload) checkRepository() (found violations) {
	w.await("a sync succeeds", func() error { return w.gateways[0].Do(w.t.Context(), http.MethodPost, "/repo/sync", nil, nil) })
	w.awaitStatus("everything is written", func(s schema.ServerStatus) bool { return s.Pending+s.Unwritten == 0 })
	all := testrig.Must(memories.Select(w.t.Context(), w.db, `m.project = $1`, project))
	for _, mark := range w.edits {
		if !slices.ContainsFunc(all, func(r *memories.Record) bool { return strings.Contains(r.Content, mark) }) {
			found.add(peopleWin, "%q was pushed, and is in no memory", mark)
		}
	}
	var verdict struct{ Differences []any }
	w.await("verify answers", func() error { return w.gateways[0].Do(w.t.Context(), http.MethodPost, "/repo/verify", nil, &verdict) })
	for _, difference := range verdict.Differences {
		found.add(stored, "git and Postgres differ: %v", difference)
	}

	unannounced := func() (ids []string) {
		w.record(func() {
			for _, r := range all {
				if _, ok := w.announced[fmt.Sprintf("%s-%d", r.ID, r.Revision)]; !ok {
					ids = append(ids, r.ID)
				}
			}
		})
		return ids
	}
	// An announcement that was in flight when a connection broke comes again after a minute.
	for deadline := time.Now().Add(3 * time.Minute); len(unannounced()) > 0 && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
	}
	for _, id := range unannounced() {
		found.add(accounted, "the last change to %s was never announced", id)
	}
	w.record(func() {
		for id, announcement := range w.announced {
			if !slices.ContainsFunc(all, func(r *memories.Record) bool {
				return r.ID == announcement.Memory.ID && r.Revision >= announcement.Memory.Revision
			}) {
				found.add(stored, "%s is not in Postgres", id)
			}
		}
		found = append(found, w.broken...)
	})
	return found
}
