//go:build eval

package e2e_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/testkit/mockmodel"
	"github.com/cairn/cairn/internal/testkit/realagent"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	briefedLesson = "Write every changelog entry in the past tense."
	cuedLesson    = "Start the tide tables with make tides before the harbour tests."
	// The command's text does not hold the error, so only its failure can call the lesson up.
	failingCommand = "printf 'Error: tide table %s is not loaded\\n' HARBOUR_EAST; exit 3"
)

// monorepoDeveloper has a package in a subfolder, a lesson for the briefing, and one for an error.
func monorepoDeveloper(t *testing.T) *developer {
	d := newDeveloper(t, servertest.Start(t))
	d.write("packages/harbour/tides.txt", "high\n")
	d.commit()
	testrig.Must(d.server.Client.CreateMemory(t.Context(), schema.NewMemory{
		Type: schema.TypeConvention, Category: "docs", Title: "Changelog tense", Content: briefedLesson, Always: true,
	}))
	return d
}

// playTurn has the agent fail at a command and set a goal, and checks all that should follow from that.
func (d *developer) playTurn(agent *realagent.Agent, source, folder, word string, flags ...string) {
	d.t.Helper()
	var cued schema.Memory
	agent.Script(
		mockmodel.Reply{Text: "I will run it first.", Shell: "true"},
		mockmodel.Reply{Shell: failingCommand},
		mockmodel.Reply{Tool: "set_goal", Input: map[string]any{"goal": "Moor the " + word}},
		mockmodel.Reply{Text: "The " + word + " is moored."},
	)
	// The lesson is saved once the session has begun, so that it cannot come with the briefing.
	agent.OnFirstRequest(func() {
		cued = testrig.Must(d.server.Client.CreateMemory(d.t.Context(), schema.NewMemory{
			Type: schema.TypeGotcha, Category: "testing", Title: "Load the tide tables", Content: cuedLesson,
			Triggers: schema.Triggers{Errors: []string{"Error: tide table HARBOUR_EAST is not loaded"}},
		}))
		d.server.Settle()
	})
	output := agent.Ask(filepath.Join(d.dir, folder), "Please moor the "+word, flags...)
	requests := agent.Conversation()
	if len(requests) != 4 {
		d.t.Fatalf("the model had %d requests:\n%s", len(requests), output)
	}
	if first, last := strings.Count(requests[0].Text, briefedLesson), strings.Count(requests[3].Text, briefedLesson); first != 1 || last != 1 {
		d.t.Errorf("the briefing is %d times in the first request and %d in the last", first, last)
	}
	if strings.Contains(requests[1].Text, cuedLesson) || strings.Count(requests[2].Text, cuedLesson) != 1 {
		d.t.Error("the cue did not come once, with the failure")
	}
	d.server.Settle()
	turns := testrig.Must(api.SearchHistory.Call(d.t.Context(), d.server.HTTP, schema.HistoryRequest{Query: word})).Results
	turns = slices.DeleteFunc(turns, func(r schema.HistoryResult) bool { return !strings.Contains(r.Text, "The "+word+" is moored.") })
	if len(turns) != 1 {
		d.t.Fatalf("the turn was captured %d times: %+v", len(turns), turns)
	}
	if d.server.Count(`SELECT count(*) FROM history WHERE session_id = $1 AND source = $2`, turns[0].SessionID, "agents/"+source) != 1 {
		d.t.Errorf("the session does not have one turn from %s", source)
	}
	mustContain(d.t, turns[0].Text, "Please moor the "+word)
	if working := testrig.Must(api.GetSession.Call(d.t.Context(), d.server.HTTP, nil, turns[0].SessionID)); working.Goal != "Moor the "+word {
		d.t.Errorf("the session's goal is %q after\n%s", working.Goal, output)
	}
	d.run("forget", cued.ID)
	d.server.Settle()
}

func TestRealAgentsFromTheRootAndFromASubfolder(t *testing.T) {
	for _, name := range realagent.Names() {
		for folder, word := range map[string]string{".": "zeppelin", "packages/harbour": "gondola"} {
			t.Run(name+"/"+word, func(t *testing.T) {
				d := monorepoDeveloper(t)
				agent := d.connectedAgent(name)
				if name == "gemini" && folder != "." {
					inside := *d.shell
					inside.dir = filepath.Join(d.dir, folder)
					report, _, _ := inside.try("", "doctor")
					mustContain(t, report, "Run `cairn init` in this folder")
					inside.run("init", "--yes", "--no-import", "--agent", name)
				}
				d.playTurn(agent, name, folder, word)
			})
		}
	}
}

func TestRealGeminiUsesASavedLogin(t *testing.T) {
	d := monorepoDeveloper(t)
	d.env = slices.DeleteFunc(d.env, func(v string) bool { return strings.HasPrefix(v, "CAIRN_URL=") || strings.HasPrefix(v, "CAIRN_TOKEN=") })
	if _, stderr, err := d.try(d.server.AdminToken, "login", d.server.URL); err != nil {
		t.Fatal(stderr)
	}
	d.playTurn(d.connectedAgent("gemini"), "gemini", ".", "zeppelin") // Its MCP server's entry names CAIRN_TOKEN, which is not set.
}

func TestRealSubAgentsAreBriefedAndCapturedApart(t *testing.T) {
	for name, start := range map[string]mockmodel.Reply{
		"claude-code": {Tool: "Agent", Input: map[string]any{"subagent_type": "general-purpose", "run_in_background": false}},
		"opencode":    {Tool: "task", Input: map[string]any{"subagent_type": "general"}},
	} {
		t.Run(name, func(t *testing.T) {
			d := monorepoDeveloper(t)
			agent := d.connectedAgent(name)
			start.Input["description"], start.Input["prompt"] = "Survey", "Survey the harbour"
			agent.Script(start, mockmodel.Reply{Text: "The gondola is afloat."}, mockmodel.Reply{Text: "The zeppelin is moored."})
			agent.Ask(d.dir, "Please moor it")
			mustContain(t, agent.Conversation()[1].Text, "Survey the harbour", briefedLesson)
			if inner, outer := d.turnsAbout("gondola"), d.turnsAbout("zeppelin"); inner != 1 || outer != 1 || d.turnsAbout("Survey the harbour") != 0 {
				t.Errorf("%d turns of the sub-agent and %d of its parent, or its task was taken for a person's prompt", inner, outer)
			}
		})
	}
}

func TestRealCopilotWithClaudeCodesSettings(t *testing.T) {
	for _, connected := range []string{"claude-code", "claude-code,copilot"} {
		t.Run(connected, func(t *testing.T) {
			d := monorepoDeveloper(t)
			agent := d.realAgent("copilot")
			d.run("init", "--yes", "--no-import", "--agent", connected)
			d.playTurn(agent, "copilot", ".", "zeppelin")
		})
	}
}

func TestRealClaudeCodeWithThePlugin(t *testing.T) {
	d := monorepoDeveloper(t)
	agent := d.realAgent("claude-code")
	checkout := filepath.Dir(packageDir)
	agent.Run(d.dir, "plugin", "validate", checkout)
	agent.Run(d.dir, "plugin", "marketplace", "add", checkout)
	agent.Run(d.dir, "plugin", "install", "cairn@cairn")
	cairnTools := func() int {
		return len(slices.DeleteFunc(agent.Conversation()[0].Tools, func(tool string) bool { return !strings.HasSuffix(tool, "memory_save") }))
	}

	agent.Ask(d.dir, "Please moor the airship")
	if mustNotContain(t, agent.Conversation()[0].Text, briefedLesson); d.turnsAbout("airship") > 0 || cairnTools() > 0 {
		t.Error("the plugin acted in a repository without .cairn.yaml")
	}
	d.write(".cairn.yaml", "project: "+d.server.HTTP.Project+"\n")
	d.playTurn(agent, "claude-code", "packages/harbour", "gondola")
	mustContain(t, d.run("doctor"), "its turn was accepted")

	d.run("init", "--yes", "--no-import", "--agent", "claude-code")
	for folder, word := range map[string]string{".": "zeppelin", "packages/harbour": "dinghy"} {
		if d.playTurn(agent, "claude-code", folder, word); cairnTools() != 1 {
			t.Errorf("in %s, Cairn's tools are there %d times", folder, cairnTools())
		}
	}
}
