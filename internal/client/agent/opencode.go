package agent

import (
	_ "embed"
	"strings"

	"github.com/cairn/cairn/internal/client/rulefile"
)

//go:embed opencode.js
var openCodeModule string

// openCode has no command hooks. Its plugin, opencode.js, calls `cairn hook` with these events, in Claude Code's spelling.
func openCode() Agent {
	return Agent{
		Name: "opencode", Title: "OpenCode", Programs: []string{"opencode"},
		Home: ".config/opencode",
		Events: []Event{
			{Name: "SessionStart", Moment: Started, TakesContext: true},
			{Name: "SubagentStart", Moment: Started, TakesContext: true},
			{Name: "UserPromptSubmit", Moment: Prompted, TakesContext: true},
			{Name: "PreToolUse", Moment: AboutToRun},
			{Name: "PostToolUse", Moment: UsedTool, TakesContext: true},
			{Name: "PostToolUseFailure", Moment: UsedTool, Failure: true},
			{Name: "Stop", Moment: Responded},
			{Name: "SubagentStop", Moment: Responded},
			{Name: "PreCompact", Moment: Compacting},
			{Name: "SessionEnd", Moment: Ended},
		},
		Settings: Settings{
			Folder:   ".opencode",
			Module:   File{Path: ".opencode/plugins/cairn.js", Text: openCodeModule},
			NextStep: "Start a new session.",
		},
		Translate: translateOpenCode,
		Rules: func(l *rulefile.Loader) {
			if !l.InEveryFolder("AGENTS.md") {
				l.InEveryFolder("CLAUDE.md") // Its fallback.
			}
		},
	}
}

func translateOpenCode(f Fields) {
	f.renameInput("filePath", "file_path")
	f.renameInput("patchText", "patch")
	// `opencode run` puts quotes around an argument that has a space in it.
	if quoted, ok := strings.CutPrefix(f.Text("prompt"), `"`); ok {
		if prompt, ok := strings.CutSuffix(quoted, `"`); ok && strings.Count(prompt, `"`) == strings.Count(prompt, `\"`) {
			f.set("prompt", strings.ReplaceAll(prompt, `\"`, `"`))
		}
	}
}
