package e2e_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

func TestRetrievalRoutesAndCommands(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	m := testrig.Must(s.Client.CreateMemory(t.Context(), schema.NewMemory{
		Type: schema.TypeConvention, Category: "schema", Title: "Money is kept in integer cents",
		Content:  "Money is kept in integer cents: parse amounts with toCents from src/billing/money.ts.",
		Triggers: schema.Triggers{Paths: []string{"src/billing/**"}},
	}))
	s.Publish(servertest.Turn("turn-1", events.ResponsePersisted{SessionID: "first", Prompt: "why is the checkout page slow?", Text: "I will look."}))

	sh := shellOn(s, s.AdminToken)
	mustContain(t, sh.run("cues", "how do we store money amounts?", "--explain"), m.Path+": Money is kept", "meaning")
	mustContain(t, sh.run("cues", "--file", "src/billing/tax.ts"), m.Path)
	mustContain(t, sh.run("brief"), "## schema\n📖 Money is kept")
	mustContain(t, sh.run("history", "slow checkout", "--as-of", "2026-03-01"), "session first", "checkout page")
	mustContain(t, sh.fail("history", "slow checkout", "--as-of", "soon"), "neither a date")
	if stdout, _, err := sh.try("continue", "cues"); stdout != "" || err != nil {
		t.Errorf("small talk gave %q, %v", stdout, err)
	}

	token := s.Person("colleague", auth.Reader)
	reader, raw := s.ClientFor(token, testrig.Project), s.HTTPFor(token, testrig.Project)
	if got := testrig.Must(reader.SearchHistory(t.Context(), schema.HistoryRequest{Query: "checkout"})); len(got.Results) != 0 {
		t.Errorf("a colleague saw %v", got.Results)
	}
	if got := testrig.Must(reader.Entity(t.Context(), "src/billing/money.ts", "")); len(got.Memories) != 1 || got.Related[0].Name != "toCents" {
		t.Errorf("entity: %+v", got)
	}
	if got := testrig.Must(reader.RecordUsage(t.Context(), m.ID)); got.Recorded != 1 {
		t.Errorf("usage: %+v", got)
	}
	mustContain(t, string(testrig.Must(httpcall.Call[json.RawMessage](t.Context(), raw, http.MethodGet, "/entities/src/billing/money.ts", nil))), m.ID)
	mustContain(t, string(testrig.Must(httpcall.Call[json.RawMessage](t.Context(), raw, http.MethodPost, "/briefing", nil))), m.ID)
}
