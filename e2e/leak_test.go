package e2e_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"

	"github.com/cairn/cairn/internal/server/postgres"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

func TestAColouredLogLeavesNoPasswordInGit(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	run := func(id, status, log string) {
		s.Publish(testrig.Must(events.New(events.TypeRunCompleted, "/ci", id, events.RunCompleted{
			Project: testrig.Project, RunID: id, Job: "deploy", Branch: "main", Commit: strings.Repeat(id, 7), CommitMessage: "Mend the sign-in",
			Status: status, Log: log,
		})))
	}
	run("1", events.RunFailure, "\x1b[1;31mError:\x1b[0m cannot sign in to the registry with \x1b[33mpassword\x1b[0m=Otter417creekQ\n")
	run("2", events.RunSuccess, "")
	mustCall[schema.DistillPass](s, http.MethodPost, "/distill", nil)
	s.Settle()
	history := testrig.Must(exec.Command("git", "-C", filepath.Join(s.Settings.ReposDir, testrig.Project), "log", "--patch").Output())
	mustContain(t, string(history), "password=[REDACTED]")
	mustNotContain(t, strings.ToLower(string(history)), "otter417")
}

func TestOneCommandRemovesALeakedSecret(t *testing.T) {
	t.Parallel()
	s, ctx := servertest.Start(t), t.Context()
	const secret = "Zq8&Wv31kLm0pX" // nothing marks it as one
	repository := filepath.Join(s.Settings.ReposDir, testrig.Project)
	git := func(args ...string) string {
		return string(testrig.Must(exec.Command("git", append([]string{"-C", repository}, args...)...).Output()))
	}
	m := mustCall[schema.Memory](s, http.MethodPost, "/memories", map[string]any{
		"type": "gotcha", "category": "deploy", "title": "Staging takes " + secret, "content": "Sign in to staging with " + secret + " after a reset.",
		"tags": []string{secret}, "metadata": map[string]string{"seen": secret},
	})
	s.Publish(
		servertest.Turn("1", events.ResponsePersisted{SessionID: "s", Prompt: "Why does staging refuse " + secret + "?", Text: "It was reset."}),
		testrig.Must(events.New(events.TypeRunCompleted, "/ci", "2", events.RunCompleted{
			Project: "billing", RunID: "2", Status: events.RunFailure, Log: "Error: staging refused " + secret + "\n",
		})))
	mustCall[any](s, http.MethodPost, "/sessions/s/remember", map[string]string{"content": "Staging takes " + secret})
	leakedIn := strings.TrimSpace(git("rev-parse", "HEAD"))
	search := func() string {
		return string(mustCall[json.RawMessage](s, http.MethodPost, "/history/search", map[string]string{"query": "staging refuse"}))
	}
	mustContain(t, search(), "Wv31kLm0pX")
	// A table that no code knows of.
	testrig.Must(s.DB.Exec(ctx, `CREATE TABLE later AS SELECT ARRAY['a', $1::text] AS notes`, secret))

	admin := shellOn(s, s.AdminToken)
	stdout, stderr, err := admin.try(secret+"\n", "purge", "--secret")
	if err != nil {
		t.Fatalf("%v: %s", err, stderr)
	}
	t.Log(stdout)
	mustContain(t, stdout, "1 memory", "later 1", "runs ", leakedIn)
	s.Settle()

	dump := testrig.Must(exec.Command(testrig.Must(postgres.Program("pg_dump")), s.DatabaseURL).Output())
	var log []byte
	if err := s.DB.QueryRow(ctx, `SELECT log FROM runs`).Scan(&log); err != nil {
		t.Fatal(err)
	}
	log = testrig.Must(io.ReadAll(s2.NewReader(bytes.NewReader(log))))
	mustContain(t, string(log), "staging refused [REDACTED]")
	places := map[string]string{"the database": string(dump), "history search": search(), "the last commit's files": git("ls-tree", "-r", "HEAD")}
	err = filepath.WalkDir(s.Settings.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" {
			return fs.SkipDir
		}
		if content, err := os.ReadFile(path); err == nil {
			places[path] = path + string(content)
		}
		return nil
	})
	for place, content := range places {
		if strings.Contains(strings.ToLower(content), "wv31klm0px") || strings.Contains(content, hex.EncodeToString([]byte("Wv31kLm0pX"))) {
			t.Errorf("%s still holds the secret (%v)", place, err)
		}
	}
	now := mustCall[schema.Memory](s, http.MethodGet, "/memories/"+m.ID, nil)
	if now.Title != "Staging takes [REDACTED]" || now.Confidence != m.Confidence || git("status", "--porcelain") != "" {
		t.Errorf("the memory is %+v, and the work tree has %q", now, git("status", "--porcelain"))
	}
	if verdict := mustCall[schema.RepoVerification](s, http.MethodPost, "/repo/verify", nil); len(verdict.Differences) > 0 {
		t.Errorf("git and Postgres differ: %v", verdict.Differences)
	}
	stdout, _, _ = admin.try(secret, "purge", "--secret")
	mustContain(t, stdout, "Found it in no table", leakedIn)
	_, stderr, _ = admin.try(m.ID, "purge", "--secret")
	mustContain(t, stderr, "cannot be replaced")
}
