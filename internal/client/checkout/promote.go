package checkout

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/lib/textfile"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	fileName     = "AGENTS.md"
	heading      = "## Lessons"
	contextLines = 3
)

// ErrPresent means that the file already holds the lesson.
var ErrPresent = errors.New("it already holds this lesson")

// Proposal is a change to a rule file.
type Proposal struct {
	// File is the path from the repository's root.
	File string `json:"file"`
	// Diff is the change as `git apply` takes it.
	Diff string `json:"diff"`

	path  string
	after []byte
}

// Propose adds a memory to file or, if that is "", to the deepest AGENTS.md that governs all of the memory's files.
func Propose(root, file string, memory schema.Memory) (Proposal, error) {
	if file == "" {
		file = nearest(root, memory.AffectedFiles)
	}
	p := Proposal{File: file, path: filepath.Join(root, file)}
	if target, err := os.Readlink(p.path); err == nil { // It often links to CLAUDE.md.
		p.File = path.Join(path.Dir(file), target)
		if p.path = filepath.Join(root, p.File); filepath.IsAbs(target) {
			p.File = target
		}
	}
	if !filepath.IsLocal(p.File) {
		return p, errors.New("it is outside this repository")
	}
	before, err := os.ReadFile(p.path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return p, err
	case bytes.IndexByte(before, 0) >= 0:
		return p, errors.New("it is saved as UTF-16, which agents cannot read; save it as UTF-8")
	case strings.Contains(wordSet(textfile.Decode(before)), wordSet(memory.Content)):
		return p, ErrPresent
	}
	lines := slices.Collect(strings.Lines(string(before)))
	at, addition := place(lines, item(memory))
	if bytes.Contains(before, []byte("\r\n")) {
		addition = strings.ReplaceAll(addition, "\n", "\r\n")
	}
	from := at
	if at > 0 && !strings.HasSuffix(lines[at-1], "\n") { // The last line gains its line ending.
		from, addition = at-1, lines[at-1]+addition[len(strings.TrimRight(addition, "\r\n")):]+addition
	}
	p.after = []byte(strings.Join(lines[:from], "") + addition + strings.Join(lines[at:], ""))
	p.Diff = diff(p.File, err == nil, lines, from, at, slices.Collect(strings.Lines(addition)))
	return p, nil
}

// Apply writes the change.
func (p Proposal) Apply() error {
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(p.path); err == nil {
		mode = info.Mode().Perm()
	}
	return clientstate.Replace(p.path, p.after, mode)
}

func wordSet(text string) string { return strings.Join(strings.Fields(text), " ") }

func nearest(root string, files []string) string {
	if len(files) == 0 || !filepath.IsLocal(files[0]) {
		return fileName
	}
	for folder := path.Dir(files[0]); folder != "."; folder = path.Dir(folder) {
		governsAll := !slices.ContainsFunc(files, func(file string) bool { return !strings.HasPrefix(file, folder+"/") })
		if _, err := os.Stat(filepath.Join(root, folder, fileName)); err == nil && governsAll {
			return path.Join(folder, fileName)
		}
	}
	return fileName
}

func item(memory schema.Memory) string {
	text := memory.Content
	if !strings.Contains(strings.ToLower(strings.ReplaceAll(text, "`", "")), strings.ToLower(strings.Trim(strings.ReplaceAll(memory.Title, "`", ""), ".…"))) {
		text = "**" + strings.TrimRight(memory.Title, ".") + ".** " + text
	}
	if memory.CodeExample != "" {
		text += "\n\n````\n" + memory.CodeExample + "\n````"
	}
	return "- " + strings.ReplaceAll(strings.ReplaceAll(text, "\n", "\n  "), "\n  \n", "\n\n") + "\n"
}

// place finds the end of the section for lessons, adding the section if there is none.
func place(lines []string, item string) (at int, addition string) {
	start := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) == heading })
	if start < 0 {
		if len(lines) > 0 && strings.TrimSpace(lines[len(lines)-1]) != "" {
			addition = "\n"
		}
		return len(lines), addition + heading + "\n\n" + item
	}
	at = start + 1
	for i := at; i < len(lines) && !strings.HasPrefix(lines[i], "#"); i++ {
		if strings.TrimSpace(lines[i]) != "" {
			at = i + 1
		}
	}
	return at, item
}

// diff shows lines[from:to] replaced by added.
func diff(file string, exists bool, lines []string, from, to int, added []string) string {
	start, end := max(from-contextLines, 0), min(to+contextLines, len(lines))
	old := "/dev/null"
	if exists {
		old = "a/" + file
	}
	var out strings.Builder
	fmt.Fprintf(&out, "--- %s\n+++ b/%s\n@@ -%d,%d +%d,%d @@\n", old, file, min(start+1, len(lines)), end-start, start+1, end-start-(to-from)+len(added))
	write := func(mark string, lines []string) {
		for _, line := range lines {
			if out.WriteString(mark + line); !strings.HasSuffix(line, "\n") {
				out.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
	write(" ", lines[start:from])
	write("-", lines[from:to])
	write("+", added)
	write(" ", lines[to:end])
	return out.String()
}
