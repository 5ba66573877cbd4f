package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
)

// packThreshold is the number of files from which their contents go into one pack, with one flush, and not a file each.
const packThreshold = 100

// Commit makes one ordinary commit, with hooks and signing, of paths as they are in the work tree: added, changed or
// removed. Whatever else is staged stays staged. It returns the new commit, or HEAD if that already holds the files.
func (r *Repo) Commit(ctx context.Context, paths []string, message string) (string, error) {
	if len(paths) == 0 {
		return r.Head(ctx)
	}
	busy, err := r.markBusy()
	if err != nil {
		return "", err
	}
	defer busy.clear()

	stage := r.command("update-index", "--add", "--remove", "-z", "--stdin")
	stage.stdin, stage.inherit = joinFields("", paths), busy.file
	if len(paths) >= packThreshold && r.atLeast(2, 38) {
		stage.config = append(stage.config, "core.bigFileThreshold=1")
	}
	if _, err := stage.run(ctx); err != nil {
		return "", r.explainLock(err)
	}
	if err := r.commitOnly(ctx, paths, message, busy); err != nil {
		// Git also refuses when nothing differs, and when a removed path was never committed. Both are rare, so they
		// are told from a real failure only now.
		staged, listErr := r.git(ctx, "diff", "--cached", "--name-only", "--no-renames", "-z")
		if listErr != nil {
			return "", err
		}
		changed := fields(staged)
		slices.Sort(changed)
		differing := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
			_, found := slices.BinarySearch(changed, path)
			return !found
		})
		switch len(differing) {
		case 0:
			err = nil
		case len(paths):
		default:
			err = r.commitOnly(ctx, differing, message, busy)
		}
		if err != nil {
			return "", r.explainLock(err)
		}
	}
	return r.Head(ctx)
}

func (r *Repo) commitOnly(ctx context.Context, paths []string, message string, busy busyMark) error {
	messageFile := filepath.Join(r.gitDir, "CAIRN_MESSAGE")
	if err := os.WriteFile(messageFile, []byte(message), 0o644); err != nil {
		return err
	}
	commit := r.command("commit", "--quiet", "--only", "--cleanup=whitespace", "--untracked-files=no",
		"--file="+messageFile, "--pathspec-from-file=-", "--pathspec-file-nul")
	commit.stdin, commit.inherit = joinFields(literal, paths), busy.file
	_, err := commit.run(ctx)
	return err
}

// Uncommitted lists the files under the given paths that differ from HEAD, staged or not, with untracked files but
// without ignored ones.
func (r *Repo) Uncommitted(ctx context.Context, under ...string) ([]string, error) {
	out, err := r.git(ctx, append([]string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"}, pathspecs(under)...)...)
	paths := fields(out)
	for i, entry := range paths {
		paths[i] = entry[min(len("XY "), len(entry)):]
	}
	return paths, err
}

// Committed returns the files that are in HEAD, and whether each is in the work tree just as it is there.
func (r *Repo) Committed(ctx context.Context) (map[string]bool, error) {
	files := map[string]bool{}
	if head, err := r.Head(ctx); err != nil || head == "" {
		return files, err
	}
	listed, err := r.git(ctx, "ls-tree", "-r", "--name-only", "-z", "HEAD")
	if err != nil {
		return nil, err
	}
	for _, path := range fields(listed) {
		files[path] = true
	}
	changed, err := r.Uncommitted(ctx)
	for _, path := range changed {
		if files[path] {
			files[path] = false
		}
	}
	return files, err
}
