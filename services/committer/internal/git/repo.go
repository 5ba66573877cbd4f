package git

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ErrNotRepository means that a folder is missing, or is not the top of a clone.
var ErrNotRepository = errors.New("not a git repository")

// Repo is a clone with a work tree. Its caller runs one method that changes the work tree or the branch at a time;
// the others may run beside it.
type Repo struct {
	dir       string
	gitDir    string   // this work tree's own
	commonDir string   // shared by all work trees
	identity  []string // environment that names Cairn, where git knows nobody
	version   [2]int
}

// Open opens the clone whose top folder is dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if !Exists(dir) {
		return nil, fmt.Errorf("%s: %w", dir, ErrNotRepository)
	}
	r := &Repo{dir: dir}
	out, err := r.git(ctx, "rev-parse", "--absolute-git-dir", "--git-common-dir")
	if err != nil {
		return nil, err
	}
	r.gitDir, r.commonDir, _ = strings.Cut(out, "\n")
	if !filepath.IsAbs(r.commonDir) {
		r.commonDir = filepath.Join(dir, r.commonDir)
	}
	if out, err = r.git(ctx, "version"); err != nil {
		return nil, err
	}
	_, _ = fmt.Sscanf(out, "git version %d.%d", &r.version[0], &r.version[1]) // an unknown version is treated as old
	probe := command{dir: dir, config: []string{"user.useConfigOnly=true"}}
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		probe.args = []string{"var", "GIT_" + role + "_IDENT"}
		if _, err := probe.run(ctx); err != nil {
			r.identity = append(r.identity, "GIT_"+role+"_NAME=Cairn", "GIT_"+role+"_EMAIL=cairn@localhost")
		}
	}
	return r, ctx.Err()
}

// Exists reports whether dir is the top folder of a clone.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, ".git"))
	return err == nil
}

// Init makes dir, which may already hold files, a repository on the branch main.
func Init(ctx context.Context, dir string) (*Repo, error) {
	return create(ctx, dir, command{args: []string{"init", "--quiet", "--initial-branch=main"}}, ".git")
}

// Clone clones url to dir, which must be missing or empty.
func Clone(ctx context.Context, url, dir string, timeout time.Duration) (*Repo, error) {
	return create(ctx, dir, command{args: []string{"clone", "--quiet", "--origin=origin", "--", url}, timeout: timeout}, "")
}

// Copy clones a repository to dir, and leaves it with no remote, so that nothing is pushed to the source.
func Copy(ctx context.Context, source, dir string) error {
	clone, err := Clone(ctx, source, dir, upkeepTimeout)
	if err == nil {
		_, err = clone.git(ctx, "remote", "remove", "origin")
	}
	return err
}

// create builds a repository beside dir and then moves part of it into place, so that a crash leaves no half of one.
func create(ctx context.Context, dir string, build command, part string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	draft := filepath.Join(filepath.Dir(dir), "."+filepath.Base(dir)+".new")
	target := filepath.Join(dir, part)
	if err := errors.Join(os.RemoveAll(draft), os.MkdirAll(filepath.Dir(target), 0o755)); err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(draft) }()
	build.dir, build.args = filepath.Dir(dir), append(build.args, draft)
	if _, err := build.run(ctx); err != nil {
		return nil, err
	}
	if err := configureUpkeep(filepath.Join(draft, ".git", "config")); err != nil {
		return nil, err
	}
	if err := flushTree(draft); err != nil {
		return nil, err
	}
	_ = os.Remove(target) // an empty folder may stand there; anything else fails the rename
	if err := os.Rename(filepath.Join(draft, part), target); err != nil {
		return nil, err
	}
	return Open(ctx, dir)
}

// ID tells this clone from any other, including a later one in the same folder.
func (r *Repo) ID() (string, error) {
	file := filepath.Join(r.gitDir, "cairn-id")
	id, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && len(id) == 0) {
		id = []byte(rand.Text())
		err = os.WriteFile(file, id, 0o644)
	}
	return string(id), err
}

// Branch returns the branch that is checked out. It fails, with the next step, while someone is in the middle of
// an operation that a commit would disturb.
func (r *Repo) Branch(ctx context.Context) (string, error) {
	for _, operation := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply", "rebase"}, {"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if _, err := os.Lstat(filepath.Join(r.gitDir, operation[0])); err == nil {
			return "", fmt.Errorf("a %[1]s is in progress in %[2]s\n  Finish it, or run `git %[1]s --abort` there", operation[1], r.dir)
		}
	}
	if ref, ok := r.headRef(); ok {
		return strings.TrimPrefix(ref, "refs/heads/"), nil
	}
	branch, err := r.git(ctx, "symbolic-ref", "--quiet", "--short", "HEAD")
	if exitedWith(err, 1) {
		return "", fmt.Errorf("%s is not on a branch\n  Run `git switch BRANCH` there", r.dir)
	}
	return branch, err
}

// Head returns the commit that is checked out, or "" before the first.
func (r *Repo) Head(ctx context.Context) (string, error) {
	// Reading the ref saves a process on the path from an event to its announcement.
	if ref, ok := r.headRef(); ok {
		data, _ := os.ReadFile(filepath.Join(r.commonDir, ref)) // git itself resolves a packed or unborn ref
		if hash := strings.TrimSpace(string(data)); isHash(hash) {
			return hash, nil
		}
	}
	return r.resolve(ctx, "HEAD")
}

func (r *Repo) headRef() (string, bool) {
	data, _ := os.ReadFile(filepath.Join(r.gitDir, "HEAD")) // on any doubt the caller asks git
	ref, ok := strings.CutPrefix(strings.TrimSpace(string(data)), "ref: ")
	return ref, ok && ref != "refs/heads/.invalid" // the placeholder in a repository that keeps refs in a reftable
}

func isHash(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// resolve returns the commit that a revision names, or "" if there is none.
func (r *Repo) resolve(ctx context.Context, revision string) (string, error) {
	hash, err := r.git(ctx, "rev-parse", "--quiet", "--verify", revision+"^{commit}")
	if exitedWith(err, 1) {
		return "", nil
	}
	return hash, err
}

func (r *Repo) setting(ctx context.Context, key string) (string, error) {
	value, err := r.git(ctx, "config", "--get", key)
	if exitedWith(err, 1) {
		return "", nil
	}
	return value, err
}

func (r *Repo) atLeast(major, minor int) bool {
	return r.version[0] > major || (r.version[0] == major && r.version[1] >= minor)
}

func (r *Repo) command(args ...string) command {
	c := command{dir: r.dir, args: args, env: r.identity}
	if !r.atLeast(2, 36) {
		c.config = []string{"core.fsyncObjectFiles=true"} // all that older versions offer of core.fsync
	}
	return c
}

// git runs a local command and returns its output without the last newline.
func (r *Repo) git(ctx context.Context, args ...string) (string, error) {
	out, err := r.command(args...).run(ctx)
	return strings.TrimSuffix(out, "\n"), err
}

// Cloning reports whether `git clone` has yet to fill the work tree, when every file would seem to have been removed.
func (r *Repo) Cloning(ctx context.Context) (bool, error) {
	if _, err := os.Stat(filepath.Join(r.gitDir, "index")); err == nil {
		return false, nil
	}
	head, err := r.Head(ctx)
	if err != nil {
		return false, err
	}
	if head == "" {
		packs, _ := os.ReadDir(filepath.Join(r.commonDir, "objects", "pack")) // a new repository may lack the folder
		return slices.ContainsFunc(packs, func(pack fs.DirEntry) bool { return strings.HasPrefix(pack.Name(), "tmp_") }), nil
	}
	files, err := r.git(ctx, "ls-tree", "HEAD")
	return files != "", err
}
