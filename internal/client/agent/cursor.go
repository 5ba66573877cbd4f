package agent

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cairn/cairn/internal/client/rulefile"
	"github.com/cairn/cairn/internal/client/turn"
)

func cursor() Agent {
	return Agent{
		Name: turn.Cursor, Title: "Cursor", Programs: []string{"cursor", "cursor-agent"},
		Home: ".cursor", StartVariable: "CLAUDE_PROJECT_DIR",
		Events: []Event{
			{Name: "sessionStart", Moment: Started, TakesContext: true},
			{Name: "beforeSubmitPrompt", Moment: Prompted},
			{Name: "beforeShellExecution", Moment: AboutToRun},
			{Name: "postToolUse", Moment: UsedTool, TakesContext: true},
			{Name: "postToolUseFailure", Moment: UsedTool, Failure: true},
			{Name: "afterAgentResponse", Moment: Responded},
			{Name: "preCompact", Moment: Compacting},
			{Name: "stop", Moment: Responded},
			{Name: "sessionEnd", Moment: Ended},
			{Name: "preToolUse", Moment: AboutToRun, Optional: true},
			{Name: "afterShellExecution", Moment: UsedTool, NoExitCode: true, Optional: true},
			{Name: "afterFileEdit", Moment: UsedTool, Optional: true},
		},
		Settings: Settings{
			Folder: ".cursor",
			Hooks: Hooks{
				File: ".cursor/hooks.json", Personal: "hooks.json", Versioned: true,
				Entry: func(command, _ string) any { return handler{Command: command, Timeout: hookSeconds} },
			},
			Servers:    Servers{File: ".cursor/mcp.json"},
			Goal:       File{Path: ".cursor/commands/cairn-goal.md", Text: goalRequest + "\n"},
			FormerGoal: File{Path: ".cursor/commands/goal.md", Text: goalRequest + "\n"},
			NextStep:   `Enable the "cairn" MCP server in Cursor's settings.`,
		},
		Sent:         func(f Fields, _ func(string) string) bool { return f["cursor_version"].Exists() },
		Translate:    translateCursor,
		Encode:       encodeCursor,
		HidesNotices: true,
		Says:         cursorSays,
		Rules:        func(l *rulefile.Loader) { l.Add("**/.cursor/rules/**", ".cursorrules", "**/AGENTS.md", "CLAUDE.md") },
	}
}

func translateCursor(f Fields) {
	f.rename("conversation_id", "session_id")
	f.rename("text", "last_assistant_message")
	f.rename("error_message", "error")
	f.rename("output", "tool_response")
	f.rename("tool_output", "tool_response")
	if output := f.Text("tool_output"); strings.HasPrefix(output, "{") && json.Valid([]byte(output)) {
		f["tool_response"] = gjson.Parse(output) // It puts JSON inside a string.
	}
	if f.Text("cwd") == "" {
		f["cwd"] = f["workspace_roots"].Get("0")
	}
	switch f.Text("hook_event_name") {
	case "beforeShellExecution", "afterShellExecution":
		f.set("tool_name", "Bash")
		f.set("tool_input", map[string]string{"command": f.Text("command")})
	case "afterFileEdit":
		f.set("tool_name", "Edit")
		f.set("tool_input", map[string]string{"file_path": f.Text("file_path")})
	}
}

// encodeCursor has no field for a notice. Cursor shows standard error in its Hooks panel.
func encodeCursor(_ Payload, reply Reply) Output {
	output := Output{Stderr: reply.Notice}
	if reply.Context != "" {
		output.JSON = map[string]string{"additional_context": reply.Context}
	}
	if reply.Refusal != "" {
		output.JSON = map[string]string{"permission": "deny", "agent_message": reply.Refusal, "user_message": reply.Notice}
	}
	return output
}

func cursorSays(record gjson.Result) string {
	if record.Get("role").Str == "assistant" {
		return turn.Text(record.Get("message.content"))
	}
	return ""
}
