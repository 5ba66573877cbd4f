package distiller_test

import (
	"bytes"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/protocol/github"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/githubtest"
	"github.com/cairn/cairn/internal/testkit/testrig"
)

func (r *rig) announce(webhook []byte) {
	run, _, err := github.ParseWebhook("workflow_run", webhook)
	if err != nil {
		r.T.Fatal(err)
	}
	testrig.Must(ops.FetchGitHubRun.Call(r.T.Context(), r.Bus.Conn, auth.Caller{Project: testrig.Project}, run))
}

func (r *rig) awaitFetches() {
	testrig.Eventually(r.T, "every run is fetched", func() bool { return r.Count(`SELECT count(*) FROM github_runs`) == 0 })
}

func TestRunsAreFetchedFromGitHubThroughARateLimit(t *testing.T) {
	const secret = "internal-0042"
	api := githubtest.Start(t, map[string][]githubtest.Job{
		"1": {
			{ID: 11, Name: "lint", Conclusion: "success"}, {ID: 12, Name: "expired", Conclusion: "failure"},
			{ID: 13, Name: "test", Conclusion: "failure", Log: strings.ReplaceAll(output("pytest-red"), "'currency'", "'"+secret+"'\x00")},
		},
		"2": {{ID: 21, Name: "test", Conclusion: "success"}},
	})
	api.RateLimited.Store(1)
	r := newRig(t, func(s *config.Settings) {
		s.GitHub, s.ExtraSensitivePatterns = config.GitHub{APIURL: api.URL, Token: githubtest.Token}, []string{`internal-\d+`}
	})
	failed := githubtest.Webhook(1, "failure", "aaaaaaa", "Add orders")
	r.announce(githubtest.Webhook(2, "success", "bbbbbbb", "Default the currency for "+secret))
	r.announce(failed)
	r.awaitFetches()
	r.announce(failed)
	r.awaitFetches()

	r.wantCounts(r.distill(), "read 4, created 3, reinforced 1, updated 0") // a job of each run passed with the new router
	learnt := r.memories()
	wantPhrases(t, learnt[0], "mistake: test_default_currency", "commit bbbbbbb", "billing.py")
	wantPhrases(t, learnt[1], "convention: Routers go in api/routers/")
	wantPhrases(t, learnt[2], "success: Default to euros")
	if r.Count(`SELECT count(*) FROM runs WHERE strpos(report::text || failures::text, $1) > 0`, secret) > 0 {
		t.Error("a secret was stored")
	}
}

func TestAFetchThatFailsIsReportedAndTriedAgain(t *testing.T) {
	api := githubtest.Start(t, nil)
	r := newRig(t, func(s *config.Settings) { s.GitHub = config.GitHub{APIURL: api.URL, Token: "wrong"} })
	r.announce(githubtest.Webhook(1, "failure", "aaaaaaa", "Add orders"))
	testrig.Eventually(t, "the error is listed", func() bool { return strings.Contains(strings.Join(r.overview().FetchErrors, ""), "github.token") })
	r.Clock.Advance(time.Hour)
	testrig.Eventually(t, "it is tried again", func() bool { return r.Count(`SELECT failures FROM github_runs`) > 1 })
}

func TestAWorkflowIsKnownByItsFileWhateverItsRunsAreCalled(t *testing.T) {
	job := func(id int, conclusion, log string) []githubtest.Job {
		return []githubtest.Job{{ID: id, Name: "test", Conclusion: conclusion, Log: log}}
	}
	api := githubtest.Start(t, map[string][]githubtest.Job{
		"1": job(11, "failure", output("pytest-red")), "2": job(21, "success", ""),
		"3": job(31, "failure", output("gotest-red")), "4": job(41, "success", ""), "5": job(51, "success", ""),
	})
	r := newRig(t, func(s *config.Settings) { s.GitHub = config.GitHub{APIURL: api.URL, Token: githubtest.Token} })
	announce := func(id int, conclusion, title, path string) {
		body := githubtest.Webhook(id, conclusion, strings.Repeat(fmt.Sprint(id), 7), "Change")
		r.announce(bytes.Replace(body, []byte(`"name":"CI"`), fmt.Appendf(nil, `"name":%q,"path":%q`, title, path), 1))
		r.awaitFetches()
	}
	announce(1, "failure", "CI", "") // as an earlier version kept it
	announce(2, "success", "CI", ".github/workflows/ci.yml")
	announce(3, "failure", "Check #3 by ada", ".github/workflows/ci.yml")
	announce(4, "success", "Check #3 by ada", ".github/workflows/docs.yml")
	announce(5, "success", "Check #5 by bob", ".github/workflows/ci.yml@main")
	r.distill()
	fixes := map[string]string{}
	for _, failure := range r.overview().Failures {
		for _, change := range failure.Fix {
			fixes[failure.Test] += change.Commit
		}
	}
	if want := map[string]string{"test_default_currency": "2222222", "TestCents/rounds": "5555555"}; !maps.Equal(fixes, want) {
		t.Errorf("got %v", fixes)
	}
}
