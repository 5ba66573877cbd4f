package retriever

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

// wantServed checks every way in which a memory can reach an agent.
func (r *rig) wantServed(agentType string, loaded []string, want ...*memories.Record) {
	r.T.Helper()
	r.wantCues(schema.CueRequest{Query: aboutCents, AgentType: agentType, LoadedFiles: loaded}, want...)
	r.wantCues(schema.CueRequest{Files: []string{"money.go"}, AgentType: agentType, LoadedFiles: loaded}, want...)
	r.wantMemories("briefing", r.brief(schema.BriefingRequest{AgentType: agentType, LoadedFiles: loaded}).Memories, want...)
	request := schema.EntityRequest{Name: "money.go", AgentType: agentType, LoadedFiles: loaded}
	r.wantMemories("entity", testrig.Must(ops.Entity.Call(r.T.Context(), r.Bus.Conn, r.caller, request)).Memories, want...)
}

func TestWhoIsServedAMemory(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	colleague, elsewhere := r.as(testrig.Project, "reviewer"), r.as("other", "builder")
	m := r.add(cents, func(m *memories.Record) {
		m.AffectedFiles, m.Triggers.Paths = []string{"src/money.go"}, []string{"money.go"}
		m.Facets = map[string]string{schema.RuleFileFacet: ".cursorrules, docs/AGENTS.md"}
	})
	colleague.wantServed("tester", []string{"**/CLAUDE.md"}, m)
	colleague.wantServed("", []string{"**/AGENTS.md"})
	elsewhere.wantServed("", nil)

	r.save(m, func(m *memories.Record) { m.AgentType = "tester" })
	r.wantServed("tester", nil, m)
	r.wantServed("builder", nil)
	r.wantServed("", nil)

	r.save(m, func(m *memories.Record) { m.AgentType, m.Scope = "", schema.ScopeGlobal })
	r.wantServed("", nil, m)
	elsewhere.wantServed("", []string{"**/AGENTS.md"}, m)

	r.save(m, func(m *memories.Record) { m.Scope = schema.ScopePersonal })
	r.wantServed("", nil, m)
	colleague.wantServed("", nil)
	colleague.wantCues(schema.CueRequest{Query: aboutCents, UserID: "builder"})
	elsewhere.wantServed("", nil)
	r.as(testrig.Project, "").wantServed("", nil)
}

func TestAGlobalMemoryLeavesItsEvidenceAtHome(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	m := r.add(cents)
	testrig.Must(r.DB.Exec(t.Context(), `INSERT INTO evidence (memory_id, project, witness, event_id, source, session_id, run_id, user_id, quote, created_at)
		VALUES ($1, $2, 'w', 'e', 's', '', '', '', 'a private remark', now())`, m.ID, m.Project))
	r.save(m, func(m *memories.Record) { m.Scope = schema.ScopeGlobal })
	home, away := r.cues(ask(aboutCents)).Cues[0], r.as("other", "builder").cues(ask(aboutCents)).Cues[0]
	if len(home.Evidence) != 1 || len(away.Evidence) != 0 {
		t.Errorf("evidence at home %v, and away %v", home.Evidence, away.Evidence)
	}
}

func TestHistoryIsPrivateUnlessTheProjectSharesIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) {
		open := s.Project
		open.HistoryVisibility = "project"
		s.Projects["open"] = open
	})
	request := schema.HistoryRequest{Query: "flaky checkout test"}
	for _, project := range []string{testrig.Project, "open"} {
		r.as(project, "builder").addTurn(project, "s", "why is the checkout test so flaky?", r.Now())
	}
	r.wantTurns(request, testrig.Project)
	r.as(testrig.Project, "reviewer").wantTurns(schema.HistoryRequest{Query: request.Query, UserID: "builder"})
	r.as(testrig.Project, "").wantTurns(request)
	r.as("open", "reviewer").wantTurns(request, "open")
}

func TestPurgedAndExpiredTurnsAreNotFound(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	request := schema.HistoryRequest{Query: "checkout"}
	r.addTurn("purged", "a", "the checkout page is slow", r.Now())
	r.wantTurns(request, "purged")
	r.addTurn("kept", "b", "the checkout test is flaky", r.Now().AddDate(-1, 0, 0))
	r.transact(func(tx pgx.Tx) error {
		_, err := tx.Exec(t.Context(), `UPDATE history SET deleted = true, prompt = '', change = $1 WHERE event_id = 'purged'`,
			testrig.Must(db.History(testrig.Project).Next(t.Context(), tx)))
		return err
	})
	r.wantTurns(request, "kept")
	r.Clock.Advance(91 * 24 * time.Hour)
	r.wantTurns(request)
}

func TestAsOfIsTheNowOfAQueryAndNoFilter(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	march := time.Date(2025, 3, 4, 9, 0, 0, 0, time.UTC)
	r.addTurn("march", "a", "we rolled back the search deploy", march)
	r.addTurn("june", "b", "we rolled back the search deploy", march.AddDate(0, 3, 0))
	r.wantTurns(schema.HistoryRequest{Query: "what did we roll back last week", AsOf: new(march.AddDate(0, 0, 7))}, "march", "june")
	r.wantTurns(schema.HistoryRequest{Query: "what did we roll back yesterday", AsOf: new(march.AddDate(0, 3, 1))}, "june", "march")
}
