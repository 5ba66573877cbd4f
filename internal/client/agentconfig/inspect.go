package agentconfig

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/cairn/cairn/internal/client/turn"
)

// Problem is something that keeps an agent from using Cairn as it should.
type Problem struct{ What, Fix string }

// Setup is how an agent is connected.
type Setup struct {
	// Command is the hook's command, or "" when the agent has none of Cairn's.
	Command  string
	Problems []Problem
}

// Inspect reads every settings file that the agent merges, in the repository and in the home folder.
func (a Agent) Inspect(root, home string) Setup {
	files := []string{filepath.Join(root, a.hooksFile), filepath.Join(a.userFolder(home), filepath.Base(a.hooksFile))}
	if a.Name == turn.ClaudeCode {
		files = append(files, filepath.Join(root, a.folder, "settings.local.json"))
	}
	var setup Setup
	report := func(fix, format string, args ...any) {
		setup.Problems = append(setup.Problems, Problem{fmt.Sprintf(format, args...), fix})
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
		for _, event := range a.Events {
			if own := ownCommands(entriesOf(f, event), true); len(own) > 0 {
				commands[event], holders = append(commands[event], own...), append(holders, file)
				setup.Command = commands[event][0]
			}
		}
	}
	if setup.Command == "" {
		return setup
	}
	if missing := slices.DeleteFunc(slices.Clone(a.Events), func(event string) bool { return len(commands[event]) > 0 }); len(missing) > 0 {
		report("Run `cairn init`.", "there is no hook for %s", strings.Join(missing, ", "))
	}
	if slices.ContainsFunc(a.Events, func(event string) bool { return a.runsTwice(commands[event]) }) {
		report("Keep one: `cairn init` tidies this repository's file; edit the others by hand.",
			"hooks are doubled, in %s", strings.Join(slices.Compact(holders), " and "))
	}
	if slices.ContainsFunc(a.Uninstall(root), func(c Change) bool { return c.File == a.serversFile && !bytes.Contains(c.before, []byte(serverName)) }) {
		report("Run `cairn init`.", "%s has no MCP server for Cairn", a.serversFile)
	}
	if a.Name == turn.Codex {
		setup.Problems = append(setup.Problems, a.codexTrust(root, home, holders[0])...)
	}
	return setup
}

func (a Agent) runsTwice(commands []string) bool {
	if a.Name == turn.ClaudeCode { // It runs identical handlers once.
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

// codexTrust reads the trust that Codex records in the person's own config.toml.
func (a Agent) codexTrust(root, home, hooksFile string) []Problem {
	var config struct {
		Features struct{ Hooks *bool }
		Projects map[string]struct {
			TrustLevel string `toml:"trust_level"`
		}
		Hooks struct {
			State map[string]struct {
				TrustedHash string `toml:"trusted_hash"`
			}
		}
	}
	file := filepath.Join(a.userFolder(home), "config.toml")
	data, _ := os.ReadFile(file) // With no file, nothing is trusted.
	if err := toml.Unmarshal(bytes.TrimPrefix(data, []byte(utf8BOM)), &config); err != nil {
		return []Problem{{fmt.Sprintf("%s cannot be read: %v", file, err), "Repair it."}}
	}
	if config.Features.Hooks != nil && !*config.Features.Hooks {
		return []Problem{{file + " turns all hooks off", "Remove `hooks = false` under [features]."}}
	}
	for key, state := range config.Hooks.State {
		if strings.HasPrefix(key, hooksFile+":") && state.TrustedHash != "" {
			return nil
		}
	}
	if config.Projects[root].TrustLevel != "trusted" {
		return []Problem{{"this folder and its hooks are untrusted, so Codex skips them", a.NextStep}}
	}
	return []Problem{{"the hooks are untrusted, so Codex skips them", "In Codex, run /hooks and trust Cairn's."}}
}
