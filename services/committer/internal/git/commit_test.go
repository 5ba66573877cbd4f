package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/testkit/gittest"
)

func TestMain(m *testing.M) {
	// The tests must not see the identity, hooks or signing of whoever runs them.
	_ = os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	_ = os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Exit(m.Run())
}

func newRepo(t *testing.T) (*Repo, gittest.Clone) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "kb")
	repo, err := Init(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	return repo, gittest.At(t, dir)
}

func commit(t *testing.T, repo *Repo, message string, paths ...string) string {
	t.Helper()
	hash, err := repo.Commit(t.Context(), paths, message)
	if err != nil {
		t.Fatal(err)
	}
	return hash
}

func want(t *testing.T, what, got, expected string) {
	t.Helper()
	if got != expected {
		t.Fatalf("%s = %q, want %q", what, got, expected)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("error = %v, want one with %q", err, part)
	}
}

func TestCommitTakesOnlyItsOwnPaths(t *testing.T) {
	t.Parallel()
	for _, count := range []int{1, packThreshold} {
		repo, person := newRepo(t)
		person.Write("staged.txt", "staged")
		person.Git("add", "staged.txt")
		person.Write("k/a1.md", "untracked, and matched by the pattern below")
		paths := []string{"k/a*.md"}
		for i := 1; i < count; i++ {
			paths = append(paths, fmt.Sprintf("k/-é %d.md", i))
		}
		for _, path := range paths {
			person.Write(path, path)
		}
		hash := commit(t, repo, "#1 is not a comment", paths...)

		want(t, "HEAD", person.Git("log", "--format=%H %an %s"), hash+" Cairn #1 is not a comment")
		want(t, "status", person.Git("status", "--short"), "A  staged.txt\n?? k/a1.md")
		person.Git("fsck", "--strict")
	}
}

func TestCommitUsesTheIdentityThatIsSet(t *testing.T) {
	t.Parallel()
	_, person := newRepo(t)
	person.Git("config", "user.name", "knowledge bot")
	person.Git("config", "user.email", "bot@example.com")
	repo, err := Open(t.Context(), person.Dir)
	if err != nil {
		t.Fatal(err)
	}
	person.Write("a.md", "a")
	commit(t, repo, "Add", "a.md")
	want(t, "identity", person.Git("log", "--format=%an %ce"), "knowledge bot bot@example.com")
}

func TestCommitOfNothingNewReusesHead(t *testing.T) {
	t.Parallel()
	repo, person := newRepo(t)
	want(t, "before the first commit", commit(t, repo, "Remove", "never.md"), "")
	person.Write("a.md", "a")
	first := commit(t, repo, "Add", "a.md")
	want(t, "repeat", commit(t, repo, "Add again", "a.md"), first)

	person.Remove("a.md")
	commit(t, repo, "Remove", "a.md", "never.md")
	want(t, "log", person.Git("log", "--format=%s"), "Remove\nAdd")
	want(t, "files", person.Git("ls-tree", "-r", "HEAD"), "")
}

func TestCommitReportsAFailingHook(t *testing.T) {
	t.Parallel()
	repo, person := newRepo(t)
	person.Hook("pre-commit", "echo lint failed; exit 1")
	person.Write("a.md", "a")
	_, err := repo.Commit(t.Context(), []string{"a.md"}, "Add")
	wantError(t, err, "lint failed")
}

func TestOnlyLocksOfAKilledCommandAreRemoved(t *testing.T) {
	t.Parallel()
	repo, person := newRepo(t)
	person.Write("a.md", "a")
	person.Write(".git/index.lock", "")
	_, err := repo.Commit(t.Context(), []string{"a.md"}, "Add")
	wantError(t, err, "If no git command is running there, remove it")

	person.Remove(".git/index.lock")
	running, err := repo.markBusy()
	if err != nil {
		t.Fatal(err)
	}
	defer running.file.Close()
	person.Write(".git/index.lock", "")
	_, err = repo.Commit(t.Context(), []string{"a.md"}, "Add")
	wantError(t, err, "index.lock exists")

	person.Write(".git/cairn-busy", "")
	person.Write(".git/index.lock", "written after the mark")
	commit(t, repo, "Add", "a.md")
}

func TestOpenNeverUsesAnEnclosingRepository(t *testing.T) {
	t.Parallel()
	_, person := newRepo(t)
	person.Write("inner/a.md", "a")
	if _, err := Open(t.Context(), filepath.Join(person.Dir, "inner")); !errors.Is(err, ErrNotRepository) {
		t.Fatalf("error = %v", err)
	}
}

func TestHistoryAndUpkeep(t *testing.T) {
	t.Parallel()
	repo, person := newRepo(t)
	person.Write("k/a.md", "one\n")
	first := commit(t, repo, "Add\n\nWhy", "k/a.md")
	person.Write("k/a.md", "two\n")
	person.Write("k/b.md", "b\n")
	person.CommitAll("Edit")
	person.Write("k/new.md", "new\n")
	if err := repo.Maintain(t.Context()); err != nil {
		t.Fatal(err)
	}
	if !strings.HasPrefix(person.Git("count-objects"), "0 objects") {
		t.Errorf("loose objects are left: %s", person.Git("count-objects"))
	}
	graph := person.Read(".git/objects/info/commit-graphs/graph-" + strings.TrimSpace(person.Read(".git/objects/info/commit-graphs/commit-graph-chain")) + ".graph")
	if !strings.Contains(graph, "BIDX") {
		t.Error("the commit-graph has no changed-path filters")
	}

	history, err := repo.FileHistory(t.Context(), []string{"k/a.md"}, 10)
	if err != nil || len(history) != 2 || history[0].Author != "reviewer" || !strings.HasSuffix(history[0].Diff, "-one\n+two\n") || history[1].Message != "Add\n\nWhy" {
		t.Fatalf("history = %+v, %v", history, err)
	}
	changes, err := repo.Changes(t.Context(), first, "k")
	if err != nil || len(changes) != 1 || changes[0].Files["k/a.md"] != 'M' || changes[0].Files["k/b.md"] != 'A' {
		t.Fatalf("changes = %+v, %v", changes, err)
	}
	if changes, err = repo.Changes(t.Context(), strings.Repeat("1", 40), "k"); err != nil || len(changes) != 2 {
		t.Fatalf("changes since an unknown commit = %+v, %v", changes, err)
	}
	if paths, err := repo.Uncommitted(t.Context(), "k"); err != nil || !slices.Equal(paths, []string{"k/new.md"}) {
		t.Fatalf("uncommitted = %q, %v", paths, err)
	}
}
