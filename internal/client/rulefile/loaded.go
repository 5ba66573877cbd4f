package rulefile

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/lib/textfile"
)

const (
	maxImportDepth = 4
	maxLoaded      = 60
)

// A Loader lists, as globs from the repository's root, the rule files that an agent reads by itself.
type Loader struct {
	root string
	// toStart holds the folders from where the agent works up to the root. visited adds those above the files at hand.
	toStart, visited []string
	globs            []string
}

// NewLoader is for an agent that works in dir on the given files, which are named from root.
func NewLoader(root, dir string, files []string) *Loader {
	here, err := filepath.Rel(root, dir)
	if err != nil || !filepath.IsLocal(here) {
		here = "."
	}
	l := &Loader{root: root, toStart: ancestry(filepath.ToSlash(here))}
	l.visited = slices.Clone(l.toStart)
	for _, file := range files {
		l.visited = append(l.visited, ancestry(path.Dir(file))...)
	}
	slices.Sort(l.visited)
	l.visited = slices.Compact(l.visited)
	return l
}

// Root is the repository's root.
func (l *Loader) Root() string { return l.root }

// Globs gives what has been noted.
func (l *Loader) Globs() []string { return l.globs }

// Add notes globs as they are.
func (l *Loader) Add(globs ...string) { l.globs = append(l.globs, globs...) }

// FirstInEachFolderToStart notes one file a folder, from the root down to where the agent works, and no imports.
func (l *Loader) FirstInEachFolderToStart(names ...string) {
	for _, folder := range l.toStart {
		for _, name := range names {
			if l.load(path.Join(folder, name), 0) {
				break
			}
		}
	}
}

func ancestry(folder string) []string {
	folders := []string{folder}
	for ; folder != path.Dir(folder); folder = path.Dir(folder) {
		folders = append(folders, path.Dir(folder))
	}
	return folders
}

// InEveryFolder notes files that the agent reads in any folder as it gets there, and reports whether those visited have one.
func (l *Loader) InEveryFolder(names ...string) (found bool) {
	for _, name := range names {
		l.globs = append(l.globs, "**/"+EscapeGlob(name))
		for _, folder := range l.visited {
			found = l.load(path.Join(folder, name), maxImportDepth) || found
		}
	}
	return found
}

// load notes a file, the file that it links to, and those that it names as @path, and reports whether it exists.
func (l *Loader) load(name string, depth int) bool {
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
