// Package agentconfig adds Cairn to coding agents' settings files and takes it out again, without disturbing
// anything else in them. A file that it cannot read is reported and left alone.
package agentconfig

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/cairn/cairn/internal/client/agent"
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
	return a.plan(root,
		editJSON(func(f *jsonFile) error { return a.addHooks(f, program) }),
		editJSON(func(f *jsonFile) error { return a.addServer(f, program) }),
		func(data []byte) ([]byte, error) { return a.addCodexServer(data, program) },
		func(data []byte) ([]byte, error) {
			if data != nil {
				return data, nil // A person's own /goal stays.
			}
			return []byte(a.Settings.Goal.Text), nil
		})
}

// Uninstall works out the changes that remove what Install added.
func (a Agent) Uninstall(root string) []Change {
	return a.plan(root,
		editJSON(func(f *jsonFile) error { a.removeHooks(f); return nil }),
		editJSON(func(f *jsonFile) error { removeServer(f); return nil }),
		removeCodexServer,
		func(data []byte) ([]byte, error) {
			if string(data) == a.Settings.Goal.Text {
				return nil, nil
			}
			return data, nil
		})
}

func (a Agent) plan(root string, hooks, jsonServer, tomlServer, goal edit) []Change {
	var changes []Change
	switch {
	case a.Settings.Servers.File == a.Settings.Hooks.File:
		changes = append(changes, newChange(root, a.Settings.Hooks.File, "hooks and MCP server", hooks, jsonServer))
	case filepath.Ext(a.Settings.Servers.File) == ".toml":
		changes = append(changes, newChange(root, a.Settings.Hooks.File, "hooks", hooks), newChange(root, a.Settings.Servers.File, "MCP server", tomlServer))
	default:
		changes = append(changes, newChange(root, a.Settings.Hooks.File, "hooks", hooks), newChange(root, a.Settings.Servers.File, "MCP server", jsonServer))
	}
	if a.Settings.Goal.File != "" {
		changes = append(changes, newChange(root, a.Settings.Goal.File, "/goal command", goal))
	}
	return changes
}
