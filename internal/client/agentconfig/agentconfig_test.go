package agentconfig

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const commented = "\xef\xbb\xbf// Team settings\r\n{\r\n\t\"model\": \"large\", /* for now */\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n" +
	"\t\t\t{\"hooks\": [{\"type\": \"command\", \"command\": \"cairn hook claude-code | tee log\"}]} // ours\r\n\t\t]\r\n\t},\r\n\t\"big\": 12345678901234567890,\r\n}\r\n"

func writeTree(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		if err := write(filepath.Join(root, name), []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func readTree(t *testing.T, root string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(root, name))
			files[name] = string(data)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func applyAll(t *testing.T, plan func(Agent) []Change) (skipped map[string]error) {
	t.Helper()
	skipped = map[string]error{}
	for _, agent := range Agents() {
		for _, change := range plan(agent) {
			if err := change.Apply(); err != nil {
				t.Fatal(err)
			}
			if change.Err != nil {
				skipped[change.File] = change.Err
			}
		}
	}
	return skipped
}

func TestInstallingTwiceThenUninstallingLeavesNoTrace(t *testing.T) {
	t.Parallel()
	for name, before := range map[string]map[string]string{
		"nothing": {},
		"people's files": {
			".claude/settings.json":    commented,
			".claude/commands/goal.md": "Our own command\n",
			".mcp.json":                "{\n    \"mcpServers\": {\n        \"docs\": {\"url\": \"http://localhost/?a=1&b=<2>\"}\n    }\n}",
			".codex/config.toml":       "# Ours\nmodel = \"large\"\n\n[mcp_servers.docs]\ncommand = \"docs\" # local\n",
		},
	} {
		root := writeTree(t, before)
		install := func(a Agent) []Change { return a.Install(root, "/opt/it's here/cairn") }
		if skipped := applyAll(t, install); len(skipped) > 0 {
			t.Fatalf("%s: %v", name, skipped)
		}
		installed := readTree(t, root)
		if applyAll(t, install); !maps.Equal(installed, readTree(t, root)) {
			t.Errorf("%s: a second run changed files", name)
		}
		for _, agent := range Agents() {
			if setup := agent.Inspect(root, t.TempDir()); setup.Command != agent.HookCommand("/opt/it's here/cairn") {
				t.Errorf("%s: %s has %+v", name, agent.Name, setup)
			}
		}
		for file, content := range installed {
			if strings.HasSuffix(file, ".json") && before[file] != commented && !json.Valid([]byte(content)) {
				t.Errorf("%s: %s is no longer strict JSON:\n%s", name, file, content)
			}
		}
		applyAll(t, func(a Agent) []Change { return a.Uninstall(root) })
		if after := readTree(t, root); !maps.Equal(before, after) {
			t.Errorf("%s: uninstalling left %q", name, after)
		}
	}
}

func TestAMovedProgramReplacesTheOldEntries(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	applyAll(t, func(a Agent) []Change { return a.Install(root, "/old/cairn") })
	applyAll(t, func(a Agent) []Change { return a.Install(root, "cairn") })
	for file, content := range readTree(t, root) {
		if strings.Contains(content, "/old/") || strings.Count(content, " hook ") > len(named("claude-code").Registered()) {
			t.Errorf("%s:\n%s", file, content)
		}
	}
}

func TestUnreadableFilesAreReportedAndLeftAlone(t *testing.T) {
	t.Parallel()
	before := map[string]string{
		".claude/settings.json": "{\n\"a\": 1\n\"b\": 2}", ".mcp.json": `{"mcpServers": []}`, ".codex/hooks.json": "[]",
		".codex/config.toml": "mcp_servers = {}\n", ".cursor/hooks.json": "\xff\xfe{\x00}\x00",
	}
	causes := map[string]string{
		".claude/settings.json": "line 3", ".mcp.json": "mcpServers", ".codex/hooks.json": "object",
		".codex/config.toml": "inline table", ".cursor/hooks.json": "UTF-16",
	}
	root := writeTree(t, before)
	skipped := applyAll(t, func(a Agent) []Change { return a.Install(root, "cairn") })
	after := readTree(t, root)
	for file, cause := range causes {
		if after[file] != before[file] || skipped[file] == nil || !strings.Contains(skipped[file].Error(), cause) {
			t.Errorf("%s: error %v, content %q", file, skipped[file], after[file])
		}
	}
}

func TestAnUntouchedFileIsRestoredToTheByte(t *testing.T) {
	t.Parallel()
	before := map[string]string{".claude/settings.json": `{"hooks":{"Stop":[]}}`, ".mcp.json": "", ".codex/config.toml": "a = 1"}
	root, originals := writeTree(t, before), Originals(t.TempDir())
	applyAll(t, func(a Agent) []Change {
		changes := a.Install(root, "cairn")
		for _, change := range changes {
			if err := originals.Keep(change); err != nil {
				t.Fatal(err)
			}
		}
		return changes
	})
	applyAll(t, func(a Agent) (changes []Change) {
		for _, change := range a.Uninstall(root) {
			changes = append(changes, originals.Prefer(change))
		}
		return changes
	})
	if after := readTree(t, root); !maps.Equal(before, after) {
		t.Errorf("got %q", after)
	}
}

func TestDoubledAndUntrustedHooksAreFound(t *testing.T) {
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	t.Setenv("CODEX_HOME", "")
	root, home := t.TempDir(), t.TempDir()
	applyAll(t, func(a Agent) []Change { return a.Install(root, "cairn") })
	claude, codex := Agents()[0], Agents()[1]
	if problems := claude.Inspect(root, home).Problems; len(problems) != 0 {
		t.Errorf("a fresh install has %v", problems)
	}
	if problems := codex.Inspect(root, home).Problems; len(problems) != 1 || !strings.Contains(problems[0].What, "untrusted") {
		t.Errorf("Codex has %v", problems)
	}
	applyAll(t, func(a Agent) []Change { return a.Install(home, "/usr/bin/cairn") })
	if problems := claude.Inspect(root, home).Problems; len(problems) != 1 || !strings.Contains(problems[0].What, "doubled") {
		t.Errorf("Claude Code has %v", problems)
	}
}

func FuzzHooksNeverBreakAFile(f *testing.F) {
	f.Add(commented)
	f.Add(`{"hooks":{"Stop":[1 ,{"command":"cairn hook codex"}]} /* c */}`)
	claude := Agents()[0]
	f.Fuzz(func(t *testing.T, text string) {
		added, err := editJSON(func(f *jsonFile) error { return claude.addHooks(f, "cairn") })([]byte(text))
		if err != nil {
			return
		}
		removed, err := editJSON(func(f *jsonFile) error { claude.removeHooks(f); return nil })(added)
		if err != nil || json.Valid([]byte(text)) && (!json.Valid(added) || removed != nil && !json.Valid(removed)) {
			t.Errorf("%v\nadded: %s\nremoved: %s", err, added, removed)
		}
	})
}
