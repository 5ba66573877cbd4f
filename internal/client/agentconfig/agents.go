// Package agentconfig adds Cairn to coding agents' settings files and takes it out again, without disturbing
// anything else in them. A file that it cannot read is reported and left alone.
package agentconfig

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/cairn/cairn/internal/client/turn"
)

// Agent describes where one coding agent keeps its settings. Paths are from the repository's root.
type Agent struct {
	Name, Title string
	// Events are the hooks that Cairn registers.
	Events []string
	// NextStep is what the agent asks of a person before it runs a repository's hooks and servers.
	NextStep string

	programs                         []string
	folder, folderVariable           string
	hooksFile, serversFile, goalFile string
	goalCommand                      string
}

// goalRequest is how /goal reaches Cairn: through a tool, so that the goal's words never pass through a shell.
const goalRequest = "Record this as the goal of the session with Cairn's set_goal tool, then confirm it in one line."

// Agents lists the agents that Cairn supports.
func Agents() []Agent {
	return []Agent{{
		Name: turn.ClaudeCode, Title: "Claude Code", programs: []string{"claude"}, folder: ".claude", folderVariable: "CLAUDE_CONFIG_DIR",
		Events:    []string{"SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "Stop", "SubagentStop", "SessionEnd"},
		hooksFile: ".claude/settings.json", serversFile: ".mcp.json", goalFile: ".claude/commands/goal.md",
		goalCommand: "---\ndescription: Set the session's goal in Cairn's working memory\nargument-hint: <goal>\nallowed-tools: mcp__cairn__set_goal\n---\n" + goalRequest + "\n\n$ARGUMENTS\n",
		NextStep:    "Start a new session, and accept the \"cairn\" MCP server when asked.",
	}, {
		Name: turn.Codex, Title: "Codex", programs: []string{"codex"}, folder: ".codex", folderVariable: "CODEX_HOME",
		Events:    []string{"SessionStart", "SubagentStart", "UserPromptSubmit", "PostToolUse", "Stop", "SubagentStop", "SessionEnd"},
		hooksFile: ".codex/hooks.json", serversFile: ".codex/config.toml",
		NextStep: "Trust this folder, then run /hooks and trust Cairn's: until then Codex skips them.",
	}, {
		Name: turn.Cursor, Title: "Cursor", programs: []string{"cursor", "cursor-agent"}, folder: ".cursor",
		Events:    []string{"sessionStart", "beforeSubmitPrompt", "postToolUse", "postToolUseFailure", "afterAgentResponse", "preCompact", "stop", "sessionEnd"},
		hooksFile: ".cursor/hooks.json", serversFile: ".cursor/mcp.json", goalFile: ".cursor/commands/goal.md",
		goalCommand: goalRequest + "\n",
		NextStep:    "Enable the \"cairn\" MCP server in Cursor's settings.",
	}, {
		Name: turn.Gemini, Title: "Gemini CLI", programs: []string{"gemini"}, folder: ".gemini",
		Events:    []string{"SessionStart", "BeforeAgent", "AfterTool", "AfterAgent", "PreCompress", "SessionEnd"},
		hooksFile: ".gemini/settings.json", serversFile: ".gemini/settings.json", goalFile: ".gemini/commands/goal.toml",
		goalCommand: "description = \"Set the session's goal in Cairn's working memory\"\nprompt = \"" + goalRequest + "\\n\\n{{args}}\"\n",
		NextStep:    "Trust this folder when asked.",
	}}
}

// Present reports whether this person or this repository uses the agent.
func (a Agent) Present(root, home string) bool {
	for _, dir := range []string{filepath.Join(root, a.folder), a.userFolder(home)} {
		if _, err := os.Stat(dir); err == nil {
			return true
		}
	}
	for _, program := range a.programs {
		if _, err := exec.LookPath(program); err == nil {
			return true
		}
	}
	return false
}

func (a Agent) userFolder(home string) string {
	return cmp.Or(os.Getenv(a.folderVariable), filepath.Join(home, a.folder))
}

// Install works out the changes that make the agent run program, which is "cairn" or an absolute path.
func (a Agent) Install(root, program string) []Change {
	return a.plan(root,
		editJSON(func(f *jsonFile) error { return a.addHooks(f, program) }),
		editJSON(func(f *jsonFile) error { return a.addServer(f, program) }),
		func(data []byte) ([]byte, error) { return a.addCodexServer(data, program) },
		func(data []byte) ([]byte, error) {
			if data != nil {
				return data, nil // A person's own /goal stays.
			}
			return []byte(a.goalCommand), nil
		})
}

// Uninstall works out the changes that remove what Install added.
func (a Agent) Uninstall(root string) []Change {
	return a.plan(root,
		editJSON(func(f *jsonFile) error { a.removeHooks(f); return nil }),
		editJSON(func(f *jsonFile) error { removeServer(f); return nil }),
		removeCodexServer,
		func(data []byte) ([]byte, error) {
			if string(data) == a.goalCommand {
				return nil, nil
			}
			return data, nil
		})
}

func (a Agent) plan(root string, hooks, jsonServer, tomlServer, goal edit) []Change {
	var changes []Change
	switch {
	case a.serversFile == a.hooksFile:
		changes = append(changes, newChange(root, a.hooksFile, "hooks and MCP server", hooks, jsonServer))
	case filepath.Ext(a.serversFile) == ".toml":
		changes = append(changes, newChange(root, a.hooksFile, "hooks", hooks), newChange(root, a.serversFile, "MCP server", tomlServer))
	default:
		changes = append(changes, newChange(root, a.hooksFile, "hooks", hooks), newChange(root, a.serversFile, "MCP server", jsonServer))
	}
	if a.goalFile != "" {
		changes = append(changes, newChange(root, a.goalFile, "/goal command", goal))
	}
	return changes
}
