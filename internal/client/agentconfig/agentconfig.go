// Package agentconfig adds Cairn to coding agents' settings files and takes it out again, without disturbing
// anything else in them. A file that it cannot read is reported and left alone.
package agentconfig

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/internal/client/agent"
	"github.com/cairn/cairn/internal/lib/textfile"
)

// Agent is a coding agent, as far as its settings go.
type Agent struct{ agent.Agent }

// Agents lists the agents that Cairn supports.
func Agents() []Agent {
	var agents []Agent
	for _, a := range agent.All() {
		agents = append(agents, Agent{a})
	}
	return agents
}

// Present reports whether this person or this repository uses the agent.
func (a Agent) Present(root, home string) bool {
	for _, dir := range []string{filepath.Join(root, a.Settings.Folder), a.HomeFolder(home)} {
		if _, err := os.Stat(dir); err == nil {
			return true
		}
	}
	for _, program := range a.Programs {
		if _, err := exec.LookPath(program); err == nil {
			return true
		}
	}
	return false
}

// Install works out the changes that make the agent run program, which is "cairn" or an absolute path.
func (a Agent) Install(root, program string) []Change {
	if module := a.Settings.Module; module.Path != "" {
		return []Change{newChange(root, module.Path, "plugin", a.addModule(program))}
	}
	addServer := editJSON(func(f *jsonFile) error { return a.addServer(f, program) })
	if a.hasTOMLServers() {
		addServer = func(data []byte) ([]byte, error) { return a.addCodexServer(data, program) }
	}
	changes := a.plan(root, a.addHooksEdit(program), addServer)
	if goal := a.Settings.Goal; goal.Path != "" {
		changes = append(changes, newChange(root, goal.Path, "/cairn-goal command", addFile(goal)))
	}
	return changes
}

// Mend works out the changes that give an agent its own /goal back, where an earlier Cairn took that name.
func (a Agent) Mend(root string) []Change {
	former := a.Settings.FormerGoal
	if !a.Settings.HasOwnGoal {
		return nil
	}
	removal := newChange(root, former.Path, "it disabled "+a.Title+"'s own /goal", removeFile(former))
	if removal.Action() != "remove" {
		return nil
	}
	return []Change{newChange(root, a.Settings.Goal.Path, "/cairn-goal command", addFile(a.Settings.Goal)), removal}
}

// Uninstall works out the changes that remove what Install added, in this version or an earlier one.
func (a Agent) Uninstall(root string) []Change {
	if module := a.Settings.Module; module.Path != "" {
		return []Change{newChange(root, module.Path, "plugin", removeModule)}
	}
	server := editJSON(func(f *jsonFile) error { removeServer(f); return nil })
	if a.hasTOMLServers() {
		server = removeCodexServer
	}
	changes := a.plan(root, a.removeHooksEdit(), server)
	for _, goal := range []agent.File{a.Settings.Goal, a.Settings.FormerGoal} {
		if goal.Path != "" {
			changes = append(changes, newChange(root, goal.Path, "goal command", removeFile(goal)))
		}
	}
	return changes
}

func (a Agent) hasTOMLServers() bool { return filepath.Ext(a.Settings.Servers.File) == ".toml" }

func (a Agent) plan(root string, hooks, server edit) []Change {
	hooksFile, serversFile := a.Settings.Hooks.File, a.Settings.Servers.File
	if hooksFile == serversFile {
		return []Change{newChange(root, hooksFile, "hooks and MCP server", hooks, server)}
	}
	return []Change{newChange(root, hooksFile, "hooks", hooks), newChange(root, serversFile, "MCP server", server)}
}

// addFile leaves a file of the same name that a person wrote.
func addFile(file agent.File) edit {
	return func(data []byte) ([]byte, error) {
		if data != nil {
			return data, nil
		}
		return []byte(file.Text), nil
	}
}

// removeFile leaves a file that a person wrote or changed.
func removeFile(file agent.File) edit {
	return func(data []byte) ([]byte, error) {
		if plainText(data) == file.Text {
			return nil, nil
		}
		return data, nil
	}
}

// plainText undoes what a checkout on another system does to a committed file.
func plainText(data []byte) string { return strings.ReplaceAll(textfile.Decode(data), "\r\n", "\n") }
