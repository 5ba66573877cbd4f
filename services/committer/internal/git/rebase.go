package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Rebase says how to take in a fetched commit.
type Rebase struct {
	// Tip is the commit that Fetch returned.
	Tip string
	// FollowRewrite takes Tip even if the remote's history was rewritten. Only unpushed commits are carried over.
	FollowRewrite bool
	// Yields reports whether a local commit with this message gives way to the remote where both changed a file.
	Yields func(message string) bool
	// Displaced is told of the files that both sides added, before the remote's take their place in the work tree.
	Displaced func(paths []string) error
}

// Integrate puts the local commits on top of the remote's, as `git pull --rebase --autostash` would. The rebase
// runs in a scratch work tree, so a conflict or a crash never shows in people's, and their uncommitted changes stay
// where they are, staged or not. If those are in the way, nothing changes and the error names them.
func (r *Repo) Integrate(ctx context.Context, up *Upstream, how Rebase) error {
	head, err := r.Head(ctx)
	if err != nil {
		return err
	}
	base := how.Tip
	if err := r.checkRewritten(ctx, up, how.Tip); errors.Is(err, ErrRewritten) && how.FollowRewrite {
		if base, err = r.seen(ctx, up); err != nil {
			return err
		}
	} else if err != nil {
		return err
	}
	target := how.Tip
	if head != "" {
		behind, err := r.lacks(ctx, head, how.Tip)
		if err != nil {
			return err
		}
		if !behind && base == how.Tip {
			return r.markSeen(ctx, up, how.Tip)
		}
		if ahead, err := r.lacks(ctx, base, head); err != nil {
			return err
		} else if ahead {
			if target, err = r.replay(ctx, head, base, how); err != nil {
				return err
			}
		}
	}
	if err := r.moveBranch(ctx, up.local, head, target); err != nil {
		return err
	}
	return r.markSeen(ctx, up, how.Tip)
}

func (r *Repo) moveBranch(ctx context.Context, branch, from, to string) error {
	if now, err := r.Head(ctx); err != nil {
		return err
	} else if now != from {
		return errors.New("someone committed while the remote's changes were being taken in; the next sync tries again")
	}
	busy, err := r.markBusy()
	if err != nil {
		return err
	}
	defer busy.clear()
	checkout := r.command("checkout", "--quiet", "--no-overwrite-ignore", "-B", branch, to, "--")
	checkout.inherit = busy.file
	// Stopping half way would leave files that look like a person's edits.
	_, err = checkout.run(context.WithoutCancel(ctx))
	return r.explainLock(err)
}

// replay rebases base..head onto the tip, and returns the result.
func (r *Repo) replay(ctx context.Context, head, base string, how Rebase) (string, error) {
	scratch, err := r.scratchTree(ctx, head)
	if err != nil {
		return "", err
	}
	defer func() { _ = scratch.remove() }() // the next one starts by removing what is left
	var displaced []string
	// Two short memories are alike enough to pass for a rename by git's usual measure, which would move an edit to the wrong one.
	_, stopped := scratch.git(ctx, "", "rebase", "--quiet", "--merge", "--strategy-option=find-renames=95%",
		"--no-autosquash", "--no-fork-point", "--empty=drop", "--onto", how.Tip, base)
	for stopped != nil {
		conflicts, err := scratch.conflicts(ctx)
		if err != nil || len(conflicts) == 0 {
			return "", stopped
		}
		message, err := scratch.git(ctx, "", "log", "-1", "--no-show-signature", "--format=%B", "REBASE_HEAD")
		if err != nil {
			return "", err
		}
		if !how.Yields(message) {
			return "", fmt.Errorf("people changed %s both in this clone and on the remote\n  Run `git pull --rebase` in %s and settle the conflict",
				conflicts[0].path, r.dir)
		}
		var entries []string
		for _, c := range conflicts {
			entries = append(entries, "0 "+strings.Repeat("0", len(head))+"\t"+c.path)
			if c.remote != "" {
				entries = append(entries, c.remote+"\t"+c.path)
			}
			if c.remote != "" && c.local && !c.common {
				displaced = append(displaced, c.path)
			}
		}
		if _, err := scratch.git(ctx, joinFields("", entries), "update-index", "-z", "--index-info"); err != nil {
			return "", err
		}
		if err := scratch.matchIndex(ctx); err != nil {
			return "", err
		}
		_, stopped = scratch.git(ctx, "", "rebase", "--continue")
	}
	if len(displaced) > 0 {
		if err := how.Displaced(displaced); err != nil {
			return "", err
		}
	}
	return scratch.git(ctx, "", "rev-parse", "HEAD")
}

// scratchTree is a linked work tree that checks out no file, so that its cost does not grow with the repository.
type scratchTree struct {
	repo     *Repo
	dir      string
	adminDir string
}

func (r *Repo) scratchTree(ctx context.Context, commit string) (scratchTree, error) {
	s := scratchTree{r, filepath.Join(r.commonDir, "cairn-rebase"), filepath.Join(r.commonDir, "worktrees", "cairn-rebase")}
	if err := s.remove(); err != nil {
		return s, err
	}
	if _, err := r.git(ctx, "worktree", "add", "--quiet", "--no-checkout", "--detach", s.dir, commit); err != nil {
		return s, err
	}
	info := filepath.Join(s.adminDir, "info")
	if err := errors.Join(os.MkdirAll(info, 0o755), os.WriteFile(filepath.Join(info, "sparse-checkout"), []byte("/.gitattributes\n"), 0o644)); err != nil {
		return s, err
	}
	_, err := s.git(ctx, "", "read-tree", "-m", "-u", "HEAD")
	return s, err
}

func (s scratchTree) remove() error {
	return errors.Join(os.RemoveAll(s.dir), os.RemoveAll(s.adminDir))
}

func (s scratchTree) git(ctx context.Context, stdin string, args ...string) (string, error) {
	c := s.repo.command(args...)
	c.dir, c.stdin = s.dir, stdin
	c.config = append(c.config, "core.sparseCheckout=true", "core.sparseCheckoutCone=false", "merge.directoryRenames=false",
		"rerere.enabled=false", "rebase.updateRefs=false", "rebase.rebaseMerges=false", "commit.cleanup=whitespace", "commit.status=false")
	out, err := c.run(ctx)
	return strings.TrimSuffix(out, "\n"), err
}

// matchIndex drops the conflict markers and leftovers that a stopped rebase wrote.
func (s scratchTree) matchIndex(ctx context.Context) error {
	tree, err := s.git(ctx, "", "write-tree")
	if err == nil {
		_, err = s.git(ctx, "", "read-tree", "--reset", "-u", tree)
	}
	if err == nil {
		_, err = s.git(ctx, "", "clean", "--quiet", "--force", "-d")
	}
	return err
}

type conflict struct {
	path          string
	remote        string // the mode and blob on the remote's side, or "" if it has no such file
	common, local bool   // whether the file is in the common ancestor, and in the commit being replayed
}

func (s scratchTree) conflicts(ctx context.Context) ([]conflict, error) {
	out, err := s.git(ctx, "", "ls-files", "--unmerged", "-z")
	var found []conflict
	for _, entry := range fields(out) {
		details, path, _ := strings.Cut(entry, "\t")
		if len(found) == 0 || found[len(found)-1].path != path {
			found = append(found, conflict{path: path})
		}
		switch last := &found[len(found)-1]; details[len(details)-1] {
		case '1':
			last.common = true
		case '2':
			last.remote = strings.TrimSuffix(details, " 2")
		case '3':
			last.local = true
		}
	}
	return slices.Clip(found), err
}
