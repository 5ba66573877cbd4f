package agent

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/cairn/cairn/internal/client/rulefile"
	"github.com/cairn/cairn/internal/client/turn"
	"github.com/cairn/cairn/internal/domain/reflection"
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
			Servers:        Servers{File: ".mcp.json"},
			Goal:           File{Path: ".claude/commands/cairn-goal.md", Text: claudeCodeGoal},
			FormerGoal:     File{Path: ".claude/commands/goal.md", Text: claudeCodeGoal},
			HasOwnGoal:     true,
			SavePermission: "mcp__cairn__memory_save",
			NextStep:       `Start a new session, and accept the "cairn" MCP server when asked.`,
		},
		Says: claudeCodeSays,
		Headless: &Headless{
			Args: claudeCodeHeadless, Read: claudeCodeAnswer,
			Terms: "Anthropic's terms let you run Claude Code on your own plan, but do not say whether a tool may start it for you.",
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

func claudeCodeSays(record gjson.Result) string {
	if record.Get("type").Str != "assistant" {
		return ""
	}
	message := record.Get("message")
	if message.Get("model").Str == "<synthetic>" { // Claude Code's own notice, such as an API error.
		return ""
	}
	return turn.Text(message.Get("content"))
}

// claudeCodeHeadless uses --safe-mode, which keeps the person's log-in. --bare does not.
func claudeCodeHeadless(call HeadlessCall) ([]string, error) {
	args := []string{
		"-p", "--safe-mode", "--tools", "", "--strict-mcp-config", "--no-session-persistence",
		"--system-prompt", headlessInstructions, "--output-format", "json",
	}
	if call.Model != "" {
		args = append(args, "--model="+call.Model)
	}
	return args, nil
}

func claudeCodeAnswer(output []byte) reflection.ReflectionAnswer {
	result := gjson.ParseBytes(output)
	if result.IsArray() { // With `verbose` set, the result is the last of all the messages.
		result = result.Get("@reverse.0")
	}
	usage := result.Get("usage")
	input := usage.Get("input_tokens").Int() + usage.Get("cache_creation_input_tokens").Int() + usage.Get("cache_read_input_tokens").Int()
	answer := reflection.ReflectionAnswer{InputTokens: int(input), OutputTokens: int(usage.Get("output_tokens").Int())}
	if result.Get("is_error").Bool() {
		answer.Error = cmp.Or(result.Get("result").Str, result.Get("subtype").Str, "it reported an error")
	} else {
		answer.Text = cmp.Or(result.Get("structured_output").Raw, result.Get("result").Str)
	}
	return answer
}
