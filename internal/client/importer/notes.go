package importer

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/projectname"
	"github.com/cairn/cairn/internal/client/rulefile"
)

// Notes says which agent keeps a file as its own memory.
type Notes int

// The kinds of notes.
const (
	NoNotes Notes = iota
	ClaudeNote
	// CodexNotes is the one file in which Codex keeps the notes of all projects.
	CodexNotes
)

const notesIndex = "MEMORY.md"

// notesIn tells an agent's folder of notes by its place or its index. One that a repository tracks is the team's own writing.
func notesIn(dir string) Notes {
	index := filepath.Join(dir, notesIndex)
	info, err := os.Stat(index)
	hasIndex := err == nil && info.Mode().IsRegular()
	if hasIndex && info.Size() <= rulefile.MaxSize {
		if data, _ := os.ReadFile(index); rulefile.IsCodexNotes(data) { // One that cannot be read is reported when it is imported.
			return CodexNotes
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "memory_summary.md")); err == nil {
		return CodexNotes
	}
	_, inRepo := projectname.Find(dir)
	above := filepath.Dir(filepath.Dir(dir))
	inClaudesHome := filepath.Base(above) == "projects" && (!inRepo || filepath.Base(filepath.Dir(above)) == ".claude")
	if filepath.Base(dir) == "memory" && (inClaudesHome || hasIndex && !inRepo) {
		return ClaudeNote
	}
	return NoNotes
}

// notesFolderName stands for an agent's folder in the names of its notes. It tells one person's folder from another's,
// and shows the team nothing of either.
func notesFolderName(dir string, kind Notes) string {
	agent := "claude-code"
	if kind == CodexNotes {
		agent = "codex"
	}
	host, _ := os.Hostname() // With none, the path alone tells folders apart.
	return agent + "-notes/" + clientstate.Key(host, dir)[:8]
}

func noteFile(file string, size int64, kind Notes) File {
	return File{Path: file, Size: size, Notes: kind, Name: path.Join(notesFolderName(filepath.Dir(file), kind), filepath.Base(file))}
}

// NoteFiles lists the notes in an agent's folder. It also gives the folder's name for Config.WholeFolders,
// or "" if the folder cannot be read: that is no sign that its notes were deleted.
func NoteFiles(dir string, kind Notes) (files []File, folder string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, ""
	}
	for _, entry := range entries {
		isNote := strings.EqualFold(filepath.Ext(entry.Name()), ".md") && (kind == ClaudeNote || entry.Name() == notesIndex)
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && isNote {
			files = append(files, noteFile(filepath.Join(dir, entry.Name()), info.Size(), kind))
		}
	}
	return files, notesFolderName(dir, kind)
}

// isInProject reports whether a folder belongs to the project that is being imported into, or to the one here.
func (r *run) isInProject(dir string) bool {
	if rest, inHome := strings.CutPrefix(dir, "~/"); inHome {
		home, _ := os.UserHomeDir() // With no home it is not absolute, and matches nothing.
		dir = filepath.Join(home, rest)
	}
	if !filepath.IsAbs(dir) {
		return false
	}
	name, err := projectname.OfFolder(dir)
	here, _ := projectname.OfFolder(".") // Outside a repository only the project's name counts.
	return err == nil && (name == r.Project || name == here)
}
