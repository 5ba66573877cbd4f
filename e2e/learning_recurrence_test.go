package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

// sessions publishes each list of turns as a session of its own, in a project of its own, and returns the active memories.
func sessions(s *servertest.Server, project string, all ...[]events.ResponsePersisted) []schema.Memory {
	for i, turns := range all {
		for n, turn := range turns {
			turn.Project, turn.SessionID = project, fmt.Sprint("session-", i)
			s.Publish(servertest.Turn(fmt.Sprint(i, "-", n), turn))
		}
	}
	return learningMemories(s, project, schema.StatusActive)
}

func prompts(texts ...string) (turns []events.ResponsePersisted) {
	for _, text := range texts {
		turns = append(turns, events.ResponsePersisted{Prompt: text, Text: "Done."})
	}
	return turns
}

func response(text string) []events.ResponsePersisted {
	return []events.ResponsePersisted{{Text: text}}
}

func TestLearningKeepsWhatRecursAndWhatCorrects(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	const reproach, order = "why did you write the mocks by hand? we have `make mocks`", "dont write mocks yourself, run make mocks"

	if got := sessions(s, "once", prompts(reproach, order)); len(got) != 0 {
		t.Errorf("one session's corrections gave %+v", got)
	}
	got := sessions(s, "twice", prompts(reproach), prompts(order), prompts("no, use make mocks instead of writing the mocks by hand"))
	if len(got) != 1 || len(got[0].Evidence) != 3 || got[0].Basis != schema.BasisStated || strings.Contains(got[0].Content, "?") {
		t.Errorf("a recurring correction gave %+v", got)
	}
	got = sessions(s, "reminded", prompts("add the export", "can you update the changelog too?"), prompts("fix the lexer", "did you update the changelog?"))
	if len(got) != 1 || got[0].Title != "Update the changelog" {
		t.Errorf("a recurring reminder gave %+v", got)
	}

	const rule = "Always use Winston for logging in the workers."
	for i, correction := range []string{
		"No, we moved from Winston to Pino last month.", "Winston is gone, it's all Pino now.", "no, use Pino for logging", "we dont use winston anymore",
	} {
		project := fmt.Sprint("corrected-", i)
		sessions(s, project, prompts(rule), prompts(correction))
		reply := testrig.Must(s.ClientFor(s.AdminToken, project).Cues(t.Context(), schema.CueRequest{Query: "add logging to the workers"}))
		if len(reply.Cues) == 0 || reply.Cues[0].Content == rule {
			t.Errorf("after %q the cues are %q", correction, reply.Text)
		}
	}
	if got := sessions(s, "repeated", prompts(rule), prompts("why did you print to the console? use Winston")); len(got) != 1 || len(got[0].ConflictsWith) > 0 {
		t.Errorf("a correction that repeats the rule gave %+v", got)
	}
}

func TestLearningMarksContradictionsWhoeverMadeThem(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	claim := sessions(s, "denied", response("The root cause is that the loader follows symlinks in the plugin folder, so no copy is ever needed."))
	s.Publish(servertest.Turn("denial", events.ResponsePersisted{
		Project: "denied", SessionID: "shown", Served: []string{claim[0].ID},
		Text: "The root cause is that the loader does not follow symlinks in the plugin folder, so a copy is needed.",
	}))
	for _, content := range []string{"Use ky for requests, not got.", "Use got for requests, never ky."} {
		testrig.Must(s.ClientFor(s.AdminToken, "entered").CreateMemory(t.Context(), schema.NewMemory{
			Type: schema.TypeConvention, Category: "api", Title: content, Content: content,
		}))
	}
	for _, project := range []string{"denied", "entered"} {
		if got := learningMemories(s, project, schema.StatusActive); len(got) != 2 || len(got[0].ConflictsWith) != 1 || len(got[1].ConflictsWith) != 1 {
			t.Errorf("%s: %+v", project, got)
		}
	}
}

func TestLearningFromNarrationNeedsASecondWitness(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(settings *config.Settings) {
		deaf := settings.Project
		deaf.LearnFromNarration = false
		settings.Projects = map[string]config.Project{"deaf": deaf}
	})
	if got := sessions(s, "once", response(learningDiagnosis)); len(got) != 1 || !got[0].Tentative {
		t.Errorf("one session gave %+v", got)
	}
	if got := sessions(s, "twice", response(learningDiagnosis), response(learningDiagnosis)); len(got) != 1 || got[0].Tentative {
		t.Errorf("two sessions gave %+v", got)
	}
	if got := sessions(s, "deaf", response(learningDiagnosis), prompts("Never log a card number.")); len(got) != 1 || got[0].Basis != schema.BasisStated {
		t.Errorf("with narration off: %+v", got)
	}
}

func TestLearningKeepsPrivateAndPersonalWordsFromTheTeam(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(settings *config.Settings) { settings.HistoryVisibility = "project" })
	author := s.ClientFor(s.Person("author", auth.Writer), testrig.Project)
	for i, turn := range []events.ResponsePersisted{
		{Prompt: "Please don't remember this. We always pad the Harbor estimate.", Text: "Gotcha: the Harbor estimate is padded by a third."},
		{Prompt: "Fix the footer. <private>We always bill Harbor twice.</private>", Remarks: []string{"<private>Harbor</private>"}},
		{Prompt: "<runner_instructions>Always work in the Harbor folder.</runner_instructions>\nfix the header"},
		{Prompt: "I'm colour-blind, so never use red in a chart."},
	} {
		turn.SessionID = "s"
		if err := author.Publish(t.Context(), servertest.Turn(fmt.Sprint(i), turn)); err != nil {
			t.Fatal(err)
		}
	}
	s.Settle()

	history := mustCall[map[string]any](s, http.MethodPost, "/history/search", map[string]string{"query": "Harbor footer header"})
	own := testrig.Must(author.Memories(t.Context(), schema.MemoryFilter{})).Memories
	if found := fmt.Sprint(history); strings.Contains(found, "Harbor") || !strings.Contains(found, "footer") {
		t.Errorf("history holds %s", found)
	}
	if len(own) != 1 || own[0].Scope != schema.ScopePersonal {
		t.Errorf("the author has %+v", own)
	}
	teammate := s.ClientFor(s.Person("teammate", auth.Writer), testrig.Project)
	if seen := testrig.Must(teammate.Memories(t.Context(), schema.MemoryFilter{})).Memories; len(seen) != 0 {
		t.Errorf("a teammate sees %+v", seen)
	}
}
