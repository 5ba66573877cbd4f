package checkout

import (
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/testkit/gittest"
	"github.com/cairn/cairn/pkg/schema"
)

func TestACheckoutBehindItsUpstreamIsRefused(t *testing.T) {
	t.Parallel()
	remote := gittest.Bare(t)
	teammate := remote.CloneTo(t.TempDir())
	publish := func(text string) {
		teammate.Write("cart.go", text)
		teammate.Publish("Change the cart")
	}
	publish("one")
	mine := remote.CloneTo(t.TempDir())
	expect := func(when, want string) {
		t.Helper()
		got, err := RequireUpToDate(t.Context(), mine.Dir)
		if err != nil {
			got = "refused: " + err.Error()
		}
		if !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", when, got, want)
		}
	}
	expect("just cloned", "")
	publish("two")
	publish("three")
	expect("not fetched", "refused: this checkout is behind origin/main, which has commits that have not been fetched")
	mine.Git("fetch")
	expect("fetched", "refused: this checkout is 2 commits behind origin/main")
	mine.Git("switch", "--detach")
	expect("detached", "refused: this checkout is 2 commits behind origin/main")
	mine.Git("switch", "main")
	mine.Git("pull", "--ff-only")
	mine.Git("commit", "--allow-empty", "--message=Mine")
	expect("ahead", "")
	remote.Remove("HEAD")
	expect("with the remote out of reach", "Could not ask origin")
	mine.Git("remote", "remove", "origin")
	expect("with no remote", "")
}

func TestANameInChangedCodeConfirmsNothing(t *testing.T) {
	repo := gittest.At(t, t.TempDir())
	repo.Git("init", "--initial-branch=main")
	commitOn := func(day string, files map[string]string) {
		t.Setenv("GIT_COMMITTER_DATE", day+"T12:00:00Z")
		for name, text := range files {
			repo.Write(name, text)
		}
		repo.CommitAll("Change")
	}
	commitOn("2025-03-01", map[string]string{"api/limits.go": "const maxAvatarKB = 200\n", "mail/send.go": "func sendDigest() {}\n"})
	commitOn("2025-03-20", map[string]string{"api/limits.go": "const maxAvatarKB = 800\n"})
	between, after := time.Date(2025, 3, 10, 0, 0, 0, 0, time.UTC), time.Date(2025, 4, 1, 0, 0, 0, 0, time.UTC)
	for _, test := range []struct {
		memory  schema.Memory
		changed bool
	}{
		{schema.Memory{Content: "`maxAvatarKB` is 200.", CreatedAt: between}, true},
		{schema.Memory{Content: "limits.go allows 200 KB.", CreatedAt: between}, true},
		{schema.Memory{Content: "It allows 200 KB.", Triggers: schema.Triggers{Paths: []string{"api/**"}}, CreatedAt: between}, true},
		{schema.Memory{Content: "`maxAvatarKB` is 800.", CreatedAt: after}, false},
		{schema.Memory{Content: "`sendDigest` in mail/send.go blocks.", CreatedAt: between}, false},
	} {
		report, err := Check(t.Context(), repo.Dir, []schema.Memory{test.memory})
		if err != nil || len(report.Findings) != 1 || report.Findings[0].Gone != "" || report.Findings[0].Changed != test.changed {
			t.Errorf("%q: got %+v, %v; want changed %v", test.memory.Content, report.Findings, err, test.changed)
		}
	}
}
