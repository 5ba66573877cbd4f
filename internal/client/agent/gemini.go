package agent

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/rulefile"
	"github.com/cairn/cairn/internal/client/turn"
)

const (
	geminiSettings = ".gemini/settings.json"
	geminiGoal     = "description = \"Set the session's goal in Cairn's working memory\"\nprompt = \"" + goalRequest + "\\n\\n{{args}}\"\n"
)

func gemini() Agent {
	return Agent{
		Name: turn.Gemini, Title: "Gemini CLI", Programs: []string{"gemini"},
		Home: ".gemini", StartVariable: "GEMINI_PROJECT_DIR",
		Events: []Event{
			{Name: "SessionStart", Moment: Started, TakesContext: true},
			{Name: "BeforeAgent", Moment: Prompted, TakesContext: true},
			{Name: "BeforeTool", Moment: AboutToRun, Matcher: "run_shell_command"},
			{Name: "AfterTool", Moment: UsedTool, TakesContext: true},
			{Name: "AfterAgent", Moment: Responded},
			{Name: "PreCompress", Moment: Compacting},
			{Name: "SessionEnd", Moment: Ended},
		},
		Settings: Settings{
			Folder:     ".gemini",
			Hooks:      Hooks{File: geminiSettings, Personal: "settings.json", Entry: groupedEntry(hookSeconds * 1000), OnlyWhereStarted: true},
			Servers:    Servers{File: geminiSettings, Env: map[string]string{"CAIRN_TOKEN": "$CAIRN_TOKEN"}},
			Goal:       File{Path: ".gemini/commands/cairn-goal.toml", Text: geminiGoal},
			FormerGoal: File{Path: ".gemini/commands/goal.toml", Text: geminiGoal},
			NextStep:   "Trust this folder when asked. To start it in a subfolder, run `cairn init` there too.",
		},
		Translate: translateGemini,
		Encode:    encodeGemini,
		// It reports "auto" before every call to its model, whether or not it then compresses.
		MayNotCompact: func(p Payload) bool { return p.Text("trigger") == "auto" },
		Says:          geminiSays,
		Rules:         geminiRules,
	}
}

func translateGemini(f Fields) {
	if f.Text("prompt_response") != "[no response text]" {
		f.rename("prompt_response", "last_assistant_message")
	}
	if f.Text("tool_name") != "" && f.Text("tool_use_id") == "" {
		// Its calls have no id, and without one a doubled hook would record a call twice.
		f.set("tool_use_id", clientstate.Key(f.Text("timestamp"), f.Text("tool_name"), f["tool_input"].Raw))
	}
	response := f["tool_response"]
	if report := response.Get("llmContent"); report.Exists() && f["tool_input"].Get("command").Exists() {
		output, code := geminiShell(turn.Text(report))
		if code == 0 && response.Get("error.message").Str+response.Get("error").Str != "" {
			code = 1
		}
		f.set("tool_response", map[string]any{"output": output, "exit_code": code})
	}
}

func encodeGemini(p Payload, reply Reply) Output {
	if reply.Refusal == "" {
		return encodeCommon(p, reply)
	}
	return Output{JSON: map[string]string{"decision": "deny", "reason": reply.Refusal, "systemMessage": reply.Notice}}
}

// geminiShell takes the output and exit code out of what Gemini CLI tells its model about a command.
func geminiShell(report string) (output string, code int) {
	if rest, wrapped := strings.CutPrefix(report, "<untrusted_context"); wrapped {
		_, rest, _ = strings.Cut(rest, ">")
		report = strings.TrimSuffix(strings.TrimSpace(rest), "</untrusted_context>")
	}
	_, output, found := strings.Cut(strings.TrimSpace(report), "Output: ")
	if !found {
		return report, 0
	}
	for _, label := range [...]string{"Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: ", "Error: (none)"} {
		last := strings.LastIndexByte(output, '\n')
		if value, ok := strings.CutPrefix(output[last+1:], label); ok && last >= 0 {
			if output = output[:last]; label == "Exit Code: " {
				code, _ = strconv.Atoi(value)
			}
		}
	}
	return strings.TrimPrefix(output, "(empty)"), code
}

func geminiRules(l *rulefile.Loader) {
	settings, _ := os.ReadFile(filepath.Join(l.Root(), geminiSettings)) // Without it, the default name holds.
	names := []string{"GEMINI.md"}
	for _, name := range gjson.GetBytes(settings, "context.fileName").Array() {
		names = append(names, name.Str)
	}
	l.InEveryFolder(names...)
}

func geminiSays(record gjson.Result) string {
	if record.Get("type").Str == "gemini" {
		return turn.Text(record.Get("content"))
	}
	return ""
}
