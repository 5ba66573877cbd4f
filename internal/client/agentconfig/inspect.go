package agentconfig

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/client/agent"

	"github.com/tailscale/hujson"
)

// Setup is how an agent is connected.
type Setup struct {
	// Command is the hook's command, or "" when the agent has none of Cairn's.
	Command  string
	Problems []agent.Problem
}

// Inspect reads every settings file that the agent merges, in the repository and in the home folder.
func (a Agent) Inspect(root, home string) Setup {
	if a.Settings.Module.Path != "" {
		return a.inspectModule(root)
	}
	files := a.HookFiles(root, root, home)
	var events []string
	for _, event := range a.Registered() {
		events = append(events, event.Name)
	}
	var setup Setup
	report := func(fix, format string, args ...any) {
		setup.Problems = append(setup.Problems, agent.Problem{What: fmt.Sprintf(format, args...), Fix: fix})
	}
	commands := map[string][]string{}
	var holders []string
	for _, file := range slices.Compact(files) {
		f, err := readJSON(file)
		if err != nil {
			report("Repair it, then run `cairn init`.", "%s cannot be read: %v", file, err)
			continue
		}
		if hooksAreOff(f) {
			report("Turn hooks on there.", "%s turns all hooks off", file)
		}
		for _, event := range events {
			if own := ownCommands(entriesOf(f, event), true); len(own) > 0 {
				commands[event], holders = append(commands[event], own...), append(holders, file)
				setup.Command = commands[event][0]
			}
		}
	}
	if setup.Command == "" {
		return setup
	}
	missing := slices.DeleteFunc(slices.Clone(events), func(event string) bool { return len(commands[event]) > 0 })
	if slices.Equal(missing, []string{a.EventAt(agent.AboutToRun).Name}) { // The first release's settings, which still work.
		setup.Problems = append(setup.Problems, agent.Problem{
			What:  fmt.Sprintf("there is no hook for %s, so a command's warning comes after it, and no guard can stop it", missing[0]),
			Fix:   "Run `cairn init` to add it.",
			Minor: true,
		})
	} else if len(missing) > 0 {
		report("Run `cairn init`.", "there is no hook for %s", strings.Join(missing, ", "))
	}
	if slices.ContainsFunc(events, func(event string) bool { return a.runsTwice(commands[event]) }) {
		report("Keep one: `cairn init` tidies this repository's file; edit the others by hand.",
			"hooks are doubled, in %s", strings.Join(slices.Compact(holders), " and "))
	}
	if !a.HasServer(root) {
		report("Run `cairn init`.", "%s has no MCP server for Cairn", a.Settings.Servers.File)
	}
	if a.Settings.Check != nil {
		setup.Problems = append(setup.Problems, a.Settings.Check(root, a.HomeFolder(home), holders[0])...)
	}
	return setup
}

func (a Agent) runsTwice(commands []string) bool {
	if a.Settings.Hooks.MergesTwins {
		commands = slices.Compact(slices.Sorted(slices.Values(commands)))
	}
	return len(commands) > 1
}

func readJSON(file string) (*jsonFile, error) {
	data, err := readSettings(file)
	if err != nil {
		return nil, err
	}
	return parseJSON(data)
}

func entriesOf(f *jsonFile, event string) *hujson.Array {
	if hooks, ok := child[*hujson.Object](f.root(), "hooks"); ok {
		if entries, ok := child[*hujson.Array](hooks, event); ok {
			return entries
		}
	}
	return &hujson.Array{}
}

func hooksAreOff(f *jsonFile) bool {
	if config, ok := child[*hujson.Object](f.root(), "hooksConfig"); ok {
		enabled, _ := child[hujson.Literal](config, "enabled")
		return string(enabled) == "false"
	}
	off, _ := child[hujson.Literal](f.root(), "disableAllHooks")
	return off.Bool()
}
