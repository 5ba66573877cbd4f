package hook

import (
	"errors"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/cairn/cairn/internal/client/turn"
	"github.com/cairn/cairn/internal/testkit/gittest"
)

// inRepository moves the rig's agent to a subfolder of a new repository.
func (r *rig) inRepository() (git gittest.Clone, root string) {
	root = r.t.TempDir()
	git = gittest.At(r.t, root)
	git.Git("init")
	r.common["cwd"] = root + "/web"
	return git, root
}

func TestCopilotIsItselfEvenThroughClaudeCodesSettings(t *testing.T) {
	t.Parallel()
	for _, files := range [][]string{
		{".claude/settings.json"},
		{".claude/settings.json", ".claude/settings.local.json"},
		{".claude/settings.json", ".github/hooks/cairn.json"},
	} {
		r := newRig(t)
		git, root := r.inRepository()
		r.cue, r.common["timestamp"] = "Start the sandbox", "2026-01-01T00:00:00Z"
		git.Write("log.jsonl", `{"type":"assistant.message","data":{"content":"Trying."}}`+"\n"+`{"type":"tool.execution_start"}`+"\n"+
			`{"type":"assistant.message","data":{"content":"It fails."}}`+"\n")
		var agents []string
		for _, file := range files {
			name := map[bool]string{true: turn.ClaudeCode, false: "copilot"}[strings.HasPrefix(file, ".claude")]
			git.Write(file, "cairn hook "+name)
			agents = append(agents, name)
		}
		send := func(event string, fields object) (output string) {
			for _, name := range agents {
				output += r.call(name, event, fields)
			}
			return output
		}
		if output := send("UserPromptSubmit", object{"prompt": "Test the payments"}); output != "" || len(r.requests) > 0 {
			t.Errorf("%v: a cue was spent on a prompt: %s", files, output)
		}
		output := send("PostToolUse", object{
			"tool_name": "Bash", "tool_input": object{"command": "make pay"},
			"tool_result": object{"text_result_for_llm": "missing SANDBOX\n<shellId: 0 completed with exit code 2>"},
		})
		if gjson.Get(output, "additionalContext").Str != r.cue || len(r.requests) != 1 {
			t.Fatalf("%v: printed %s after %+v", files, output, r.requests)
		}
		if asked := r.requests[0]; asked.Query != "Test the payments" || asked.Error != "missing SANDBOX" {
			t.Errorf("%v: asked %+v", files, asked)
		}
		send("Stop", object{"stop_reason": "end_turn", "transcript_path": root + "/log.jsonl"})
		if len(r.turns) != 1 || r.turns[0].Source != "agents/copilot" || r.turns[0].Data.Text != "It fails." || len(r.turns[0].Data.Steps) != 1 {
			t.Errorf("%v: published %+v", files, r.turns)
		}
	}
}

func TestVSCodeIsToldInItsOwnSpelling(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.cue, r.common = "Keep cents", object{"sessionId": "v1", "hookEventName": "PostToolUse", "cwd": "/nowhere/app"}
	output := r.call("copilot", "", object{"tool_name": "replace_string_in_file", "tool_input": object{"filePath": "/nowhere/app/pay.go"}})
	if gjson.Get(output, "hookSpecificOutput.additionalContext").Str != r.cue || r.requests[0].Files[0] != "pay.go" {
		t.Errorf("printed %s after %+v", output, r.requests)
	}
}

func TestThePluginActsOnlyWhereItIsWantedAndNeeded(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	git, root := r.inRepository()
	for _, step := range []struct {
		file, startedIn string
		acts            bool
	}{
		{"README.md", "", false},
		{".cairn.yaml", "", true},
		{".claude/settings.json", "", false},
		{"README.md", "/web", true},
		{".claude/settings.local.json", "/web", false},
	} {
		git.Write(step.file, "# cairn hook claude-code\n")
		r.config.Environ = []string{"CLAUDE_PROJECT_DIR=" + root + step.startedIn}
		if output := r.call("claude-code-plugin", "SessionStart", nil); (output != "") != step.acts {
			t.Errorf("%+v: printed %q", step, output)
		}
	}
}

func TestSomeoneWhoHasNotJoinedIsToldOnceAndNothingIsKept(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.config.CheckJoined = func(string) error { return errors.New("you are not signed in\n  Run `cairn login`") }
	first := r.call(turn.ClaudeCode, "SessionStart", nil)
	later := r.exchange("Price it", "Done.") + r.call(turn.Codex, "SessionStart", object{"session_id": "s2"})
	if !strings.Contains(gjson.Get(first, "systemMessage").Str, "cairn login") || later != "" {
		t.Errorf("printed %q, then %q", first, later)
	}
	r.config.CheckJoined = nil
	if r.call(turn.ClaudeCode, "SessionEnd", nil); len(r.turns)+len(r.requests) > 0 {
		t.Errorf("sent %+v and %+v", r.turns, r.requests)
	}
}

func TestATurnNamesTheCommitThatWasCheckedOut(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	git, _ := r.inRepository()
	git.Write("pay.go", "package pay\n")
	git.CommitAll("Start")
	for i, command := range [][]string{{"status"}, {"pack-refs", "--all"}, {"checkout", "--detach"}} {
		git.Git(command...)
		if r.exchange("Price it", command[0]); r.turns[i].Data.Commit != strings.TrimSpace(git.Git("rev-parse", "HEAD")) {
			t.Errorf("after git %v: %q", command, r.turns[i].Data.Commit)
		}
	}
}

func TestOnlyAGoalSetsTheGoal(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, prompt := range []string{"/cairn-goal Ship it", "/goal clear", "/goals are good"} {
		if r.exchange(prompt, "Noted."); r.working != "Goal: Ship it" {
			t.Errorf("after %q: %q", prompt, r.working)
		}
	}
}
