// Package agent describes the coding agents that Cairn works in, one to a file: its hook events and their payloads,
// its settings, its transcripts and the rule files that it reads. Other packages ask an Agent, and name none.
//
// To add an agent, write its file and list it in All.
package agent

import (
	"github.com/tidwall/gjson"

	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/cairn/cairn/internal/client/rulefile"
	"github.com/cairn/cairn/internal/client/turn"
)

// Agent is everything that Cairn knows of one coding agent. A function may be nil.
type Agent struct {
	// Name is the agent's word in `cairn hook NAME` and in the source of its turns. Title is for people.
	Name, Title string
	// Programs are its commands on the PATH.
	Programs []string
	// Home is its folder within the person's home folder, unless HomeVariable names another.
	Home, HomeVariable string
	// StartVariable tells a hook which folder the agent was started in.
	StartVariable string

	Events   []Event
	Settings Settings

	// Translate rewrites a payload in Claude Code's spelling, which most agents follow.
	Translate func(Fields)
	// Sent is set for an agent that also runs Claude Code's hooks. It reports whether this agent sent the payload.
	Sent func(f Fields, variable func(string) string) bool
	// CompleteSteps fills in what the agent's tool events leave out.
	CompleteSteps func(p Payload, steps []turn.Step)
	// ReadResponse finds a turn's final response, for an agent whose payload has none.
	ReadResponse func(context.Context, Payload) string
	// MayNotCompact reports whether a compacting event comes even if the agent then keeps its context.
	MayNotCompact func(Payload) bool
	// AlsoTakesContext reports whether this version of the agent takes context with an event that others do not.
	AlsoTakesContext func(Payload) bool
	// HidesNotices says that the person does not see a reply's notice in the conversation.
	HidesNotices bool
	// Encode writes a reply as the agent expects it. The default is Claude Code's form.
	Encode func(Payload, Reply) Output

	// Says gives what the agent said in one record of its transcript, if anything.
	Says func(record gjson.Result) string
	// Headless is set for an agent that can be a runner for reflection.
	Headless *Headless

	// Transcripts are the folders within Home whose sessions package transcript can read.
	Transcripts []string
	// Rules notes the rule files that the agent reads by itself.
	Rules func(*rulefile.Loader)
}

// PluginSuffix follows an agent's name when Cairn's plugin for it runs the hook or the MCP server. Being part of the name,
// and no flag, it makes a Cairn from before the plugin do nothing, where it would otherwise capture every repository.
const PluginSuffix = "-plugin"

// All lists the agents that Cairn supports.
func All() []Agent { return []Agent{claudeCode(), codex(), cursor(), gemini(), copilot(), openCode()} }

// Names lists the agents' names.
func Names() []string {
	var names []string
	for _, a := range All() {
		names = append(names, a.Name)
	}
	return names
}

// Named finds an agent. The zero Agent, which it gives for an unknown name, reads no rules and has no events.
func Named(name string) (Agent, bool) {
	for _, a := range All() {
		if a.Name == name {
			return a, true
		}
	}
	return Agent{}, false
}

// HomeFolder is where the agent keeps this person's settings and sessions.
func (a Agent) HomeFolder(home string) string {
	return cmp.Or(os.Getenv(a.HomeVariable), filepath.Join(home, a.Home))
}

// LoadedRules gives globs of the rule files that the agent reads by itself, when it works in dir on the given files.
// The globs and files are named from root.
func (a Agent) LoadedRules(root, dir string, files []string) []string {
	if a.Rules == nil {
		return nil
	}
	loader := rulefile.NewLoader(root, dir, files)
	a.Rules(loader)
	return loader.Globs()
}

// TranscriptFolders lists the folders in which this person's agents keep transcripts that Cairn can read.
func TranscriptFolders(home string) []string {
	var folders []string
	for _, a := range All() {
		for _, folder := range a.Transcripts {
			folders = append(folders, filepath.Join(a.HomeFolder(home), folder))
		}
	}
	return folders
}
