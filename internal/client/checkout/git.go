package checkout

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cairn/cairn/internal/client/localgit"
)

// A checkout is the repository that is being checked.
type checkout struct{ localgit.Repo }

// RequireDefaultBranch refuses a checkout of any other branch, where code may be missing only for now.
func RequireDefaultBranch(ctx context.Context, root string) error {
	c := checkout{localgit.Repo{Dir: root}}
	branch, _ := c.Output(ctx, "symbolic-ref", "--short", "-q", "HEAD") // Empty when detached, as in CI.
	head, err := c.Output(ctx, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return errors.New("this repository has no commit to check against")
	}
	name := c.defaultBranch(ctx)
	detachedAtIt := branch == "" && strings.Contains(c.tipsOf(ctx, name), head)
	if name == "" || branch == name || detachedAtIt {
		return nil
	}
	return fmt.Errorf("this checkout is not on the default branch, %s\n  Switch to it, or pass --force", name)
}

// defaultBranch is the one that origin names, else the first of the usual names that exists. It is "" if nothing says.
func (c checkout) defaultBranch(ctx context.Context) string {
	names := []string{"main", "master", "trunk"}
	if remote := c.Peek(ctx, "symbolic-ref", "--short", "-q", "refs/remotes/origin/HEAD"); remote != "" {
		names = []string{strings.TrimPrefix(remote, "origin/")}
	}
	for _, name := range names {
		if c.tipsOf(ctx, name) != "" {
			return name
		}
	}
	return ""
}

// tipsOf lists the last commits of a branch here and on origin.
func (c checkout) tipsOf(ctx context.Context, branch string) string {
	return c.Peek(ctx, "for-each-ref", "--format=%(objectname)", "refs/heads/"+branch, "refs/remotes/origin/"+branch)
}
