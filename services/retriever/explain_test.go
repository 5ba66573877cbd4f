package retriever

import (
	"testing"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

func (r *rig) wantSilence(request schema.CueRequest, want schema.Silence) []schema.NearMiss {
	r.T.Helper()
	request.Explain = true
	got := r.cues(request).Explanation
	if got.Silence != want || got.Detail == "" {
		r.T.Errorf("got %+v, want %s", got, want)
	}
	return got.Nearest
}

func TestSilenceHasAReason(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.wantSilence(ask(aboutCents), schema.SilenceNoMatch)
	m := r.add(cents, byAnAgent)
	r.add(timeZones)
	r.wantSilence(ask("ok, continue"), schema.SilenceSmallTalk)
	r.wantSilence(ask("make the sidebar collapsible"), schema.SilenceBelowBar)
	r.wantSilence(schema.CueRequest{Query: plainlyCent, Category: "ui"}, schema.SilenceFiltered)
	nearest := r.wantSilence(prompted("", nearCents), schema.SilenceBelowBar)
	if len(nearest) != 2 || nearest[0].MemoryID != m.ID || nearest[0].Score >= nearest[0].Bar || nearest[0].Score <= nearest[1].Score {
		t.Errorf("want both memories, the nearer first and under its bar: %+v", nearest)
	}
	r.wantCues(prompted("s", plainlyCent), m)
	r.wantSilence(prompted("s", plainlyCent), schema.SilenceRepeated)

	r.save(m, func(m *memories.Record) { m.Tentative = true })
	r.wantSilence(prompted("", plainlyCent), schema.SilenceTentative)
	r.save(m, func(m *memories.Record) { m.Tentative, m.AgentType = false, "tester" })
	r.wantSilence(ask(plainlyCent), schema.SilenceAgentType)
	r.wantSilence(prompted("", plainlyCent), schema.SilenceAgentType)
	r.save(m, func(m *memories.Record) { m.AgentType, m.Status = "", schema.StatusWithheld })
	r.wantSilence(ask(plainlyCent), schema.SilenceWithheld)
	r.wantSilence(prompted("", plainlyCent), schema.SilenceWithheld)
}

func TestAnExplanationNeverNamesSomeoneElsesPersonalMemory(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	other := r.as(r.caller.Project, "other")
	other.add(cents, func(m *memories.Record) { m.Scope = schema.ScopePersonal })
	other.add(cents, func(m *memories.Record) { m.Scope, m.Status = schema.ScopePersonal, schema.StatusWithheld })
	r.wantSilence(ask(plainlyCent), schema.SilenceNoMatch)
}

func TestSwitchedOffIsAReason(t *testing.T) {
	t.Parallel()
	newRig(t, func(s *config.Settings) { s.RetrievalEnabled = false }).wantSilence(ask(aboutCents), schema.SilenceOff)
}
