package rulefile

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cairn/cairn/internal/client/turn"
	"github.com/cairn/cairn/internal/lib/textfile"
)

const (
	maxImportDepth = 4
	maxLoaded      = 60
)

// Loaded gives globs of the rule files that an agent reads by itself, when it works in dir on the given files.
// The globs and files are named from root.
func Loaded(agent, root, dir string, files []string) []string {
	l := loader{root: root}
	here, err := filepath.Rel(root, dir)
	if err != nil || !filepath.IsLocal(here) {
		here = "."
	}
	folders := ancestry(filepath.ToSlash(here))
	if agent == turn.Codex { // It reads one file a folder, from the root down to where it was started, and no imports.
		for _, folder := range folders {
			_ = l.load(path.Join(folder, "AGENTS.override.md"), 0) || l.load(path.Join(folder, "AGENTS.md"), 0)
		}
		return l.globs
	}
	for _, file := range files {
		folders = append(folders, ancestry(path.Dir(file))...)
	}
	slices.Sort(folders)
	folders = slices.Compact(folders)
	switch agent {
	case turn.ClaudeCode:
		l.globs = []string{"**/.claude/rules/**"}
		if !l.loadEach(folders, "CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md") {
			l.loadEach(folders, "AGENTS.md") // Its fallback.
		}
	case turn.Cursor:
		l.globs = []string{"**/.cursor/rules/**", ".cursorrules", "**/AGENTS.md", "CLAUDE.md"}
	case turn.Gemini:
		settings, _ := os.ReadFile(filepath.Join(root, ".gemini", "settings.json")) // Without it, the default name holds.
		names := []string{"GEMINI.md"}
		for _, name := range gjson.GetBytes(settings, "context.fileName").Array() {
			names = append(names, name.Str)
		}
		l.loadEach(folders, names...)
	}
	return l.globs
}

func ancestry(folder string) []string {
	folders := []string{folder}
	for ; folder != path.Dir(folder); folder = path.Dir(folder) {
		folders = append(folders, path.Dir(folder))
	}
	return folders
}

type loader struct {
	root  string
	globs []string
}

// loadEach notes files that the agent reads in any folder as it gets there, and reports whether these folders have one.
func (l *loader) loadEach(folders []string, names ...string) (found bool) {
	for _, name := range names {
		l.globs = append(l.globs, "**/"+EscapeGlob(name))
		for _, folder := range folders {
			found = l.load(path.Join(folder, name), maxImportDepth) || found
		}
	}
	return found
}

// load notes a file, the file that it links to, and those that it names as @path, and reports whether it exists.
func (l *loader) load(name string, depth int) bool {
	file := filepath.Join(l.root, name)
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() || !filepath.IsLocal(name) {
		return false
	}
	if len(l.globs) >= maxLoaded || slices.Contains(l.globs, EscapeGlob(name)) {
		return true
	}
	l.globs = append(l.globs, EscapeGlob(name))
	if target, err := os.Readlink(file); err == nil {
		l.load(path.Join(path.Dir(name), target), depth)
	}
	if depth == 0 || info.Size() > MaxSize {
		return true
	}
	data, _ := os.ReadFile(file) // A file that cannot be read imports nothing.
	for word := range strings.FieldsSeq(textfile.Decode(data)) {
		// "See [AGENTS.md](AGENTS.md)" is no import, but the agent does as it is told.
		if imported, ok := strings.CutPrefix(word, "@"); ok && strings.Contains(imported, ".md") {
			l.load(path.Join(path.Dir(name), strings.TrimRight(imported, ".,;:)")), depth-1)
		} else if strings.Contains(word, "](AGENTS.md)") {
			l.load(path.Join(path.Dir(name), "AGENTS.md"), depth-1)
		}
	}
	return true
}
