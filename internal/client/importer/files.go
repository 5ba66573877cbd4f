package importer

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/client/agent"

	"github.com/cairn/cairn/internal/client/localgit"
	"github.com/cairn/cairn/internal/client/projectname"
	"github.com/cairn/cairn/internal/client/rulefile"
	"github.com/cairn/cairn/internal/client/transcript"
)

// File is something to import.
type File struct {
	Path string
	Size int64
	// Name is a rule file's or note's path from the root of its repository. A transcript has none.
	Name  string
	Notes Notes
}

// Collect lists what paths hold. A folder gives its transcripts, rule files and notes, except that the root of
// a repository gives no notes: its READMEs and changelogs are not lessons. An agent's own notes are private, so they
// are taken only if they or their folder are named.
func Collect(ctx context.Context, paths []string) ([]File, error) {
	var files []File
	for _, path := range paths {
		path, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		found, err := collect(ctx, path, info)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(files, func(f File) bool {
		repeat := seen[f.Path]
		seen[f.Path] = true
		return repeat
	}), nil
}

func collect(ctx context.Context, path string, info fs.FileInfo) ([]File, error) {
	repo, inRepo := projectname.Find(path)
	switch {
	case !info.IsDir():
		file := File{Path: path, Size: info.Size()}
		if rulefile.IsMarkdown(filepath.ToSlash(path)) || strings.EqualFold(filepath.Ext(path), ".txt") {
			file.Name = nameOf(path, filepath.Dir(path))
			if kind := notesIn(filepath.Dir(path)); kind != NoNotes && !rulefile.IsRuleFile(file.Name) {
				file = noteFile(path, info.Size(), kind)
			}
		}
		return []File{file}, nil
	case inRepo && repo.Root == path:
		return RuleFiles(ctx, path)
	case notesIn(path) != NoNotes:
		files, _ := NoteFiles(path, notesIn(path))
		return files, nil
	}
	var files []File
	err := filepath.WalkDir(path+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		isOthers := slices.Contains([]string{".git", "node_modules", "vendor", ".venv", "tool-results"}, entry.Name())
		if entry.IsDir() && filepath.Clean(file) != path && (isOthers || notesIn(file) != NoNotes) {
			return fs.SkipDir
		}
		info, err := os.Stat(file)
		switch {
		case err != nil || !info.Mode().IsRegular(): // A broken link, a folder or a device.
		case transcript.IsTranscript(file):
			files = append(files, File{Path: file, Size: info.Size()})
		case rulefile.IsMarkdown(filepath.ToSlash(file)):
			files = append(files, File{Path: file, Size: info.Size(), Name: nameOf(file, path)})
		}
		return ctx.Err()
	})
	return files, err
}

// nameOf names a file from its repository's root or, outside one, from base. An agent's own folder is never the
// base, because what is in it governs the folder above.
func nameOf(file, base string) string {
	for _, folder := range []string{"/.cursor/", "/.claude/rules/", "/.github/"} {
		if above, _, inside := strings.Cut(base+"/", folder); inside {
			base = above + "/"
		}
	}
	if repo, ok := projectname.Find(file); ok {
		base = repo.Root
	}
	name, _ := filepath.Rel(base, file) // Both are absolute.
	return filepath.ToSlash(name)
}

// RuleFiles lists a repository's rule files, leaving out what git ignores: dependencies, and people's private rules.
func RuleFiles(ctx context.Context, root string) ([]File, error) {
	listing, err := localgit.Repo{Dir: root}.Output(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate")
	if err != nil {
		return nil, fmt.Errorf("list the files of %s: %w", root, err)
	}
	var files []File
	for name := range strings.SplitSeq(listing, "\x00") {
		isOthers := slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
			return part == "vendor" || part == "node_modules" || part == "testdata" || part == "third_party"
		})
		if isOthers || !rulefile.IsRuleFile(name) {
			continue
		}
		path := filepath.Join(root, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && staysInside(path, root) {
			files = append(files, File{Path: path, Size: info.Size(), Name: name})
		}
	}
	return files, nil
}

// staysInside keeps a link in a cloned repository from sending one of this machine's files to the team.
func staysInside(path, root string) bool {
	path, _ = filepath.EvalSymlinks(path)
	root, _ = filepath.EvalSymlinks(root)
	return strings.HasPrefix(path, root+string(filepath.Separator))
}

// Transcripts lists this user's transcripts of sessions in a project, in any of its clones and worktrees.
func Transcripts(ctx context.Context, home, root string) ([]File, error) {
	project, err := projectname.OfFolder(root)
	if err != nil {
		return nil, err
	}
	repo, _ := projectname.Find(root)
	verdicts := map[transcript.Origin]bool{}
	return Collect(ctx, transcript.Find(agent.TranscriptFolders(home), func(origin transcript.Origin) bool {
		if _, judged := verdicts[origin]; !judged {
			name, _ := projectname.OfFolder(origin.Dir) // A folder with no project matches nothing.
			sameRemote := origin.Remote != "" && projectname.FromRemote(origin.Remote) == projectname.FromRemote(repo.Remote())
			verdicts[origin] = name == project || sameRemote
		}
		return verdicts[origin]
	}))
}
