package classifier

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

func TestRedeliveredTurnTeachesOnce(t *testing.T) {
	t.Parallel()
	rig := newClassifierRig(t, func(s *config.Settings) { s.IsolateAgentTypes = true })
	turn := events.ResponsePersisted{
		Prompt: whyPrompt, Text: diagnosis, SessionID: "s1", RunID: "r1", UserID: "author", AgentType: "builder",
		Facets: map[string]string{"environment": "staging"},
	}
	rig.say("turn", turn)
	rig.say("turn", turn)

	emitted := rig.emitted()
	if len(emitted) != 1 || len(emitted[0].Candidates) != 1 {
		t.Fatalf("emitted %+v, want one candidate", emitted)
	}
	got := emitted[0].Candidates[0]
	if got.Memory.AgentType != "builder" || got.Memory.Facets["environment"] != "staging" || got.Evidence.EventID != "turn" ||
		emitted[0].GroupID != "r1" || emitted[0].UserID != "author" || !strings.Contains(diagnosis, got.Evidence.Quote) {
		t.Errorf("the candidate does not carry its turn: %+v", emitted[0])
	}
	testrig.Eventually(t, "the turn's vector", func() bool {
		return rig.Count(`SELECT count(*) FROM history WHERE vector IS NOT NULL AND outcome = 'kept'`) == 1
	})
}

func TestSkippedTurnSaysWhy(t *testing.T) {
	t.Parallel()
	rig := newClassifierRig(t)
	feed := testrig.Must(rig.Bus.Conn.SubscribeSync(bus.ProgressSubject(testrig.Project)))
	rig.say("status", events.ResponsePersisted{Prompt: "commit", Text: "Committed and pushed. All tests pass."})

	var got [2]struct {
		Type string
		Data events.Progress
	}
	for i := range got {
		if err := json.Unmarshal(testrig.Must(feed.NextMsg(time.Minute)).Data, &got[i]); err != nil {
			t.Fatal(err)
		}
	}
	if got[0].Type != events.TypeStorageStarted || got[0].Data.TextLength != 37 || got[0].Data.RepoName != testrig.Project {
		t.Errorf("first event = %+v", got[0])
	}
	if got[1].Type != events.TypeStorageFinished || got[1].Data.EventGroupID != "status" || !strings.Contains(got[1].Data.Reasoning, "progress") {
		t.Errorf("second event = %+v", got[1])
	}
	if emitted := rig.emitted(); len(emitted) != 0 {
		t.Errorf("emitted %+v", emitted)
	}
}

func TestDisabledProjectKeepsNothing(t *testing.T) {
	t.Parallel()
	rig := newClassifierRig(t, func(s *config.Settings) { s.Enabled = false })
	rig.say("turn", events.ResponsePersisted{Prompt: whyPrompt, Text: diagnosis})
	if n := rig.Count(`SELECT count(*) FROM history`) + len(rig.emitted()); n != 0 {
		t.Errorf("%d things were kept", n)
	}
}

func TestAcceptedProposalIsFoundAcrossBatchesAndWithinOne(t *testing.T) {
	t.Parallel()
	rig := newClassifierRig(t)
	proposal := events.ResponsePersisted{
		Prompt: "Refund totals are off by a cent on split orders.",
		Text:   "One way: refunds must round half to even, and the last line of the order takes the remainder.",
	}
	acceptance := events.ResponsePersisted{Prompt: "That's the one. Ship it."}
	proposal.SessionID, acceptance.SessionID = "apart", "apart"
	rig.say("a1", proposal)
	rig.say("a2", acceptance)

	rig.stop()
	proposal.SessionID, acceptance.SessionID = "together", "together"
	first, second := rig.Origin("t1"), rig.Origin("t2")
	first.Time = second.Time.Add(-time.Minute)
	rig.Deliver(bus.Responses, second, acceptance)
	rig.Deliver(bus.Responses, first, proposal)
	rig.start()
	rig.Drain("classifier", "outbox")

	var accepted []string
	for _, learnt := range rig.emitted() {
		if c := learnt.Candidates[0]; c.Memory.Basis == schema.BasisStated && strings.Contains(c.Memory.Content, "half to even") {
			accepted = append(accepted, c.Evidence.EventID)
		}
	}
	if !slices.Equal(accepted, []string{"a2", "t2"}) {
		t.Errorf("decisions came from %v, want a2 and t2", accepted)
	}
}

func TestFailureBecomesALessonInItsSecondSession(t *testing.T) {
	t.Parallel()
	rig := newClassifierRig(t)
	rig.say("1a", events.ResponsePersisted{SessionID: "one", Steps: wrappedTestRun()})
	rig.say("1b", events.ResponsePersisted{SessionID: "one", Steps: wrappedTestRun()})
	if emitted := rig.emitted(); len(emitted) != 0 {
		t.Fatalf("one session taught %+v", emitted)
	}

	rig.say("2", events.ResponsePersisted{SessionID: "two", Steps: wrappedTestRun()[:1]})
	emitted := rig.emitted()
	if len(emitted) != 1 || len(emitted[0].Candidates) != 2 {
		t.Fatalf("emitted %+v, want a sighting from each session", emitted)
	}
	memory := emitted[0].Candidates[0].Memory
	if memory.Title != "Use `just test`, not `quiet just test`" || !slices.Equal(memory.Triggers.Commands, []string{"quiet just test"}) ||
		len(memory.Triggers.Errors) == 0 || memory.Basis != schema.BasisObserved {
		t.Errorf("memory = %+v", memory)
	}
}

type realModel = service.Model

// absentModel is the real model, once it has "arrived".
type absentModel struct {
	realModel
	arrived atomic.Bool
}

func (m *absentModel) Ready() bool { return m.arrived.Load() }

func (m *absentModel) Embed(ctx context.Context, texts []string, maxTokens int) ([][]float32, error) {
	if !m.Ready() {
		return nil, embed.ErrUnavailable
	}
	return m.realModel.Embed(ctx, texts, maxTokens)
}

func TestLearnsWithoutTheModelAndEmbedsLater(t *testing.T) {
	t.Parallel()
	rig := &classifierRig{Rig: testrig.New(t)}
	model := &absentModel{realModel: rig.Model}
	rig.Model = model
	rig.start()
	rig.say("turn", events.ResponsePersisted{Prompt: whyPrompt, Text: diagnosis})
	if len(rig.emitted()) != 1 || rig.Count(`SELECT count(*) FROM history WHERE vector IS NULL`) != 1 {
		t.Fatalf("want a lesson and a turn with no vector; emitted %+v", rig.emitted())
	}

	model.arrived.Store(true)
	testrig.Eventually(t, "the turn's vector", func() bool {
		return rig.Count(`SELECT count(*) FROM history WHERE vector IS NOT NULL AND vector_model = $1 AND change = 2`, model.Model()) == 1
	})
}

func TestHistoryExpires(t *testing.T) {
	t.Parallel()
	rig := newClassifierRig(t, func(s *config.Settings) { s.HistoryDays = 7 })
	rig.say("old", events.ResponsePersisted{Prompt: whyPrompt, Text: diagnosis, Steps: wrappedTestRun()})
	testrig.Eventually(t, "the old turn's vector", func() bool { return rig.Count(`SELECT count(*) FROM history WHERE vector IS NOT NULL`) == 1 })
	rig.Clock.Advance(5 * 24 * time.Hour)
	rig.say("recent", events.ResponsePersisted{Prompt: "and the tax lines?"})
	rig.Clock.Advance(3 * 24 * time.Hour)
	rig.stop()
	rig.start()

	testrig.Eventually(t, "the old turn to go", func() bool {
		return rig.Count(`SELECT count(*) FROM history WHERE deleted AND prompt || text = '' AND vector IS NULL AND claims = '{}' AND change = 4`) == 1
	})
	if rig.Count(`SELECT count(*) FROM history WHERE NOT deleted AND event_id = 'recent'`) != 1 || rig.Count(`SELECT count(*) FROM tool_failures`)+rig.Count(`SELECT count(*) FROM sightings`) != 0 {
		t.Error("want the recent turn kept, and the old failure and sighting gone")
	}
}

func TestPurgeReachesOnlyOwnTurnsUnlessAdministrator(t *testing.T) {
	t.Parallel()
	rig := newClassifierRig(t)
	for _, user := range []string{"writer", "reviewer", ""} {
		rig.say("by "+user, events.ResponsePersisted{SessionID: "s", UserID: user, Prompt: "look at the export"})
	}
	rig.say("elsewhere", events.ResponsePersisted{SessionID: "other", UserID: "writer", Prompt: "look at the import"})

	for _, step := range []struct {
		caller auth.Caller
		want   int
	}{{testrig.Caller("", auth.Writer), 0}, {testrig.Caller("writer", auth.Writer), 1}, {testrig.Caller("admin", auth.Admin), 2}} {
		if erased, err := ops.PurgeTurns.Call(t.Context(), rig.Bus.Conn, step.caller, "s"); err != nil || erased != step.want {
			t.Errorf("%q erased %d turns (%v), want %d", step.caller.UserID, erased, err, step.want)
		}
	}
	if n := rig.Count(`SELECT count(*) FROM history WHERE prompt <> ''`); n != 1 {
		t.Errorf("%d turns still have words, want only the other session's", n)
	}
}
