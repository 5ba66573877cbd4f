package classifier

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/services/classifier/internal/llm/llmtest"
)

const staleTotals = `{"lessons": [{"action": "add", "type": "gotcha", "title": "Totals are cached across days",
	"content": "loadTotals serves stale totals after midnight.", "quote": "the cache key ignores the date"}]}`

// await lets time pass, a minute at a time, until a number of reflections have reached a state.
func (r *classifierRig) await(count int, state string) {
	r.T.Helper()
	testrig.Eventually(r.T, "a reflection to be "+state, func() bool {
		if r.Count(`SELECT count(*) FROM reflections WHERE state = 'open'`) == 0 {
			r.Clock.Advance(time.Minute)
		}
		return r.Count(`SELECT count(*) FROM reflections WHERE state = $1`, state) >= count
	})
	r.Drain("outbox")
}

func (r *classifierRig) proposals() []lesson.Proposal {
	var all []lesson.Proposal
	for _, classified := range r.emitted() {
		all = slices.Concat(all, classified.Proposals)
	}
	return all
}

func TestTheServersModelReflectsOnSessionsAndLoneTurns(t *testing.T) {
	t.Parallel()
	llmtest.EachProvider(t, func(t *testing.T, model *llmtest.Server) {
		sendSteps := model.Provider() == "anthropic"
		model.Script(llmtest.Reply{Text: "Here it is:\n```json\n" + staleTotals + "\n```"})
		rig := newClassifierRig(t, model.Configure, func(s *config.Settings) { s.LLM.SendSteps = sendSteps })

		rig.say("trivial", events.ResponsePersisted{Prompt: "commit it", Text: "Committed and pushed."})
		rig.say("lone", events.ResponsePersisted{Prompt: whyPrompt, Text: diagnosis})
		rig.say("first", events.ResponsePersisted{SessionID: "s", Prompt: whyPrompt, Steps: wrappedTestRun()})
		rig.say("second", events.ResponsePersisted{SessionID: "s", Text: diagnosis})
		rig.await(2, "accepted")

		requests, proposals := model.Requests(), rig.proposals()
		if len(requests) != 2 || len(proposals) != 2 || proposals[0].Evidence.EventID != "lone" || proposals[1].Evidence.EventID != "second" {
			t.Fatalf("%d requests gave %+v", len(requests), proposals)
		}
		if sent := strings.Contains(requests[1].Body, "quiet just test"); sent != sendSteps {
			t.Errorf("with send_steps %v, the steps were sent: %v", sendSteps, sent)
		}
		if calls := rig.Count(`SELECT sum(calls)::int FROM llm_spend`); calls != 2 {
			t.Errorf("%d calls were recorded", calls)
		}
	})
}

func TestAFailingModelLosesNothingAndIsTriedAgain(t *testing.T) {
	t.Parallel()
	llmtest.EachProvider(t, func(t *testing.T, model *llmtest.Server) {
		prose := llmtest.Reply{Text: "Nothing to keep."}
		model.Script(prose, prose, llmtest.Reply{Status: http.StatusBadRequest, Text: "prompt is too long"}, llmtest.Reply{Text: staleTotals})
		rig := newClassifierRig(t, model.Configure)
		rig.say("turn", events.ResponsePersisted{SessionID: "s", Prompt: whyPrompt, Text: diagnosis})
		if builtIn := rig.emitted(); len(builtIn) != 1 || len(builtIn[0].Candidates) == 0 {
			t.Fatalf("the built-in result is %+v", builtIn)
		}
		rig.await(1, "accepted")

		requests := model.Requests()
		if len(requests) != 4 || !strings.Contains(requests[1].Body, "could not be used") || len(rig.proposals()) != 1 {
			t.Errorf("%d requests gave %+v", len(requests), rig.proposals())
		}
		if smaller := rig.Count(`SELECT max_tokens FROM reflections WHERE state = 'accepted'`); smaller != 12000 {
			t.Errorf("after a context that was too small, the bound is %d tokens", smaller)
		}
		if dead := rig.Count(`SELECT count(*) FROM dead_letters`); dead != 0 {
			t.Errorf("%d dead letters", dead)
		}
	})
}

func TestSessionsWaitForTomorrowOnceTheBudgetIsSpent(t *testing.T) {
	t.Parallel()
	llmtest.EachProvider(t, func(t *testing.T, model *llmtest.Server) {
		model.Script(llmtest.Reply{Text: staleTotals})
		rig := newClassifierRig(t, model.Configure, func(s *config.Settings) { s.LLM.DailyTokenBudget = 1 })
		rig.say("one", events.ResponsePersisted{Prompt: whyPrompt, Text: diagnosis})
		rig.say("two", events.ResponsePersisted{Prompt: whyPrompt, Text: diagnosis})
		testrig.Eventually(t, "the first call", func() bool { return rig.Count(`SELECT count(*) FROM reflections WHERE state = 'accepted'`) == 1 })
		rig.Clock.Advance(24 * time.Hour)
		rig.await(2, "accepted")
		if days := rig.Count(`SELECT count(*) FROM llm_spend WHERE calls = 1`); days != 2 {
			t.Errorf("the two calls were not made on two days")
		}
	})
}
