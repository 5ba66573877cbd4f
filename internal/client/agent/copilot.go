package agent

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/cairn/cairn/internal/client/rulefile"
	"github.com/cairn/cairn/internal/client/transcript"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/internal/lib/loop"
)

// copilot is GitHub Copilot, in its CLI and in VS Code. The two read one hooks file, and each skips the events that it lacks.
func copilot() Agent {
	return Agent{
		Name: "copilot", Title: "Copilot", Programs: []string{"copilot"},
		Home: ".copilot", HomeVariable: "COPILOT_HOME", StartVariable: "COPILOT_PROJECT_DIR",
		// Only with these names, in PascalCase, does a payload say which event it is.
		Events: []Event{
			{Name: "SessionStart", Moment: Started, TakesContext: true},
			{Name: "UserPromptSubmit", Moment: Prompted},
			{Name: "PreToolUse", Moment: AboutToRun, TakesContext: true},
			{Name: "PostToolUse", Moment: UsedTool, TakesContext: true, NoExitCode: true},
			{Name: "PostToolUseFailure", Moment: UsedTool, TakesContext: true, Failure: true},
			{Name: "Stop", Moment: Responded},
			{Name: "PreCompact", Moment: Compacting},
			{Name: "SessionEnd", Moment: Ended},
		},
		Settings: Settings{
			Folder: ".github/hooks",
			Hooks: Hooks{
				File: ".github/hooks/cairn.json", Personal: "hooks/cairn.json", Versioned: true,
				Entry: func(command, _ string) any { return handler{Type: "command", Command: command, Timeout: hookSeconds} },
			},
			Servers:  Servers{File: ".github/mcp.json"},
			NextStep: "Trust this folder when asked.",
		},
		Sent:             sentByCopilot,
		Translate:        translateCopilot,
		AlsoTakesContext: copilotTakesPromptContext,
		ReadResponse:     copilotResponse,
		Encode:           encodeCopilot,
		HidesNotices:     true,
		Says:             copilotSays,
		Rules: func(l *rulefile.Loader) {
			l.Add(".github/copilot-instructions.md", ".github/instructions/**")
			l.InEveryFolder("AGENTS.md", "CLAUDE.md", "GEMINI.md")
		},
	}
}

// sentByCopilot does not go by COPILOT_CLI alone, which a Claude Code that Copilot starts would inherit.
// Claude Code's payloads have a transcript, and no timestamp.
func sentByCopilot(f Fields, variable func(string) string) bool {
	if f["hookEventName"].Exists() || f["tool_result"].Exists() {
		return true
	}
	unlikeClaudeCode := variable("COPILOT_CLI") != "" || f["stop_reason"].Exists() || !f["transcript_path"].Exists()
	return f["timestamp"].Exists() && unlikeClaudeCode
}

// copilotTakesPromptContext holds from the first version of the CLI that was seen to pass it on. Its documentation says
// that a prompt hook's output is dropped, and VS Code does drop it.
func copilotTakesPromptContext(p Payload) bool {
	var version []int
	for part := range strings.SplitSeq(p.Variable("COPILOT_CLI_BINARY_VERSION"), ".") {
		number, _ := strconv.Atoi(part) // What is not a number counts as old.
		version = append(version, number)
	}
	return p.Event.Moment == Prompted && slices.Compare(version, []int{1, 0, 102}) >= 0
}

var copilotExitLine = lazy.Regexp(`<[^<>\n]*with exit code (-?\d+)>\s*$`)

func translateCopilot(f Fields) {
	f.rename("sessionId", "session_id")
	f.rename("hookEventName", "hook_event_name")
	switch f.Text("tool_name") {
	case "Read", "Write", "Edit":
		f.renameInput("path", "file_path")
	case "run_in_terminal", "runTerminalCommand":
		f.set("tool_name", "Bash")
	case "create_file", "createFile":
		f.set("tool_name", "Write")
	}
	f.renameInput("filePath", "file_path")
	f.renameInput("files.0", "file_path")
	if result := f["tool_result"].Get("text_result_for_llm"); result.Exists() {
		f["tool_response"] = result
		if at := copilotExitLine.Get().FindStringSubmatchIndex(result.Str); at != nil {
			code, _ := strconv.Atoi(result.Str[at[2]:at[3]]) // The pattern takes only digits.
			f.set("tool_response", map[string]any{"output": result.Str[:at[0]], "exit_code": code})
		}
	}
}

// copilotResponse reads the final response, which no hook is given, from the session's log. The CLI writes that log
// about a tenth of a second late, so this waits until the log shows this very hook.
func copilotResponse(ctx context.Context, p Payload) string {
	const pollInterval = 10 * time.Millisecond
	isCLI := p.Variable("COPILOT_CLI") != ""
	for {
		response, upToDate := readCopilotLog(p.Transcript())
		if upToDate || !isCLI || !loop.Sleep(ctx, pollInterval) {
			return response
		}
	}
}

func readCopilotLog(path string) (response string, upToDate bool) {
	const longestResponse = 512 << 10
	for line := range strings.Lines(transcript.Tail(path, longestResponse)) {
		switch gjson.Get(line, "type").Str {
		case "user.message", "tool.execution_start":
			response, upToDate = "", false // What came before was an earlier response, or a remark on the way.
		case "assistant.message":
			response = gjson.Get(line, "data.content").Str
		case "hook.start":
			upToDate = gjson.Get(line, "data.hookType").Str == "agentStop"
		}
	}
	return response, upToDate
}

// encodeCopilot says everything twice: the CLI reads it at the top, and VS Code where Claude Code does.
func encodeCopilot(p Payload, reply Reply) Output {
	output := struct {
		commonOutput
		Context  string `json:"additionalContext,omitempty"`
		Decision string `json:"permissionDecision,omitempty"`
		Reason   string `json:"permissionDecisionReason,omitempty"`
	}{commonOutput: encodeCommon(p, reply).JSON.(commonOutput)}
	output.Decision, output.Reason = output.Specific.Decision, output.Specific.Reason
	if p.Event.Moment != AboutToRun { // There, the CLI too reads it where Claude Code does.
		output.Context = reply.Context
	}
	return Output{JSON: output}
}

func copilotSays(record gjson.Result) string {
	if record.Get("type").Str == "assistant.message" {
		return record.Get("data.content").Str
	}
	return ""
}
