package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// The methods in this file work on a second branch of the remote, by its commits alone. None touches the work tree.

func sideRef(branch string) string { return "refs/cairn/branches/" + branch }

// RemoteTip returns the upstream branch's last commit as of the last exchange, or "" if it has none.
func (r *Repo) RemoteTip(ctx context.Context, up *Upstream) (string, error) { return r.seen(ctx, up) }

// FetchBranch downloads a branch and returns its last commit, or "" if the remote has no such branch.
func (r *Repo) FetchBranch(ctx context.Context, up *Upstream, branch string) (string, error) {
	return r.fetchTo(ctx, up, branch, sideRef(branch))
}

// PushBranch moves a branch of the remote from one commit to another. "" stands for no branch, so it also creates and
// deletes. It returns ErrRejected, and changes nothing, unless the branch is still at from.
func (r *Repo) PushBranch(ctx context.Context, up *Upstream, branch, from, to string) error {
	ref := "refs/heads/" + branch
	out, err := r.network(ctx, up, "push", "--porcelain", "--no-follow-tags", "--force-with-lease="+ref+":"+from, up.Remote, to+":"+ref)
	if err != nil && strings.Contains(out, "[rejected]") {
		return ErrRejected
	}
	return err
}

// ForgetBranch drops this clone's references to a branch of the remote.
func (r *Repo) ForgetBranch(ctx context.Context, up *Upstream, branch string) error {
	forget := r.command("update-ref", "--stdin")
	forget.stdin = fmt.Sprintf("delete %s\ndelete refs/remotes/%s/%s\n", sideRef(branch), up.Remote, branch)
	_, err := forget.run(ctx)
	return err
}

// Contains reports whether commit is in the history of tip. It is false if this clone lacks either.
func (r *Repo) Contains(ctx context.Context, tip, commit string) (bool, error) {
	for _, needed := range []string{tip, commit} {
		if has, err := r.Has(ctx, needed); err != nil || !has {
			return false, err
		}
	}
	missing, err := r.lacks(ctx, tip, commit)
	return !missing, err
}

// MergeBase returns the last commit that two others share.
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	base, err := r.git(ctx, "merge-base", a, b)
	if exitedWith(err, 1) {
		return "", fmt.Errorf("commits %.12s and %.12s share no history", a, b)
	}
	return base, err
}

// Messages returns the messages of the commits that tip has and base lacks.
func (r *Repo) Messages(ctx context.Context, base, tip string) ([]string, error) {
	out, err := r.git(ctx, "log", "--no-show-signature", "-z", "--format=%B", base+".."+tip, "--")
	return fields(out), err
}

// Version is a file's mode and blob in a commit. The mode of a missing file is all zeros.
type Version string

// Diff returns the files that differ between two commits, each as the second has it.
func (r *Repo) Diff(ctx context.Context, from, to string) (map[string]Version, error) {
	out, err := r.git(ctx, "diff-tree", "-r", "-z", "--no-renames", "--no-abbrev", from, to, "--")
	changed := map[string]Version{}
	for items := fields(out); len(items) >= 2; items = items[2:] {
		// Each entry reads ":oldmode newmode oldblob newblob status".
		if entry := strings.Fields(items[0]); len(entry) == 5 {
			changed[items[1]] = Version(entry[1] + " " + entry[3])
		}
	}
	return changed, err
}

// ReadFiles returns those of the files that a commit has.
func (r *Repo) ReadFiles(ctx context.Context, commit string, paths []string) (map[string][]byte, error) {
	files := map[string][]byte{}
	var asked []string
	read := r.command("cat-file", "--batch")
	for _, path := range paths {
		if !strings.ContainsAny(path, "\r\n") {
			asked = append(asked, path)
			read.stdin += commit + ":" + path + "\n"
		}
	}
	if len(asked) == 0 {
		return files, nil
	}
	out, err := read.run(ctx)
	if err != nil {
		return nil, err
	}
	for _, path := range asked {
		// Each answer is "hash type size" and the bytes, or else the question and "missing".
		var header string
		header, out, _ = strings.Cut(out, "\n")
		size, err := strconv.Atoi(header[strings.LastIndexByte(header, ' ')+1:])
		if err != nil || size >= len(out) {
			continue
		}
		if strings.Contains(header, " blob ") {
			files[path] = []byte(out[:size])
		}
		out = out[size+1:]
	}
	return files, nil
}

// Draft describes a commit to build.
type Draft struct {
	Parents []string
	Message string
	// Its files are those of the commit From, then Carried over them, and then Files, in which nil removes one.
	From    string
	Carried map[string]Version
	Files   map[string][]byte
}

// Build makes a commit on no branch. It is signed if the clone's commits are, but no commit hook sees it.
func (r *Repo) Build(ctx context.Context, draft Draft) (string, error) {
	var entries []string
	for path, version := range draft.Carried {
		entries = append(entries, string(version)+"\t"+path)
	}
	for path, text := range draft.Files {
		version, err := r.storeBlob(ctx, text, len(draft.From))
		if err != nil {
			return "", err
		}
		entries = append(entries, string(version)+"\t"+path)
	}
	tree, err := r.buildTree(ctx, draft.From, entries)
	if err != nil {
		return "", err
	}
	commit := r.command("commit-tree", tree)
	for _, parent := range draft.Parents {
		commit.args = append(commit.args, "-p", parent)
	}
	if signs, _ := r.git(ctx, "config", "--type=bool", "--get", "commit.gpgSign"); signs == "true" { // It fails if unset.
		commit.args = append(commit.args, "-S")
	}
	commit.stdin = draft.Message
	hash, err := commit.run(ctx)
	return strings.TrimSpace(hash), err
}

func (r *Repo) storeBlob(ctx context.Context, text []byte, hashLength int) (Version, error) {
	if text == nil {
		return Version("0 " + strings.Repeat("0", hashLength)), nil
	}
	store := r.command("hash-object", "-w", "--stdin")
	store.stdin = string(text)
	blob, err := store.run(ctx)
	return Version("100644 " + strings.TrimSpace(blob)), err
}

// buildTree uses an index of its own, so that what people have staged stays as it is. One call may run at a time.
func (r *Repo) buildTree(ctx context.Context, from string, entries []string) (tree string, err error) {
	index := filepath.Join(r.gitDir, "cairn-index")
	if err := os.Remove(index + ".lock"); err != nil && !errors.Is(err, fs.ErrNotExist) { // A crash may have left it.
		return "", err
	}
	defer func() { _ = os.Remove(index) }() // The next call replaces it anyway.
	steps := []command{r.command("read-tree", from), r.command("update-index", "-z", "--index-info"), r.command("write-tree")}
	steps[1].stdin = joinFields("", entries)
	for _, step := range steps {
		step.env = append([]string{"GIT_INDEX_FILE=" + index}, step.env...)
		if tree, err = step.run(ctx); err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(tree), nil
}
