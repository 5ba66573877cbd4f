package projectname

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func git(t *testing.T, dir string, args ...string) {
	t.Helper()
	command := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func newRepository(t *testing.T) string {
	t.Helper()
	parent := t.TempDir()
	git(t, parent, "init", "-b", "trunk", "app")
	root := filepath.Join(parent, "app")
	git(t, root, "commit", "--allow-empty", "-m", "Start")
	return root
}

func nameOf(t *testing.T, dir string) string {
	t.Helper()
	name, err := OfFolder(dir)
	if err != nil {
		t.Fatal(err)
	}
	return name
}

func TestWorktreesAndClonesShareAProject(t *testing.T) {
	t.Parallel()
	for _, remote := range []string{"", "git@example.com:Acme/app.git"} {
		root, elsewhere := newRepository(t), t.TempDir()
		if remote != "" {
			git(t, root, "remote", "add", "origin", remote)
		}
		git(t, root, "worktree", "add", filepath.Join(elsewhere, "one"))
		git(t, root, "worktree", "add", filepath.Join(elsewhere, "two"))
		git(t, elsewhere, "clone", root, "copy")
		for _, dir := range []string{"one", "two/deleted/folder", "copy"} {
			if got, want := nameOf(t, filepath.Join(elsewhere, dir)), nameOf(t, root); got != want {
				t.Errorf("remote %q: %s is %q, want %q", remote, dir, got, want)
			}
		}
		if repo, _ := Find(filepath.Join(elsewhere, "two")); repo.Branch() != "two" {
			t.Errorf("the worktree's branch is %q", repo.Branch())
		}
	}
}

func TestRepositoriesWithOneFolderNameDiffer(t *testing.T) {
	t.Parallel()
	first, second := newRepository(t), newRepository(t)
	if nameOf(t, first) == nameOf(t, second) {
		t.Error("without remotes, they share a project")
	}
	git(t, first, "remote", "add", "origin", "https://example.com/acme/app")
	git(t, second, "remote", "add", "origin", "https://example.com/other/app")
	if a, b := nameOf(t, first), nameOf(t, second); a != "acme-app" || b != "other-app" {
		t.Errorf("got %q and %q", a, b)
	}
}

func TestEverySpellingOfARemoteAgrees(t *testing.T) {
	t.Parallel()
	for _, url := range []string{
		"git@example.com:Acme/web.app.git", "https://user:pw@example.com/acme/web.app/", "ssh://git@example.com:2222/acme/web.app.git",
		"work:acme/web.app", "https://example.com/scm/acme/web.app.git", "https://example.com/acme/_git/web.app",
	} {
		if got := FromRemote(url); got != "acme-web-app" {
			t.Errorf("%s gives %q", url, got)
		}
	}
	if FromRemote("h:组/甲") == FromRemote("h:组/乙") {
		t.Error("names without ASCII letters collide")
	}
	if got := FromRemote("h:" + strings.Repeat("long/", 40)); len(got) > maxLength {
		t.Errorf("%q is too long", got)
	}
}

func TestVariableBeatsFileBeatsRemote(t *testing.T) {
	root := newRepository(t)
	git(t, root, "remote", "add", "origin", "https://example.com/acme/app")
	file := filepath.Join(root, FileName)
	if err := os.WriteFile(file, []byte("\xef\xbb\xbf# ours\r\nproject: \"billing\" # kept\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for variable, want := range map[string]string{"": "billing", "chosen": "chosen"} {
		t.Setenv("CAIRN_PROJECT", variable)
		if got, err := Resolve(filepath.Join(root, "src")); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	t.Setenv("CAIRN_PROJECT", "My App")
	if _, err := Resolve(root); err == nil || !strings.Contains(err.Error(), `"my-app"`) {
		t.Errorf("a bad name gives %v", err)
	}
	if _, err := OfFolder(t.TempDir()); !errors.Is(err, ErrNoProject) {
		t.Errorf("outside a repository: %v", err)
	}
}
