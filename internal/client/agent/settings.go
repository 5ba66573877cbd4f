package agent

import (
	"bytes"
	"os"
	"path/filepath"
)

// Settings says where an agent's settings are, and how they are written. Paths are from the repository's root.
type Settings struct {
	// Folder, in a repository, shows that the agent is used there.
	Folder  string
	Hooks   Hooks
	Servers Servers
	// Module, for an agent without command hooks, is a plugin that does the work of Hooks, Servers and Goal.
	Module File
	// Goal is the /cairn-goal command. FormerGoal is /goal, as which it used to be installed.
	Goal, FormerGoal File
	// HasOwnGoal says that FormerGoal disables a command of the agent's own.
	HasOwnGoal bool
	// SavePermission, in permissions.allow of Hooks.Local, lets the agent call memory_save without a prompt.
	SavePermission string
	// NextStep is what the agent asks of a person before it runs a repository's hooks and servers.
	NextStep string
	// Check finds what keeps the agent from running the hooks in hooksFile. It may be nil.
	Check func(root, homeFolder, hooksFile string) []Problem
}

// Hooks describes a JSON file whose "hooks" object has a list of entries for each event.
type Hooks struct {
	File string
	// Personal is the file of the same form in the agent's home folder, and Local an uncommitted one in the repository.
	Personal, Local string
	// Entry gives the list entry that runs a command, for the tools that an event's matcher names.
	Entry func(command, matcher string) any
	// Versioned files begin with "version": 1.
	Versioned bool
	// MergesTwins says that the agent runs identical commands once, however many files have them.
	MergesTwins bool
	// OnlyWhereStarted says that the agent looks for File in the folder where it starts, and not at the repository's root.
	OnlyWhereStarted bool
}

// HookFiles lists the files whose hooks the agent runs when it is started in dir.
func (a Agent) HookFiles(root, dir, home string) []string {
	hooks, folder := a.Settings.Hooks, root
	if hooks.OnlyWhereStarted {
		folder = dir
	}
	files := []string{filepath.Join(folder, hooks.File), filepath.Join(a.HomeFolder(home), hooks.Personal)}
	if hooks.Local != "" {
		files = append(files, filepath.Join(root, hooks.Local))
	}
	return files
}

// RunsHookFrom reports whether a settings file has Cairn's hook for this agent. It parses nothing, because hooks call it.
func (a Agent) RunsHookFrom(file string) bool {
	settings, _ := os.ReadFile(file) // No file, no hooks.
	return bytes.Contains(settings, []byte(" hook "+a.Name))
}

// Servers describes the file that lists MCP servers: JSON with an "mcpServers" object, or TOML with mcp_servers tables.
type Servers struct {
	File string
	// Env is added to the server's entry, for an agent that withholds variables from its servers.
	Env map[string]string
}

// File is a file that is wholly Cairn's. The zero value is no file.
type File struct{ Path, Text string }

// Problem is something that keeps an agent from using Cairn as it should.
type Problem struct {
	What, Fix string
	// Minor problems leave the agent working.
	Minor bool
}

// hookSeconds is the time that an agent gives a hook. It is the most that Codex allows at the end of a session.
const hookSeconds = 3

type handler struct {
	Type    string `json:"type,omitempty"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
}

type handlerGroup struct {
	Matcher string    `json:"matcher,omitempty"`
	Hooks   []handler `json:"hooks"`
}

// groupedEntry writes entries as Claude Code does, with a timeout in the agent's own unit.
func groupedEntry(timeout int) func(command, matcher string) any {
	return func(command, matcher string) any {
		return handlerGroup{matcher, []handler{{Type: "command", Command: command, Timeout: timeout}}}
	}
}
