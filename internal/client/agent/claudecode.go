package agent

import (
	"github.com/cairn/cairn/internal/client/rulefile"
	"github.com/cairn/cairn/internal/client/turn"
)

const claudeCodeGoal = "---\ndescription: Set the session's goal in Cairn's working memory\nargument-hint: <goal>\n" +
	"allowed-tools: mcp__cairn__set_goal\n---\n" + goalRequest + "\n\n$ARGUMENTS\n"

func claudeCode() Agent {
	return Agent{
		Name: turn.ClaudeCode, Title: "Claude Code", Programs: []string{"claude"},
		Home: ".claude", HomeVariable: "CLAUDE_CONFIG_DIR", StartVariable: "CLAUDE_PROJECT_DIR",
		Events: []Event{
			{Name: "SessionStart", Moment: Started, TakesContext: true},
			{Name: "SubagentStart", Moment: Started, TakesContext: true},
			{Name: "UserPromptSubmit", Moment: Prompted, TakesContext: true},
			{Name: "PreToolUse", Moment: AboutToRun, TakesContext: true, Matcher: "Bash|PowerShell"},
			{Name: "PostToolUse", Moment: UsedTool, TakesContext: true},
			{Name: "PostToolUseFailure", Moment: UsedTool, TakesContext: true, Failure: true},
			{Name: "Stop", Moment: Responded},
			{Name: "SubagentStop", Moment: Responded},
			{Name: "SessionEnd", Moment: Ended},
		},
		Settings: Settings{
			Folder: ".claude",
			Hooks: Hooks{
				File: ".claude/settings.json", Personal: "settings.json", Local: ".claude/settings.local.json",
				Entry: groupedEntry(hookSeconds), MergesTwins: true, OnlyWhereStarted: true,
			},
			Servers:    Servers{File: ".mcp.json"},
			Goal:       File{Path: ".claude/commands/cairn-goal.md", Text: claudeCodeGoal},
			FormerGoal: File{Path: ".claude/commands/goal.md", Text: claudeCodeGoal},
			HasOwnGoal: true,
			NextStep:   `Start a new session, and accept the "cairn" MCP server when asked.`,
		},
		Transcripts: []string{"projects"},
		Rules:       claudeCodeRules,
	}
}

func claudeCodeRules(l *rulefile.Loader) {
	l.Add("**/.claude/rules/**")
	if !l.InEveryFolder("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md") {
		l.InEveryFolder("AGENTS.md") // Its fallback.
	}
}
