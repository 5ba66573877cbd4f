package kb

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/gittest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

func TestAMemoryIsCommittedAndThenAnnounced(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	m := r.add("Money is kept in cents")
	private := lessonTitled("Mine alone")
	private.Scope = schema.ScopePersonal
	r.insert(private)
	r.written()

	want(t, "files", r.tree.Git("ls-files"), "knowledge/README.md\nknowledge/gotchas/api/money-is-kept-in-cents.md")
	want(t, "message", r.tree.Git("log", "--format=%B"),
		"Add gotcha: Money is kept in cents\n\nCairn-Project: shop\nCairn-Memory: "+m.ID+"\nCairn-Event: /agent turn-1")
	first := r.tree.Git("rev-parse", "HEAD")

	r.edit(m.ID, func(m *memories.Record) { m.Likes++ }) // nothing that the file shows
	r.written()
	r.edit(m.ID, func(m *memories.Record) { m.Confidence, m.Sightings = 0.67, 2 })
	r.written()
	want(t, "diff", r.tree.Git("show", "--format=%s", "--numstat"), "Reinforce gotcha: Money is kept in cents\n\n1\t1\t"+m.Path)
	r.edit(m.ID, func(m *memories.Record) { m.Status = schema.StatusDeleted })
	r.written()
	want(t, "files", r.tree.Git("ls-files"), "knowledge/README.md")

	stored, retired := r.announced()
	if len(stored) != 3 || stored[0].Action != "created" || stored[0].Commit != first || stored[1].Commit != first || stored[2].Memory.Confidence != 0.67 ||
		len(retired) != 1 || retired[0].Reason != "deleted" || retired[0].Commit != r.tree.Git("rev-parse", "HEAD") {
		t.Fatalf("announced %+v and %+v", stored, retired)
	}
	history := testrig.Must(r.keeper.fileHistory(t.Context(), testrig.Caller("reader", auth.Reader), m.ID)).Commits
	want(t, "commits", len(history), 3)
	wantIn(t, history[1].Diff, "-confidence: 0.6\n+confidence: 0.67\n")
	r.settle()
}

func TestABurstTakesFewCommitsAndSpreadsOverSubfolders(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	records := r.addMany(schema.MaxFolderFiles + 5)
	r.written()
	want(t, "commits", r.tree.Git("rev-list", "--count", "HEAD"), "2")
	want(t, "depth of the last that fits", strings.Count(records[schema.MaxFolderFiles-1].Path, "/"), 3)
	want(t, "depth of the next", strings.Count(records[schema.MaxFolderFiles].Path, "/"), 4)
	r.settle()
}

func TestACrashAfterTheCommitReusesIt(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	testrig.Must(r.DB.Exec(t.Context(), `ALTER TABLE outbox ADD CONSTRAINT crash CHECK (false)`))
	r.add("Money is kept in cents")
	r.delayedBy("record a commit")
	r.stop()
	testrig.Must(r.DB.Exec(t.Context(), `ALTER TABLE outbox DROP CONSTRAINT crash`))
	r.start()
	r.settle()

	stored, _ := r.announced()
	want(t, "announcements", len(stored), 1)
	want(t, "commits", r.tree.Git("rev-list", "HEAD"), stored[0].Commit)
	want(t, "verified", stored[0].Memory.HumanVerified, false)
}

func TestObstaclesDelayWritingAndLoseNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	m := r.add("First")
	r.written()
	for _, obstacle := range []struct {
		cause        string
		raise, clear func()
	}{
		{"index.lock exists", func() { r.tree.Write(".git/index.lock", "") }, func() { r.tree.Remove(".git/index.lock") }},
		{"lint failed", func() { r.tree.Hook("pre-commit", "echo lint failed; exit 1") }, func() {
			r.stop()
			r.tree.Git("reset", "--hard") // tidying up must not look like deleting the new memory
			r.tree.Remove(".git/hooks/pre-commit")
			r.start()
		}},
		{"a rebase is in progress", func() { _, _ = r.tree.Try("rebase", "--exec", "false", "HEAD~") }, func() { r.tree.Git("rebase", "--abort") }},
		{"not on a branch", func() { r.tree.Git("switch", "--detach") }, func() { r.tree.Git("switch", "main") }},
		// Every write to this device fails as on a full disk.
		{"no space left", func() {
			r.tree.Remove(".git/CAIRN_MESSAGE")
			r.check(os.Symlink("/dev/full", filepath.Join(r.tree.Dir, ".git/CAIRN_MESSAGE")))
		}, func() { r.tree.Remove(".git/CAIRN_MESSAGE") }},
	} {
		if _, err := os.Stat("/dev/full"); err != nil && obstacle.cause == "no space left" {
			continue // macOS has no such device
		}
		before, _ := r.announced()
		obstacle.raise()
		added := r.add("Despite " + obstacle.cause)
		r.delayedBy(obstacle.cause)
		for _, content := range []string{"Once " + obstacle.cause, "Twice " + obstacle.cause} {
			r.edit(m.ID, func(m *memories.Record) { m.Content = content })
			r.sync()
		}
		during, _ := r.announced()
		want(t, "announcements while delayed", len(during), len(before))

		obstacle.clear()
		r.written()
		wantIn(t, r.tree.Git("show", "HEAD:"+added.Path), added.Title)
		wantIn(t, r.tree.Git("show", "HEAD:"+m.Path), "Twice "+obstacle.cause)
		want(t, "taken for a person's edit", r.get(m.ID).HumanVerified, false)
		r.settle()
	}
}

func TestProjectsShareANamedCloneOnceItAppears(t *testing.T) {
	t.Parallel()
	shop := newRig(t, func(s *config.Settings) {
		s.RepoName, s.KBBaseDir = "team", "docs/agents"
		inner := s.Project
		inner.KBBaseDir = "docs/agents/billing"
		s.Projects["billing"] = inner
	})
	billing, third := shop.in("billing"), shop.in("third")
	shop.add("For the shop")
	billing.add("For billing")
	shop.delayedBy("is missing")

	remote := gittest.Bare(t)
	person := remote.CloneTo(filepath.Join(t.TempDir(), "team"))
	person.Write("main.go", "package main")
	person.Publish("Start")
	person.Write("staged.md", "# Staged")
	person.Git("add", "staged.md")
	person.Write("docs/untracked.md", "# Untracked")
	person.Write("main.go", "package edited")
	shop.check(os.MkdirAll(shop.Settings.ReposDir, 0o755))
	shop.check(os.Rename(person.Dir, shop.tree.Dir))
	shop.settle()
	billing.settle()

	want(t, "status", shop.tree.Git("status", "--short"), " M main.go\nA  staged.md\n?? docs/untracked.md")
	want(t, "pushed", remote.Git("ls-tree", "-r", "--name-only", "HEAD"), "docs/agents/README.md\ndocs/agents/billing/README.md\n"+
		"docs/agents/billing/gotchas/api/for-billing.md\ndocs/agents/gotchas/api/for-the-shop.md\nmain.go")
	want(t, "the shop's memories", shop.active(), 1)
	third.add("For a project with no folder of its own")
	third.delayedBy("Give each project its own kb_base_dir")
}

func TestCommitsOffWritesFilesWithNoGit(t *testing.T) {
	t.Parallel()
	r := newRig(t, func(s *config.Settings) { s.CommitEnabled, s.Remote = false, "unused" })
	m := r.add("Money is kept in cents")
	r.written()
	r.tree.Replace(m.Path, "The lesson.", "Edited.")
	r.settle()
	stored, _ := r.announced()
	if _, err := os.Stat(filepath.Join(r.tree.Dir, ".git")); err == nil || len(stored) != 2 || stored[0].Commit != "" || stored[1].Memory.Content != "Edited." {
		t.Fatalf("announced %+v, .git: %v", stored, err)
	}

	r.stop()
	r.Settings.CommitEnabled, r.Settings.Remote = true, ""
	r.start()
	r.settle()
	want(t, "files once commits are on", r.tree.Git("ls-files"), "knowledge/README.md\n"+m.Path)
}

func TestALostRepositoryIsWrittenAgain(t *testing.T) {
	t.Parallel()
	r, first, teammate := newTeam(t)
	second := r.add("Second")
	r.settle()
	r.stop()
	r.Settings.PushEnabled = false
	r.start()
	unpushed := r.add("Never pushed")
	r.edit(first.ID, func(m *memories.Record) { m.Content = "Edited, and never pushed." })
	r.written()
	r.stop()
	teammate.Git("pull")
	teammate.Replace(second.Path, "The lesson.", "A teammate's edit.")
	teammate.Publish("Edit")
	r.tree.Remove(".")

	r.start()
	r.settle()
	want(t, "memories", r.active(), 3)
	wantIn(t, r.tree.Read(unpushed.Path), "Never pushed")
	wantIn(t, r.tree.Read(first.Path), "Edited, and never pushed.")
	want(t, "content", r.get(second.ID).Content, "A teammate's edit.")
}

func TestTextCannotForgeATrailer(t *testing.T) {
	m := &schema.Memory{Type: schema.TypeCue, Title: "Cairn-Project: x " + strings.Repeat("long ", 30)}
	message := commitMessage("shop", []note{{verb: verbAdd, memory: m, origin: originOf(&memories.Record{Author: "a\nSigned-off-by: b"}, verbAdd)}}, []announcement{{actor: "a\nSigned-off-by: b"}})
	if subject, _, _ := strings.Cut(message, "\n"); len([]rune(subject)) > maxSubjectLength || strings.Contains(message, "\nSigned") || !isOwnCommit(message) {
		t.Errorf("message:\n%s", message)
	}
	want(t, "a hand edit passes for Cairn's", isOwnCommit(handEditMessage([]note{{verb: "Edit", memory: m}})), false)
}

func TestASlowCommitHookDelaysOnlyItsOwnProject(t *testing.T) {
	t.Parallel()
	slow := newRig(t)
	slow.add("First")
	slow.written()
	entered, release := filepath.Join(t.TempDir(), "entered"), filepath.Join(t.TempDir(), "release")
	slow.check(syscall.Mkfifo(release, 0o600))
	slow.tree.Hook("pre-commit", fmt.Sprintf(`rm "$0"; : > %q; cat %q`, entered, release))
	held := slow.add("Held by the hook")
	testrig.Eventually(t, "the hook runs", func() bool { _, err := os.Stat(entered); return err == nil })

	other := slow.in("other")
	other.add("Elsewhere")
	other.settle()
	slow.edit(held.ID, func(m *memories.Record) { m.Tags = []string{"meanwhile"} })
	want(t, "unwritten while the hook runs", slow.status().Unwritten, 1)
	slow.check(os.WriteFile(release, nil, 0o600))
	slow.settle()
}
