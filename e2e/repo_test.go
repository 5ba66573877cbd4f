package e2e_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/gittest"
	"github.com/cairn/cairn/internal/testkit/pgtest"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

func repoMemory(s *servertest.Server, title string) schema.Memory {
	defer s.Settle()
	return testrig.Must(s.Client.CreateMemory(s.T.Context(), schema.NewMemory{Type: schema.TypeConvention, Category: "api", Title: title, Content: title + ", always."}))
}

func TestRepoCommandsFollowATeammate(t *testing.T) {
	t.Parallel()
	remote := gittest.Bare(t)
	s := servertest.Start(t, func(settings *config.Settings) { settings.Remote = remote.Dir })
	sh, m := shellOn(s, s.AdminToken), repoMemory(s, "Money is kept in cents")
	sh.run("repo", "sync")
	teammate := remote.CloneTo(t.TempDir())
	teammate.Replace(m.Path, ", always.", " as int64, never as a float.")
	teammate.Write("knowledge/broken.md", "---\ntitle: [\n---\n")
	teammate.Publish("Name the type")

	mustContain(t, sh.run("repo", "sync"), "knowledge/broken.md: the front matter is not valid YAML")
	s.Settle() // an edited file is embedded in the background
	mustContain(t, sh.run("cues", "which type holds money amounts in cents"), "int64")
	mustContain(t, sh.run("repo", "status"), "Files    1,", remote.Dir, "knowledge/broken.md")
	if head := teammate.Git("rev-parse", "HEAD"); testrig.Must(s.Client.RepoStatus(t.Context())).Head != head {
		t.Error("importing or serving made a commit")
	}
	sh.fail("repo", "verify")
	mustContain(t, testrig.Must(s.Client.MemoryFile(t.Context(), m.ID[:6])).Text, "id: ", "int64")
	if commits := testrig.Must(s.Client.MemoryCommits(t.Context(), m.ID)).Commits; len(commits) != 2 || commits[0].Subject != "Name the type" || strings.Contains(commits[0].Diff, "broken") {
		t.Errorf("commits: %+v", commits)
	}

	if _, err := s.Client.RemoveFile(t.Context(), "knowledge/broken.md"); err != nil {
		t.Fatal(err)
	}
	mustContain(t, sh.run("repo", "verify"), "agree")
	if err := s.HTTP.Do(t.Context(), http.MethodPost, "/repo/resume", nil, nil); err != nil {
		t.Errorf("resume with no body: %v", err)
	}
}

func TestRepoRemovesOnlyFilesInsideTheKnowledgeFolder(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	m := repoMemory(s, "Money is kept in cents")
	tree := gittest.At(t, filepath.Join(s.Settings.ReposDir, testrig.Project))
	tree.Write("docs/guide.md", "# Guide")
	for name, target := range map[string]string{"knowledge/docs": "../docs", "knowledge/guide.md": "../docs/guide.md"} {
		if err := os.Symlink(target, filepath.Join(tree.Dir, name)); err != nil {
			t.Fatal(err)
		}
	}
	reviewer, writer := s.HTTPFor(s.Person("reviewer", auth.Reviewer), testrig.Project), s.HTTPFor(s.Person("writer", auth.Writer), testrig.Project)
	for path, status := range map[string]int{
		"docs/guide.md": 422, "knowledge%2F..%2Fdocs%2Fguide.md": 422, "knowledge/docs/guide.md": 422, "knowledge/guide.md": 422,
		"knowledge/gotchas": 422, "knowledge/none.md": 404,
		"/" + m.Path: 422, "knowledge/../" + m.Path: 422, "../memories/" + m.ID: 422, url.PathEscape(m.Path): 422,
	} {
		if problem, ok := errors.AsType[*schema.Problem](reviewer.Do(t.Context(), http.MethodDelete, "/memory/"+path, nil, nil)); !ok || problem.Status != status {
			t.Errorf("%s gave %v, want %d", path, problem, status)
		}
	}
	if writer.Do(t.Context(), http.MethodDelete, "/memory/"+m.Path, nil, nil) == nil || tree.Read("docs/guide.md") == "" {
		t.Fatal("a file was removed that must not be")
	}

	var removal schema.FileRemoval
	if err := reviewer.Do(t.Context(), http.MethodDelete, "/memory/"+testrig.Project+"/"+m.Path, nil, &removal); err != nil {
		t.Fatal(err)
	}
	mustContain(t, tree.Git("show", "--name-status", removal.Commit), "D\t"+m.Path, "Cairn-Actor: reviewer")
	s.Settle()
	if got := testrig.Must(s.Client.Memory(t.Context(), removal.MemoryID)); got.Status != schema.StatusDeleted || tree.Read(m.Path) != "" {
		t.Errorf("the memory is %s", got.Status)
	}
}

func TestRepoBackupUnderLoadHoldsEveryAcceptedEvent(t *testing.T) {
	t.Parallel()
	old := servertest.Start(t)
	sh, kept, reader := shellOn(old, old.AdminToken), repoMemory(old, "Money is kept in cents"), old.Person("reader", auth.Reader)
	sh.run("version") // builds the program before the load begins
	var accepted atomic.Int64
	var done atomic.Bool
	var load errgroup.Group
	load.Go(func() error {
		for n := 0; !done.Load() && n < 300; n++ {
			turn := events.ResponsePersisted{SessionID: fmt.Sprint(n), Prompt: fmt.Sprintf("From now on, always run `make check-%d` before you change pkg/part%[1]d/api.go.", n)}
			if err := old.Client.Publish(t.Context(), servertest.Turn(fmt.Sprint(n), turn)); err != nil {
				return err
			}
			accepted.Add(1)
		}
		return nil
	})
	testrig.Eventually(t, "events are flowing", func() bool { return accepted.Load() >= 30 })
	promised := int(accepted.Load())
	t.Log(sh.run("backup", "all.zip"))
	if done.Store(true); load.Wait() != nil {
		t.Fatal(load.Wait())
	}
	mustContain(t, sh.fail("backup", "all.zip"), "already exists")
	old.Settle()
	const learnt = `SELECT count(*) FROM evidence WHERE event_id::int < $1`
	wantLearnt := old.Count(learnt, promised)
	old.Stop()

	data, databaseURL := t.TempDir(), pgtest.Database(t)
	sh.env = append(sh.env, "CAIRN_DATABASE_URL="+databaseURL)
	sh.run("backup", "restore", "all.zip", "--data", data)
	mustContain(t, sh.fail("backup", "restore", "all.zip", "--data", data), "replaces nothing")
	s := servertest.Start(t, func(settings *config.Settings) {
		settings.DataDir, settings.ReposDir, settings.DatabaseURL = data, filepath.Join(data, "repos"), databaseURL
	})
	s.Settle()
	if turns, lessons := s.Count(`SELECT count(*) FROM history WHERE event_id::int < $1`, promised), s.Count(learnt, promised); turns != promised || lessons != wantLearnt || lessons == 0 {
		t.Errorf("of %d accepted events, %d are turns; %d lessons came of them, and %d on the old server", promised, turns, lessons, wantLearnt)
	}
	if _, err := s.ClientFor(reader, testrig.Project).Memory(t.Context(), kept.ID); err != nil {
		t.Errorf("with an old token: %v", err)
	}
	mustContain(t, shellOn(s, s.AdminToken).run("repo", "verify"), "agree")
	if verified := s.Count(`SELECT count(*) FROM memories WHERE human_verified`); verified != 1 {
		t.Errorf("%d memories are verified: restored files were taken for people's edits", verified)
	}
}
