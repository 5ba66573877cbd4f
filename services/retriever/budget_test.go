package retriever

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/history"
	"github.com/cairn/cairn/services/retriever/internal/recall"
)

func (s *Service) holds(project string) bool {
	return peek[recall.ProjectIndex](s.budget, indexKey{project: project}) != nil
}

func (s *Service) heldBytes() int {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	return s.budget.held
}

// addProjects gives each of some projects the same lesson, and returns a check that all are served their own.
func (r *rig) addProjects(count int) (names []string, askAll func()) {
	lessons := map[string]*memories.Record{}
	for i := range count {
		names = append(names, fmt.Sprint("project-", i))
		lessons[names[i]] = r.as(names[i], "builder").add(cents)
	}
	return names, func() {
		for _, name := range names {
			r.as(name, "builder").wantCues(ask(aboutCents), lessons[name])
		}
	}
}

func TestTheLeastRecentlyUsedProjectsAreEvictedAndStillServed(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) { s.RetrieverMaxBytes = 1 << 20 })
	names, askAll := r.addProjects(20)
	askAll()
	if held := r.service.heldBytes(); held > r.service.budget.limit || r.service.holds(names[0]) || !r.service.holds(names[19]) {
		t.Errorf("it holds %d bytes; the first project: %v; the last: %v", held, r.service.holds(names[0]), r.service.holds(names[19]))
	}
	askAll()
}

func TestAHistoryTooLargeToHoldGivesTheSameTurns(t *testing.T) {
	t.Parallel()
	r := &rig{Rig: testrig.New(t), caller: testrig.Caller("builder", "reader")}
	at := r.Now().Add(-time.Hour)
	for i, prompt := range []string{cents, migrations, timeZones} {
		r.addTurn(fmt.Sprint("filler", i), "filler", prompt, at)
	}
	const copies = `INSERT INTO history (project, source, event_id, session_id, user_id, agent_type, time, arrived_at, prompt, text, vector, vector_model, change)
		SELECT project, source, event_id || n, 's' || n, user_id, '', time, arrived_at, prompt, 'note ' || n, vector, vector_model, change
		FROM history, generate_series(1, 700) n`
	testrig.Must(r.DB.Exec(t.Context(), copies))
	const slow = "why is the checkout page slow?"
	r.as(testrig.Project, "someone-else").addTurn("hidden", "theirs", slow, at)

	for form, maxBytes := range map[string]int64{"whole": 1 << 30, "outline": 2 << 20, "too large": 300 << 10} {
		r.Settings.RetrieverMaxBytes = maxBytes
		service := testrig.Must(New(Config{Env: r.Env}))
		stop := r.Start(service)
		search := schema.HistoryRequest{Query: "sluggish shopping cart website", Limit: 1}
		testrig.Must(ops.SearchHistory.Call(t.Context(), r.Bus.Conn, r.caller, search))
		log := &peek[history.Log](service.budget, indexKey{project: testrig.Project, history: true}).index
		if log.IsOutline() != (form == "outline") || log.TooLarge != (form == "too large") || service.heldBytes() > service.budget.limit {
			t.Fatalf("with %d bytes the history is not %s, and takes %d", maxBytes, form, service.heldBytes())
		}

		r.addTurn(form, form, slow, at)
		r.wantTurns(search, form)
		const erase = `WITH next AS (UPDATE counters SET value = value + 1 WHERE name = $2 RETURNING value)
			UPDATE history SET deleted = true, prompt = '', change = (SELECT value FROM next) WHERE event_id = $1`
		testrig.Must(r.DB.Exec(t.Context(), erase, form, db.History(testrig.Project)))
		found := testrig.Must(ops.SearchHistory.Call(t.Context(), r.Bus.Conn, r.caller, schema.HistoryRequest{Query: slow}))
		if slices.ContainsFunc(found.Results, func(turn schema.HistoryResult) bool { return !strings.HasPrefix(turn.EventID, "filler") }) {
			t.Errorf("%s: an erased turn or another person's is among %+v", form, found.Results)
		}
		stop()
	}
}
