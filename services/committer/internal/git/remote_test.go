package git

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/testkit/gittest"
)

// team is a server's clone, a remote, and a teammate's clone, which all start with a.md and b.md.
type team struct {
	t                       *testing.T
	repo                    *Repo
	up                      *Upstream
	local, remote, teammate gittest.Clone
	displaced               []string
}

func newTeam(t *testing.T) *team {
	t.Helper()
	tm := &team{t: t, remote: gittest.Bare(t)}
	tm.repo, tm.local = newRepo(t)
	tm.up = upstream(t, tm.repo, tm.remote.Dir, time.Minute)
	tm.local.Write("a.md", "a\n")
	tm.local.Write("b.md", "b\n")
	commit(t, tm.repo, "auto: start", "a.md", "b.md")
	if err := tm.repo.Push(t.Context(), tm.up); err != nil {
		t.Fatal(err)
	}
	tm.teammate = tm.remote.CloneTo(t.TempDir())
	return tm
}

func upstream(t *testing.T, repo *Repo, remote string, timeout time.Duration) *Upstream {
	t.Helper()
	up, err := repo.Upstream(t.Context(), remote, timeout)
	if err != nil {
		t.Fatal(err)
	}
	return up
}

func (tm *team) pull(followRewrite bool) error {
	tip, err := tm.repo.Fetch(tm.t.Context(), tm.up)
	if err != nil {
		return err
	}
	return tm.repo.Integrate(tm.t.Context(), tm.up, Rebase{
		Tip: tip, FollowRewrite: followRewrite,
		Yields:    func(message string) bool { return strings.HasPrefix(message, "auto:") },
		Displaced: func(paths []string) error { tm.displaced = paths; return nil },
	})
}

func TestRebaseLetsTheRemoteWinAndKeepsUncommittedWork(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.teammate.Write("a.md", "teammate\n")
	tm.teammate.Remove("b.md")
	tm.teammate.Write("k/c.md", "teammate\n")
	tm.teammate.Publish("Edit")
	tm.local.Write("a.md", "server\n")
	commit(t, tm.repo, "auto: only a conflict", "a.md")
	for _, path := range []string{"b.md", "k/c.md", "k/d.md"} {
		tm.local.Write(path, "server\n")
	}
	commit(t, tm.repo, "auto: more\n\n#2 stays", "b.md", "k/c.md", "k/d.md")
	tm.local.Write("notes.txt", "staged")
	tm.local.Git("add", "notes.txt")
	tm.local.Write("notes.txt", "edited since")

	if err := tm.repo.Push(t.Context(), tm.up); !errors.Is(err, ErrRejected) {
		t.Fatalf("push = %v", err)
	}
	if err := errors.Join(tm.pull(false), tm.repo.Push(t.Context(), tm.up)); err != nil {
		t.Fatal(err)
	}
	want(t, "files", tm.local.Read("a.md")+tm.local.Read("b.md")+tm.local.Read("k/c.md")+tm.local.Read("k/d.md"), "teammate\nteammate\nserver\n")
	want(t, "displaced", strings.Join(tm.displaced, " "), "k/c.md")
	want(t, "log", tm.remote.Git("log", "--format=%s"), "auto: more\nEdit\nauto: start")
	want(t, "message", tm.remote.Git("log", "-1", "--format=%b"), "#2 stays")
	want(t, "status", tm.local.Git("status", "--short"), "AM notes.txt")
	want(t, "staged", tm.local.Git("show", ":notes.txt"), "staged")
	want(t, "work trees", tm.local.Read(".git/worktrees/cairn-rebase/HEAD"), "")
}

func TestConflictBetweenPeopleChangesNothing(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.teammate.Write("a.md", "teammate\n")
	tm.teammate.Publish("Edit")
	tm.local.Write("a.md", "local person\n")
	wantError(t, tm.pull(false), "a.md")
	tm.local.CommitAll("Edit here")
	wantError(t, tm.pull(false), "people changed a.md")
	want(t, "file", tm.local.Read("a.md"), "local person\n")
	want(t, "status", tm.local.Git("status", "--short"), "")
}

func TestRewrittenRemoteIsNeitherUndoneNorFollowedUnasked(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.local.Write("dropped.md", "x")
	commit(t, tm.repo, "auto: dropped", "dropped.md")
	if err := tm.repo.Push(t.Context(), tm.up); err != nil {
		t.Fatal(err)
	}
	tm.teammate.Git("push", "--force", "origin", "HEAD")
	tm.local.Write("new.md", "y")
	commit(t, tm.repo, "auto: new", "new.md")

	for _, err := range []error{tm.repo.Push(t.Context(), tm.up), tm.pull(false)} {
		if !errors.Is(err, ErrRewritten) {
			t.Fatalf("error = %v", err)
		}
	}
	if err := errors.Join(tm.pull(true), tm.repo.Push(t.Context(), tm.up)); err != nil {
		t.Fatal(err)
	}
	want(t, "log", tm.remote.Git("log", "--format=%s"), "auto: new\nauto: start")
}

func TestNewRepositoryJoinsTheRemotesDefaultBranch(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.remote.Git("branch", "-m", "main", "trunk")
	tm.repo, tm.local = newRepo(t)
	tm.up = upstream(t, tm.repo, tm.remote.Dir, time.Minute)
	tm.local.Write("c.md", "c")
	commit(t, tm.repo, "auto: unrelated history", "c.md")
	if err := errors.Join(tm.pull(false), tm.repo.Push(t.Context(), tm.up)); err != nil {
		t.Fatal(err)
	}
	want(t, "files", tm.remote.Git("ls-tree", "--name-only", "trunk"), "a.md\nb.md\nc.md")
	if unpushed, err := tm.repo.Unpushed(t.Context(), tm.up); err != nil || unpushed != 0 {
		t.Fatalf("unpushed = %d, %v", unpushed, err)
	}
}

func TestNetworkCommandsNeverPromptOrHang(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/silent") {
			<-r.Context().Done()
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()

	repo, _ := newRepo(t)
	_, err := repo.Fetch(t.Context(), upstream(t, repo, server.URL+"/private", time.Minute))
	wantError(t, err, "set up a credential helper")
	_, err = Clone(t.Context(), server.URL+"/silent", filepath.Join(t.TempDir(), "kb"), 300*time.Millisecond)
	wantError(t, err, "timed out after 300ms")
	want(t, "URL", upstream(t, repo, "https://bot:p@ss@example.com/kb.git", time.Minute).URL, "https://example.com/kb.git")
}
