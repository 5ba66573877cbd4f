// Package agentnotes finds the notes that coding agents keep for themselves, and remembers whether their owner has
// agreed to share them with a project. The notes are private until then.
package agentnotes

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/cairn/cairn/internal/client/agent"
	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/projectname"
	"github.com/cairn/cairn/internal/client/turn"
	"github.com/cairn/cairn/internal/lib/textfile"
)

// Folder is where an agent keeps its notes. It need not exist yet.
type Folder struct {
	Agent string `json:"agent"`
	Dir   string `json:"dir"`
}

// Find gives the folders that hold, or will hold, the agents' notes on a repository.
func Find(home string, repo projectname.Repository) []Folder {
	claude, _ := agent.Named(turn.ClaudeCode)
	codex, _ := agent.Named(turn.Codex)
	dirs := claudeFolders(claude.HomeFolder(home), repo)
	// A repository's committed settings are not read: they could name any folder on this machine.
	for _, file := range []string{filepath.Join(repo.Root, ".claude", "settings.local.json"), filepath.Join(claude.HomeFolder(home), "settings.json")} {
		if moved := memoryDirectory(file, home); moved != "" {
			dirs = append(dirs, moved)
			break
		}
	}
	var folders []Folder
	for _, dir := range slices.Compact(dirs) {
		folders = append(folders, Folder{turn.ClaudeCode, dir})
	}
	return append(folders, Folder{turn.Codex, filepath.Join(codex.HomeFolder(home), "memories")})
}

// claudeFolders gives the folder that Claude Code names after a repository's main checkout, which its worktrees share.
func claudeFolders(claudeHome string, repo projectname.Repository) []string {
	const longestName = 200
	root := repo.Main()
	if real, err := filepath.EvalSymlinks(root); err == nil {
		root = real
	}
	var name strings.Builder
	for _, unit := range utf16.Encode([]rune(root)) { // It counts characters as JavaScript does.
		if unit < utf8.RuneSelf && (unicode.IsLetter(rune(unit)) || unicode.IsDigit(rune(unit))) {
			name.WriteByte(byte(unit))
		} else {
			name.WriteByte('-')
		}
	}
	projects := filepath.Join(claudeHome, "projects")
	if name.Len() <= longestName {
		return []string{filepath.Join(projects, name.String(), "memory")}
	}
	// A longer name is cut, and ends in a hash. If two projects share the start, neither is taken for this one.
	if found, _ := filepath.Glob(filepath.Join(projects, name.String()[:longestName]+"-*", "memory")); len(found) == 1 {
		return found
	}
	return nil
}

func memoryDirectory(settingsFile, home string) string {
	settings, _ := os.ReadFile(settingsFile) // No file, no setting.
	dir := gjson.Get(textfile.Decode(settings), "autoMemoryDirectory").Str
	if rest, inHome := strings.CutPrefix(dir, "~/"); inHome {
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(dir) {
		return filepath.Clean(dir)
	}
	return ""
}

// Choice is a person's answer for one project on one server. It is kept on their machine, where no repository can set it.
type Choice struct {
	// Folders are those that they agreed to share. None means that they said no.
	Folders []Folder `json:"folders"`
	// Sent is the fingerprint that the folders had when they were last sent.
	Sent string `json:"sent,omitempty"`
}

// Choices is where the choice for one project on one server is kept.
type Choices struct {
	State           clientstate.Dir
	Server, Project string
}

const stateFolder = "agent-notes"

func (c Choices) name() string { return clientstate.Key(c.Server, c.Project) + ".json" }

// Load reports whether the person has been asked. A file that cannot be read counts as no answer.
func (c Choices) Load() (choice Choice, asked bool) {
	data, err := os.ReadFile(c.State.Path(stateFolder, c.name()))
	if err != nil || json.Unmarshal(data, &choice) != nil {
		return Choice{}, false
	}
	return choice, true
}

// Save records a choice.
func (c Choices) Save(choice Choice) error {
	data, err := json.Marshal(choice)
	if err == nil {
		err = c.State.Write(data, stateFolder, c.name())
	}
	if err != nil {
		return fmt.Errorf("remember the choice about your agents' notes: %w", err)
	}
	return nil
}

// Due reports whether shared notes have changed since they were sent. It opens none of them, because hooks call it.
func (c Choices) Due() bool {
	choice, _ := c.Load()
	return len(choice.Folders) > 0 && Fingerprint(choice.Folders) != choice.Sent
}

// Fingerprint changes whenever a note in the folders is added, changed or removed.
func Fingerprint(folders []Folder) string {
	var facts []string
	for _, folder := range folders {
		entries, _ := os.ReadDir(folder.Dir) // A folder that is not there holds no notes.
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && strings.HasSuffix(entry.Name(), ".md") {
				facts = append(facts, fmt.Sprint(folder.Dir, entry.Name(), info.Size(), " ", info.ModTime().UnixNano()))
			}
		}
	}
	return clientstate.Key(facts...)
}
