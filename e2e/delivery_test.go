package e2e_test

import (
	"net/http"
	"reflect"
	"testing"

	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

func saveTriggered(s *servertest.Server, content string, triggers schema.Triggers) schema.Memory {
	return testrig.Must(s.Client.CreateMemory(s.T.Context(), schema.NewMemory{
		Type: schema.TypeGotcha, Category: "general", Title: content, Content: content, Triggers: triggers,
	}))
}

// judgeAs gives a verdict as a person's reflection would.
func judgeAs(s *servertest.Server, person, session string, m schema.Memory, judgement lesson.Judgement) {
	verdicts := []lesson.Verdict{{MemoryID: m.ID, SessionID: session, Judgement: judgement}}
	testrig.Must(ops.Learn.Call(s.T.Context(), s.Bus.Conn, testrig.Caller(person, auth.Writer), lesson.Classified{Verdicts: verdicts}))
}

func TestVerdictsSilenceAMemoryForOnePersonAndAreReported(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	critic, colleague := teamMember(s, "critic", auth.Writer), teamMember(s, "colleague", auth.Writer)
	noisy := saveTriggered(s, "The linter is slow on Mondays.", schema.Triggers{Commands: []string{"make lint"}})
	helpful := saveTriggered(s, "Start the emulator first.", schema.Triggers{Errors: []string{"ECONNREFUSED"}})
	linting := func(session string) schema.CueRequest {
		return schema.CueRequest{Unasked: true, SessionID: session, Command: "make lint", BeforeCommand: true}
	}
	sessions := []string{"a", "b", "c", "d"}
	for _, session := range sessions {
		if len(testrig.Must(critic.Cues(t.Context(), linting(session))).Cues) != 1 {
			t.Fatalf("it fell silent too soon, in session %s", session)
		}
		judgeAs(s, "critic", session, noisy, lesson.Irrelevant)
	}
	explained := linting("e")
	explained.Explain = true
	if got := testrig.Must(critic.Cues(t.Context(), explained)).Explanation; got.Silence != schema.SilenceNoisy {
		t.Errorf("for its critic, got %+v", got)
	}
	if len(testrig.Must(colleague.Cues(t.Context(), linting("f"))).Cues) != 1 {
		t.Error("one person silenced it for the team")
	}
	testrig.Must(colleague.Cues(t.Context(), schema.CueRequest{Unasked: true, SessionID: "f", Error: "Error: connect ECONNREFUSED"}))
	judgeAs(s, "colleague", "f", helpful, lesson.Helped)

	report := mustCall[api.Report](s, http.MethodGet, "/report", nil)
	once := []api.Recurrence{{MemoryID: helpful.ID, Title: helpful.Title, Times: 1}}
	if report.Verdicts != (api.VerdictCounts{Helped: 1, Irrelevant: 4, Unjudged: 1}) || report.Served.Sessions != 5 ||
		!reflect.DeepEqual(report.Helped, once) || !reflect.DeepEqual(report.Recurrences, once) ||
		!reflect.DeepEqual(report.Noise, []api.Recurrence{{MemoryID: noisy.ID, Title: noisy.Title, Times: 4}}) {
		t.Errorf("report = %+v", report)
	}

	testrig.Must(api.PurgeSession.Call(t.Context(), s.HTTP, nil, "a"))
	if len(testrig.Must(critic.Cues(t.Context(), linting("g"))).Cues) != 1 || s.Count(`SELECT count(*) FROM matches WHERE session_id = 'a'`) > 0 {
		t.Error("a purged session still counts")
	}
}

func TestTheReportListsWhatRecursAndKeepsFailuresPrivate(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	for _, session := range []string{"first", "second"} {
		s.Publish(servertest.Turn(session, events.ResponsePersisted{
			SessionID: session, Prompt: "Never edit the generated files by hand.", Text: "Understood.",
			Steps: []events.Step{{Tool: "Bash", Command: "make docs", ExitCode: new(2), Output: "sphinx-build: command not found"}},
		}))
	}
	mustContain(t, shellOn(s, s.AdminToken).run("report"), "2  make docs: sphinx-build: command not found", "Never edit the generated files")
	mustCall[schema.Briefing](s, http.MethodPost, "/briefing", schema.BriefingRequest{SessionID: "briefed"})
	s.Publish(servertest.Turn("briefed", events.ResponsePersisted{
		SessionID: "briefed", Prompt: "Never edit any of the generated files by hand.", Text: "Understood.",
	}))
	if restated := mustCall[api.Report](s, http.MethodGet, "/report", nil).Restated; len(restated) != 1 || restated[0].Times != 2 {
		t.Errorf("want the rule restated twice, once to an agent that had been told it; got %+v", restated)
	}
	others := shellOn(s, s.Person("other", auth.Reader)).run("report")
	mustContain(t, others, "2  (in other people's sessions)")
	mustNotContain(t, others, "sphinx")
}

func TestWhyShowsTheWorkThatARecalledMemoryTouched(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	d := newDeveloper(t, s)
	d.git("switch", "--create", "refund-rounding")
	m := saveTriggered(s, "Round refunds down.", schema.Triggers{})
	edit := func() string {
		return d.hook("claude-code", "PostToolUse", "s", "tool_name", "Edit", "tool_input", map[string]string{"file_path": "pay/refund.go"})
	}
	mustContain(t, d.hook("claude-code", "SessionStart", "s"), m.Content)
	d.hook("claude-code", "UserPromptSubmit", "s", "prompt", "Tidy this up")
	d.run("wrong", m.ID)
	mustContain(t, edit(), "Recall notice", m.ID[:8])
	d.hook("claude-code", "Stop", "s", "last_assistant_message", "Tidied.")
	s.Settle()

	mustContain(t, d.run("why", m.ID), "branches: refund-rounding", "files: pay/refund.go", "has been told")
	mustNotContain(t, shellOn(s, s.Person("other", auth.Reviewer)).run("why", m.ID), "refund-rounding", "pay/refund.go")
}

func TestAGuardFromTheCommandLineToTheHook(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	d := newDeveloper(t, s)
	m := saveTriggered(s, "Deploy only from main.", schema.Triggers{})
	d.run("edit", m.ID, "--on-command", "make deploy", "--guard")
	deploy := func(session string) string {
		return d.hook("claude-code", "PreToolUse", session, "tool_name", "Bash", "tool_input", map[string]string{"command": "cd api && make deploy"})
	}
	mustContain(t, deploy("s"), `"permissionDecision":"deny"`, m.Content)
	if again := deploy("s"); again != "" {
		t.Errorf("the second try got %s", again)
	}
	d.run("edit", m.ID, "--guard=false")
	warned := deploy("later")
	mustContain(t, warned, m.Content)
	mustNotContain(t, warned, "permissionDecision")
	mustContain(t, d.run("cues", "--unasked", "--explain", "--session", "later", "--command", "make deploy"), "already been told", m.ID[:8])
}
