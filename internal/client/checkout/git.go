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
	names := []string{"main", "master", "trunk"}
	if remote, err := c.Output(ctx, "symbolic-ref", "--short", "-q", "refs/remotes/origin/HEAD"); err == nil {
		names = []string{strings.TrimPrefix(remote, "origin/")}
	}
	for _, name := range names {
		commits, _ := c.Output(ctx, "for-each-ref", "--format=%(objectname)", "refs/heads/"+name, "refs/remotes/origin/"+name)
		switch {
		case commits == "":
			continue
		case branch == name, branch == "" && strings.Contains(commits, head):
			return nil
		}
		return fmt.Errorf("this checkout is not on the default branch, %s\n  Switch to it, or pass --force", name)
	}
	return nil // Nothing says which branch is the default.
}
