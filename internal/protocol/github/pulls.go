package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/cairn/cairn/internal/lib/lazy"
)

// MaxBodyChars is GitHub's limit on a pull request's description.
const MaxBodyChars = 65536

// remoteName matches the host, owner and name in https://host/owner/name.git, git@host:owner/name and their like.
var remoteName = lazy.Regexp(`^(?:\w+://)?(?:[^@/]*@)?([^/:]*).*[/:]([\w.-]+)/([\w.-]+?)(?:\.git)?/?$`)

// Pulls is the pull requests of one repository.
type Pulls struct {
	client      Client
	owner, name string
}

// PullsOf finds the repository that a git remote names. It reports false without a token, and for github.com's API when
// the remote is elsewhere. Another API's hosts cannot be known, so there any remote is taken to be its own.
func (c Client) PullsOf(remote string) (Pulls, bool) {
	api, err := url.Parse(c.BaseURL)
	parts := remoteName.Get().FindStringSubmatch(remote)
	if err != nil || api.Host == "" || c.Token == "" || parts == nil {
		return Pulls{}, false
	}
	host := strings.ToLower(parts[1])
	onGitHub := host == "github.com" || host == "ssh.github.com" || strings.HasPrefix(host, "github.com-") // an SSH alias
	return Pulls{c, parts[2], parts[3]}, onGitHub || api.Host != "api.github.com"
}

// Pull is where a pull request stands.
type Pull struct {
	Number int    `json:"number"`
	URL    string `json:"html_url"`
	// State is "open" or "closed". A merged request is closed too.
	State    string `json:"state"`
	MergedAt string `json:"merged_at"`
	// MergeCommit is on the base branch once the request is merged. Before that it is only a trial.
	MergeCommit string `json:"merge_commit_sha"`
	Head        struct {
		// Commit stays as it was when the request was closed, whatever is pushed later.
		Commit string `json:"sha"`
	} `json:"head"`
}

// Open reports whether the request still awaits an answer.
func (p Pull) Open() bool { return p.State == "open" }

// Merged reports whether it was merged, in any of GitHub's three ways.
func (p Pull) Merged() bool { return p.MergedAt != "" }

func (p Pulls) path() string { return "/repos/" + p.owner + "/" + p.name + "/pulls" }

// Find returns the latest pull request from a branch, open or not. Its Number is 0 if there is none.
func (p Pulls) Find(ctx context.Context, branch string) (Pull, error) {
	query := url.Values{"head": {p.owner + ":" + branch}, "state": {"all"}, "per_page": {"1"}}
	var found []Pull
	if err := p.client.getJSON(ctx, p.path()+"?"+query.Encode(), &found); err != nil || len(found) == 0 {
		return Pull{}, err
	}
	return found[0], nil
}

// Get returns a pull request by its number.
func (p Pulls) Get(ctx context.Context, number int) (pull Pull, err error) {
	err = p.client.getJSON(ctx, fmt.Sprintf("%s/%d", p.path(), number), &pull)
	return pull, err
}

// Create asks to merge branch into base.
func (p Pulls) Create(ctx context.Context, branch, base, title, body string) (pull Pull, err error) {
	fields := map[string]string{"head": branch, "base": base, "title": title, "body": body}
	err = p.client.callJSON(ctx, http.MethodPost, p.path(), fields, &pull)
	return pull, err
}

// Describe replaces a pull request's title and description.
func (p Pulls) Describe(ctx context.Context, number int, title, body string) error {
	return p.update(ctx, number, map[string]string{"title": title, "body": body})
}

// Close closes a pull request without merging it.
func (p Pulls) Close(ctx context.Context, number int) error {
	return p.update(ctx, number, map[string]string{"state": "closed"})
}

func (p Pulls) update(ctx context.Context, number int, fields map[string]string) error {
	return p.client.callJSON(ctx, http.MethodPatch, fmt.Sprintf("%s/%d", p.path(), number), fields, new(Pull))
}
