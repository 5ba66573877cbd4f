package git

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

var (
	// ErrRejected means that the remote has commits that this clone lacks.
	ErrRejected = errors.New("the remote has newer commits")
	// ErrRewritten means that the remote no longer has commits that it once had.
	ErrRewritten = errors.New("the remote's history was rewritten")
)

// Upstream is the branch of a remote that a clone exchanges commits with.
type Upstream struct {
	Remote  string // its name in the clone
	URL     string // without credentials
	Branch  string // "" until Fetch or Push has asked the remote
	Timeout time.Duration
	local   string
}

// seenRef is where the remote's branch stood when this clone last took it in or pushed to it. A person's own
// `git fetch` moves the usual tracking ref, which would hide a rewrite.
func (u *Upstream) seenRef() string { return "refs/cairn/seen/" + u.Remote + "/" + u.Branch }

func (u *Upstream) trackingRef() string { return "refs/remotes/" + u.Remote + "/" + u.Branch }

// Upstream finds where the current branch is pushed, without using the network. The remote is a URL, which is added
// to the clone if need be, or the name of one of its remotes, or "" for the branch's own and else origin.
// It returns nil if there is none.
func (r *Repo) Upstream(ctx context.Context, remote string, timeout time.Duration) (*Upstream, error) {
	branch, err := r.Branch(ctx)
	if err != nil {
		return nil, err
	}
	settings, name, err := r.remoteSettings(ctx, remote)
	if err != nil {
		return nil, err
	}
	urlOf := func(name string) string { return settings["remote."+name+".url"] }
	tracked := settings["branch."+branch+".remote"]
	switch {
	case remote == "" && urlOf(tracked) != "":
		name = tracked
	case remote == "" && urlOf("origin") != "":
		name = "origin"
	case remote == "":
		return nil, nil
	case name == "":
		name = "origin"
		if urlOf(name) != "" {
			name = "cairn"
		}
		if urlOf(name) != "" { // The setting has changed, and what was seen of the old remote means nothing.
			if err := r.forgetRemote(ctx, name); err != nil {
				return nil, err
			}
			tracked = ""
		}
		if _, err := r.git(ctx, "remote", "add", "--", name, remote); err != nil {
			return nil, err
		}
		settings["remote."+name+".url"] = remote
	}
	up := &Upstream{Remote: name, URL: HideCredentials(urlOf(name)), Timeout: timeout, local: branch}
	if tracked == name {
		up.Branch = strings.TrimPrefix(settings["branch."+branch+".merge"], "refs/heads/")
	} else if tracked != "" {
		up.Branch = branch
	}
	return up, nil
}

// remoteSettings reads the remotes' URLs and what each branch tracks. It also names the first remote, if any, that has
// wanted as its name or its URL.
func (r *Repo) remoteSettings(ctx context.Context, wanted string) (settings map[string]string, name string, err error) {
	out, err := r.git(ctx, "config", "-z", "--get-regexp", `^(remote\..*\.url|branch\..*\.(remote|merge))$`)
	if err != nil && !exitedWith(err, 1) {
		return nil, "", err
	}
	settings = map[string]string{}
	for _, entry := range fields(out) {
		key, value, _ := strings.Cut(entry, "\n")
		settings[key] = value
		remote, isURL := strings.CutSuffix(strings.TrimPrefix(key, "remote."), ".url")
		if isURL && name == "" && (wanted == value || wanted == remote) {
			name = remote
		}
	}
	return settings, name, nil
}

func (r *Repo) forgetRemote(ctx context.Context, name string) error {
	deletions, err := r.git(ctx, "for-each-ref", "--format=delete %(refname)", "refs/cairn/seen/"+name)
	if err != nil {
		return err
	}
	if deletions != "" {
		forget := r.command("update-ref", "--stdin")
		forget.stdin = deletions + "\n"
		if _, err := forget.run(ctx); err != nil {
			return err
		}
	}
	_, err = r.git(ctx, "remote", "remove", name)
	return err
}

// chooseBranch settles the remote branch for a local one that has none: its namesake, except that a repository that
// Cairn created joins the remote's default branch.
func (r *Repo) chooseBranch(ctx context.Context, up *Upstream) error {
	if up.Branch != "" {
		return nil
	}
	branch := up.local
	if created, err := r.setting(ctx, "cairn.upkeep"); err != nil {
		return err
	} else if created != "" {
		out, err := r.network(ctx, up, "ls-remote", "--symref", up.Remote, "HEAD")
		if err != nil {
			return err
		}
		if rest, ok := strings.CutPrefix(out, "ref: refs/heads/"); ok {
			branch, _, _ = strings.Cut(rest, "\t")
		}
	}
	for _, setting := range [][2]string{{"merge", "refs/heads/" + branch}, {"remote", up.Remote}} {
		if _, err := r.git(ctx, "config", "branch."+up.local+"."+setting[0], setting[1]); err != nil {
			return err
		}
	}
	up.Branch = branch
	return nil
}

func (r *Repo) network(ctx context.Context, up *Upstream, args ...string) (string, error) {
	c := r.command(args...)
	c.timeout = up.Timeout
	out, err := c.run(ctx)
	if err != nil && strings.Contains(err.Error(), "terminal prompts disabled") {
		err = fmt.Errorf("%w\n  Git may not prompt here: set up a credential helper or an SSH key for the server's user", err)
	}
	return out, err
}

// Fetch downloads the upstream branch and returns its last commit, or "" if the remote has no such branch yet.
// It leaves the work tree alone.
func (r *Repo) Fetch(ctx context.Context, up *Upstream) (string, error) {
	if err := r.chooseBranch(ctx, up); err != nil {
		return "", err
	}
	if _, err := r.seen(ctx, up); err != nil {
		return "", err
	}
	return r.fetchTo(ctx, up, up.Branch, up.trackingRef())
}

func (r *Repo) fetchTo(ctx context.Context, up *Upstream, branch, ref string) (string, error) {
	_, err := r.network(ctx, up, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules",
		up.Remote, "+refs/heads/"+branch+":"+ref)
	if err != nil {
		if strings.Contains(err.Error(), "couldn't find remote ref") {
			return "", nil
		}
		return "", err
	}
	return r.resolve(ctx, ref)
}

// seen returns the remote's last known commit. A clone that is new to Cairn starts from what it shares with the remote.
func (r *Repo) seen(ctx context.Context, up *Upstream) (string, error) {
	if up.Branch == "" {
		return "", nil
	}
	if seen, err := r.resolve(ctx, up.seenRef()); err != nil || seen != "" {
		return seen, err
	}
	shared, err := r.git(ctx, "merge-base", "HEAD", up.trackingRef())
	if err != nil { // one of the two does not exist yet, or they share nothing
		return "", ctx.Err()
	}
	return shared, r.markSeen(ctx, up, shared)
}

func (r *Repo) markSeen(ctx context.Context, up *Upstream, commit string) error {
	_, err := r.git(ctx, "update-ref", up.seenRef(), commit)
	return err
}

// Unpushed counts the commits that the remote is not known to have.
func (r *Repo) Unpushed(ctx context.Context, up *Upstream) (int, error) {
	head, err := r.Head(ctx)
	if err != nil || head == "" {
		return 0, err
	}
	seen, err := r.seen(ctx, up)
	if err != nil || seen == head {
		return 0, err
	}
	if seen != "" {
		head = seen + ".." + head
	}
	count, err := r.git(ctx, "rev-list", "--count", head, "--")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(count)
}

// Push sends the current branch, never by force. It returns ErrRejected if the remote is ahead, and ErrRewritten if
// the remote has dropped commits that the push would bring back. It leaves the work tree alone.
func (r *Repo) Push(ctx context.Context, up *Upstream) error {
	head, err := r.resolve(ctx, "refs/heads/"+up.local)
	if err != nil || head == "" {
		return err
	}
	// To a remote that was wound back, a push is an ordinary fast-forward. Only looking first can tell.
	tip, err := r.Fetch(ctx, up)
	if err != nil {
		return err
	}
	if tip != "" {
		if err := r.checkRewritten(ctx, up, tip); err != nil {
			return err
		}
		if behind, err := r.lacks(ctx, head, tip); err != nil {
			return err
		} else if behind {
			return ErrRejected
		}
	}
	out, err := r.network(ctx, up, "push", "--porcelain", "--no-follow-tags", up.Remote, head+":refs/heads/"+up.Branch)
	if err == nil {
		return r.markSeen(ctx, up, head)
	}
	// Each server words a lost race in its own way, so ask whether the branch has moved.
	if strings.Contains(out, "rejected]") {
		if now, fetchErr := r.Fetch(ctx, up); fetchErr == nil && now != tip {
			return ErrRejected
		}
	}
	return err
}

func (r *Repo) checkRewritten(ctx context.Context, up *Upstream, tip string) error {
	seen, err := r.seen(ctx, up)
	if err != nil || seen == "" {
		return err
	}
	if dropped, err := r.lacks(ctx, tip, seen); err != nil || !dropped {
		return err
	}
	return ErrRewritten
}

// lacks reports whether commit is missing from the history of tip.
func (r *Repo) lacks(ctx context.Context, tip, commit string) (bool, error) {
	if tip == commit {
		return false, nil
	}
	_, err := r.git(ctx, "merge-base", "--is-ancestor", commit, tip)
	if exitedWith(err, 1) {
		return true, nil
	}
	return false, err
}

// Holds reports whether the current branch has taken in tip, and tip is where the remote was last seen.
func (r *Repo) Holds(ctx context.Context, up *Upstream, tip string) (bool, error) {
	head, err := r.Head(ctx)
	if err != nil || head == "" {
		return false, err
	}
	if seen, err := r.seen(ctx, up); err != nil || seen != tip {
		return false, err
	}
	behind, err := r.lacks(ctx, head, tip)
	return !behind, err
}
