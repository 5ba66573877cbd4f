package distiller_test

import (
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
