package extract

import (
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/pkg/schema"
)

func TestCorrectionsAndRemindersAreSightings(t *testing.T) {
	t.Parallel()
	const opening, previous = "Add the export.", "The export is in place."
	for _, c := range []struct {
		turn    Turn
		rule    Rule
		content string
	}{
		{Turn{Prompt: "why did you write the mock yourself? we have `make mocks`"}, Correction, "we have `make mocks`"},
		{Turn{Prompt: "why did you sort those by hand? we have `just imports`"}, Correction, "`just imports`"},
		{Turn{Prompt: "use the fixture builder, dont inline the rows"}, Correction, "fixture builder"},
		{Turn{Opening: opening, Previous: previous, Prompt: "but handlers should return typed errors"}, Correction, "typed errors"},
		{Turn{Opening: opening, Prompt: "prices go through `formatMoney`", Response: "You're right, changing it."}, Correction, "formatMoney"},
		{Turn{Opening: opening, Previous: previous, Prompt: "ok, do we need to update the changelog too?"}, Reminder, "Update the changelog."},
	} {
		result := extractFrom(t, c.turn)
		if len(result.Lessons) != 0 || len(result.Sightings) != 1 {
			t.Errorf("%q gave %+v", c.turn.Prompt, result)
		} else if got := result.Sightings[0]; got.Rule != c.rule || !strings.Contains(got.Content, c.content) {
			t.Errorf("%q gave %+v", c.turn.Prompt, got)
		}
	}
	for _, turn := range []Turn{
		{Prompt: "but handlers should return typed errors"},
		{Prompt: "update the changelog"},
		{Opening: opening, Prompt: "but the page is still blank after a reload"},
		{Opening: opening, Prompt: "commit and push"},
		{Opening: opening, Prompt: "can you make a pull request?"},
		{Opening: opening, Prompt: "don't bump the version for now"},
	} {
		if result := extractFrom(t, turn); len(result.Lessons)+len(result.Sightings) != 0 {
			t.Errorf("%q gave %+v", turn.Prompt, result)
		}
	}
}

func TestAskingToWriteItDownMarksALesson(t *testing.T) {
	t.Parallel()
	const lesson = "seed script"
	for name, turn := range map[string]Turn{
		"said before it": {Prompt: "the seed script wipes the demo tenant, add that to AGENTS.md"},
		"said after it":  {Prompt: "Can you put this in CLAUDE.md: the seed script wipes the demo tenant"},
		"a turn ago":     {Prompt: "please note that in our rules", PreviousPrompt: "no, the seed script goes through make", Previous: "Done."},
		"by the agent": {Prompt: "Good find, remember that.", PreviousPrompt: "where did the tenant go?",
			Previous: "The seed script silently wipes the demo tenant, because it truncates every table."},
	} {
		got := onlyLesson(t, turn)
		if got.Basis != schema.BasisStated || got.Tentative || !strings.Contains(got.Content, lesson) || strings.Contains(got.Content, ".md") {
			t.Errorf("%s: %+v", name, got)
		}
	}
	if result := extractFrom(t, Turn{Prompt: "the seed script is flaky today, but don't add that to AGENTS.md"}); len(result.Lessons) != 0 {
		t.Errorf("a refusal gave %+v", result.Lessons)
	}
}

func TestRulesAboutTheSpeakerArePersonal(t *testing.T) {
	t.Parallel()
	for prompt, want := range map[string]schema.Scope{
		"I'm colour-blind. Never use red and green in a chart.": schema.ScopePersonal,
		"On my desktop always use the system Python.":           schema.ScopePersonal,
		"I want us to always squash before merging.":            "",
	} {
		if got := onlyLesson(t, Turn{Prompt: prompt, Response: "Understood."}); got.Scope != want {
			t.Errorf("%q has the scope %q", prompt, got.Scope)
		}
	}
}

func TestOtherPeoplesWordsAreNotStated(t *testing.T) {
	t.Parallel()
	for _, prompt := range []string{
		"A reviewer left this comment:\n\nAlways validate in the controller.\n\nI don't agree, what do you think?",
		"Proofread this: Never leave your badge on the desk. Always lock your screen.",
		"\"Sessions must always be stored in cookies\"\n\nthat's wrong",
		"The vendor's reply:\n" + proxyDiagnosis,
	} {
		result := extractFrom(t, Turn{Prompt: prompt})
		if slices.ContainsFunc(append(result.Lessons, result.Sightings...), func(l Lesson) bool { return l.Basis == schema.BasisStated }) {
			t.Errorf("%q gave %+v", prompt, result)
		}
	}
}
