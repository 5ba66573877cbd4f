package classifier

import (
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
)

func TestAPurgedSightingIsNoWitness(t *testing.T) {
	t.Parallel()
	rig := newClassifierRig(t)
	remind := func(session string) {
		rig.say(session+"-1", events.ResponsePersisted{SessionID: session, UserID: session, Prompt: "add the export", Text: "Done."})
		rig.say(session+"-2", events.ResponsePersisted{SessionID: session, UserID: session, Prompt: "please update the changelog"})
	}
	remind("purged")
	testrig.Must(ops.PurgeTurns.Call(t.Context(), rig.Bus.Conn, testrig.Caller("purged", auth.Writer), "purged"))
	remind("first")
	if emitted := rig.emitted(); len(emitted) != 0 || rig.Count(`SELECT count(*) FROM history WHERE outcome = 'sighted' AND NOT deleted`) != 1 {
		t.Fatalf("want one turn sighted, and nothing emitted; got %+v", emitted)
	}

	remind("second")
	emitted := rig.emitted()
	if len(emitted) != 1 || len(emitted[0].Candidates) != 2 || emitted[0].Candidates[1].Evidence.UserID != "first" {
		t.Errorf("want each session's evidence under its own user; got %+v", emitted)
	}
}

func TestAFailureIsPooledAcrossCommandsAndFixedAcrossTurns(t *testing.T) {
	t.Parallel()
	rig := newClassifierRig(t)
	const missing = "Error: Cannot find module 'sharp'"
	rig.say("1a", events.ResponsePersisted{SessionID: "one", Steps: []events.Step{ran("npm run thumbs", 1, missing)}})
	rig.say("1b", events.ResponsePersisted{SessionID: "one", Prompt: "you have to run `npm rebuild` first"})
	rig.say("2", events.ResponsePersisted{SessionID: "two", Steps: []events.Step{ran("make icons", 1, missing)}})

	emitted := rig.emitted()
	if len(emitted) != 1 || !strings.HasPrefix(emitted[0].Candidates[0].Memory.Title, "Run `npm rebuild` when") {
		t.Errorf("emitted %+v", emitted)
	}
}

func TestACommandsResultConfirmsItsNarration(t *testing.T) {
	t.Parallel()
	rig := newClassifierRig(t)
	rig.say("turn", events.ResponsePersisted{
		Text:  "The root cause is that the wrapper doesn't support recipes, so the tests only run with `just test`.",
		Steps: wrappedTestRun(),
	})
	emitted := rig.emitted()
	if len(emitted) != 1 || emitted[0].Candidates[0].Memory.Tentative || len(emitted[0].Candidates[0].Memory.Triggers.Errors) == 0 {
		t.Errorf("emitted %+v", emitted)
	}
}
