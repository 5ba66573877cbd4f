package projectname

import (
	"os"
	"path/filepath"
	"testing"
)

func TestASubmoduleBelongsToTheProjectAroundIt(t *testing.T) {
	t.Parallel()
	root, library := newRepository(t), newRepository(t)
	git(t, root, "-c", "protocol.file.allow=always", "submodule", "add", library, "vendor/charts")
	git(t, root, "clone", library, "scratch")
	inside := filepath.Join(root, "vendor", "charts", "src")
	name := func(dir, project string) {
		if err := os.WriteFile(filepath.Join(dir, FileName), []byte("project: "+project+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	if got := nameOf(t, inside); got != nameOf(t, library) {
		t.Errorf("with no file anywhere, and no session: got %s", got)
	}
	if got := nameOf(t, Anchor(inside, root)); got != nameOf(t, root) {
		t.Errorf("in a session that started at the root: got %s", got)
	}
	name(root, "ledger")
	if got := nameOf(t, inside); got != "ledger" {
		t.Errorf("under the root's file: got %s", got)
	}
	if got := nameOf(t, filepath.Join(root, "scratch")); got == "ledger" {
		t.Error("a clone that is no submodule took the project around it")
	}
	name(filepath.Dir(inside), "charts")
	if got := nameOf(t, Anchor(inside, root)); got != "charts" {
		t.Errorf("with a file of its own: got %s", got)
	}
}
