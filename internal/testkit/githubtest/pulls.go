package githubtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/testkit/gittest"
)

// Repository is acme/knowledge: a bare repository, and on loopback the API of its pull requests, as
// https://docs.github.com/rest/pulls/pulls describes listing, getting, creating and updating them.
type Repository struct {
	// URL is the API's.
	URL    string
	Remote gittest.Clone
	// Down makes the API answer 502.
	Down atomic.Bool

	t     testing.TB
	mu    sync.Mutex
	pulls []*Pull
}

// Pull is a pull request.
type Pull struct {
	Number             int
	Title, Body, State string
	Head, Base         string
	// HeadCommit follows the branch while the request is open. MergeCommit is set once it is merged.
	HeadCommit, MergeCommit string
}

// StartRepository creates the repository, empty.
func StartRepository(t testing.TB) *Repository {
	dir := filepath.Join(t.TempDir(), "acme", "knowledge.git")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	r := &Repository{t: t, Remote: gittest.At(t, dir)}
	r.Remote.Git("init", "--quiet", "--bare", "--initial-branch=main")

	routes := http.NewServeMux()
	routes.HandleFunc("GET /repos/acme/knowledge/pulls", r.list)
	routes.HandleFunc("POST /repos/acme/knowledge/pulls", r.create)
	routes.HandleFunc("GET /repos/acme/knowledge/pulls/{number}", r.getOrUpdate)
	routes.HandleFunc("PATCH /repos/acme/knowledge/pulls/{number}", r.getOrUpdate)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch {
		case r.Down.Load():
			reply(w, http.StatusBadGateway, map[string]string{"message": "Server Error"})
		case request.Header.Get("Authorization") != "Bearer "+Token:
			reply(w, http.StatusUnauthorized, map[string]string{"message": "Bad credentials"})
		default:
			r.withPulls(func() { routes.ServeHTTP(w, request) })
		}
	}))
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

// withPulls first has the open requests follow their branches: GitHub closes one whose branch is deleted, and counts
// as merged one whose commits have all reached its base.
func (r *Repository) withPulls(work func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.pulls {
		if p.State != "open" {
			continue
		}
		if tip := r.tip(p.Head); tip != "" {
			p.HeadCommit = tip
		} else {
			p.State = "closed"
		}
		if r.holds(p.Base, p.HeadCommit) {
			p.State, p.MergeCommit = "closed", r.tip(p.Base)
		}
	}
	work()
}

func (r *Repository) tip(branch string) string {
	tip, _ := r.Remote.Try("rev-parse", "--quiet", "--verify", "refs/heads/"+branch) // It is silent about a missing one.
	return tip
}

func (r *Repository) holds(branch, commit string) bool {
	_, err := r.Remote.Try("merge-base", "--is-ancestor", commit, branch)
	return err == nil
}

func (r *Repository) list(w http.ResponseWriter, request *http.Request) {
	// A head without its owner is no filter at all.
	_, head, filtered := strings.Cut(request.FormValue("head"), "acme:")
	state := request.FormValue("state")
	found := []any{}
	for _, p := range slices.Backward(r.pulls) {
		if (!filtered || p.Head == head) && (state == "all" || state == p.State || state == "" && p.State == "open") {
			found = append(found, p.document())
		}
	}
	reply(w, http.StatusOK, found)
}

func (r *Repository) create(w http.ResponseWriter, request *http.Request) {
	p := &Pull{}
	if json.NewDecoder(request.Body).Decode(p) != nil {
		reply(w, http.StatusBadRequest, map[string]string{"message": "Problems parsing JSON"})
		return
	}
	p.Number, p.State, p.HeadCommit = len(r.pulls)+1, "open", r.tip(p.Head)
	switch {
	case p.Title == "" || p.HeadCommit == "" || r.tip(p.Base) == "":
		refuse(w, "title, head or base is invalid")
	case slices.ContainsFunc(r.pulls, func(other *Pull) bool { return other.State == "open" && other.Head == p.Head }):
		refuse(w, "A pull request already exists for acme:"+p.Head+".")
	case r.holds(p.Base, p.HeadCommit):
		refuse(w, "No commits between "+p.Base+" and "+p.Head)
	case fits(w, p):
		r.pulls = append(r.pulls, p)
		reply(w, http.StatusCreated, p.document())
	}
}

func (r *Repository) getOrUpdate(w http.ResponseWriter, request *http.Request) {
	number, _ := strconv.Atoi(request.PathValue("number"))
	if number < 1 || number > len(r.pulls) {
		reply(w, http.StatusNotFound, map[string]string{"message": "Not Found"})
		return
	}
	p := *r.pulls[number-1]
	if request.Method == http.MethodPatch && json.NewDecoder(request.Body).Decode(&p) != nil {
		reply(w, http.StatusBadRequest, map[string]string{"message": "Problems parsing JSON"})
	} else if fits(w, &p) {
		*r.pulls[number-1] = p
		reply(w, http.StatusOK, p.document())
	}
}

func fits(w http.ResponseWriter, p *Pull) bool {
	if utf8.RuneCountInString(p.Body) > 65536 {
		refuse(w, "body is too long (maximum is 65536 characters)")
		return false
	}
	return true
}

func (p *Pull) document() map[string]any {
	document := map[string]any{
		"number": p.Number, "state": p.State, "title": p.Title, "body": p.Body, "merged_at": nil,
		"html_url": fmt.Sprintf("https://github.example/acme/knowledge/pull/%d", p.Number),
		"head":     map[string]string{"ref": p.Head, "sha": p.HeadCommit}, "base": map[string]string{"ref": p.Base},
		"merge_commit_sha": strings.Repeat("e", 40), // a trial merge, which is on no branch
	}
	if p.MergeCommit != "" {
		document["merged_at"], document["merge_commit_sha"] = "2026-01-02T03:04:05Z", p.MergeCommit
	}
	return document
}

func refuse(w http.ResponseWriter, message string) {
	reply(w, http.StatusUnprocessableEntity, map[string]any{
		"message": "Validation Failed", "errors": []map[string]string{{"resource": "PullRequest", "code": "custom", "message": message}},
	})
}

func reply(w http.ResponseWriter, status int, document any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(document)
}

// Open returns the open pull requests.
func (r *Repository) Open() (open []Pull) {
	r.withPulls(func() {
		for _, p := range r.pulls {
			if p.State == "open" {
				open = append(open, *p)
			}
		}
	})
	return open
}

// Close closes a pull request without merging it.
func (r *Repository) Close(number int) {
	r.withPulls(func() { r.pulls[number-1].State = "closed" })
}

// Merge merges a pull request by one of GitHub's methods: "merge", "squash" or "rebase". It fails the test on a conflict.
func (r *Repository) Merge(number int, method string) {
	r.t.Helper()
	r.withPulls(func() {
		p := r.pulls[number-1]
		work := r.Remote.CloneTo(r.t.TempDir())
		switch method {
		case "merge":
			work.Git("merge", "--no-ff", "--message", fmt.Sprintf("Merge pull request #%d from acme/%s", number, p.Head), p.HeadCommit)
		case "squash": // By default its message is all the commits' messages, trailers included.
			messages := work.Git("log", "--reverse", "--format=* %B", "HEAD.."+p.HeadCommit)
			work.Git("merge", "--squash", p.HeadCommit)
			work.Git("commit", "--message", fmt.Sprintf("%s (#%d)\n\n%s", p.Title, number, messages))
		default:
			work.Git("rebase", "--force-rebase", p.Base, p.HeadCommit)
		}
		work.Git("push", "origin", "HEAD:"+p.Base)
		p.State, p.MergeCommit = "closed", r.tip(p.Base)
	})
}
