package checkout

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/client/localgit"
	"github.com/cairn/cairn/internal/lib/plural"
)

// askTimeout bounds the one question that a check puts to the remote.
const askTimeout = 10 * time.Second

// upstream is the remote branch that a checkout follows.
type upstream struct{ remote, branch string }

func (u upstream) String() string { return u.remote + "/" + u.branch }

// RequireUpToDate refuses a checkout that lacks commits of its upstream: to an old checkout, the code that newer
// memories name looks as if it were gone. It asks the remote, since the last fetch may be as old as the checkout.
// If the remote does not answer, it goes by that fetch, and returns a warning that says so.
func RequireUpToDate(ctx context.Context, root string) (warning string, err error) {
	c := checkout{localgit.Repo{Dir: root}}
	up, found := c.upstream(ctx)
	if !found {
		return "", nil
	}
	const consequence = "so code that is newer would look as if it were gone\n  Run `git pull`, and check again"
	missing, _ := strconv.Atoi(c.Peek(ctx, "rev-list", "--count", "HEAD..refs/remotes/"+up.String(), "--")) // 0 if never fetched
	if missing > 0 {
		return "", fmt.Errorf("this checkout is %s behind %s, %s", plural.Count(missing, "commit"), up, consequence)
	}
	tip, err := c.remoteTip(ctx, up)
	if err != nil {
		return fmt.Sprintf("Could not ask %s for newer commits, so the last fetch is trusted.", up.remote), ctx.Err()
	}
	if tip != "" && c.Command(ctx, "merge-base", "--is-ancestor", tip, "HEAD").Run() != nil {
		return "", fmt.Errorf("this checkout is behind %s, which has commits that have not been fetched, %s", up, consequence)
	}
	return "", nil
}

// upstream is the branch's own, else its namesake on origin. A detached checkout follows origin's default branch.
func (c checkout) upstream(ctx context.Context) (up upstream, found bool) {
	branch := c.Peek(ctx, "symbolic-ref", "--short", "-q", "HEAD")
	if branch == "" {
		branch = c.defaultBranch(ctx)
	}
	up.remote = cmp.Or(c.Peek(ctx, "config", "--get", "branch."+branch+".remote"), "origin")
	up.branch = cmp.Or(strings.TrimPrefix(c.Peek(ctx, "config", "--get", "branch."+branch+".merge"), "refs/heads/"), branch)
	return up, branch != "" && c.Peek(ctx, "config", "--get", "remote."+up.remote+".url") != ""
}

// remoteTip gives the upstream's last commit, or "" if the remote has no such branch. It changes nothing in the clone.
func (c checkout) remoteTip(ctx context.Context, up upstream) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	ask := c.Command(ctx, "ls-remote", "--", up.remote, "refs/heads/"+up.branch)
	ask.WaitDelay = time.Second // ssh may outlive git and hold its output open
	listed, err := ask.Output()
	tip, _, _ := strings.Cut(string(listed), "\t")
	return tip, err
}
