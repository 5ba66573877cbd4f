package e2e_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/testkit/githubtest"
	"github.com/cairn/cairn/internal/testkit/gittest"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	gatedRule   = "Always pass the idempotency key to `retryCharge` in pay/charge.go."
	gatedCommit = "0123456789abcdef0123456789abcdef01234567"
)

// stateGatedRule has a person state the rule to their agent, in a session.
func stateGatedRule(s *servertest.Server, session string) {
	s.T.Helper()
	turn := events.ResponsePersisted{SessionID: session, Prompt: gatedRule, Text: "Understood.", Branch: "fix-retry", Commit: gatedCommit}
	if err := s.ClientFor(s.Person("ana", "writer"), testrig.Project).Publish(s.T.Context(), servertest.Turn(session, turn)); err != nil {
		s.T.Fatal(err)
	}
	s.Settle()
}

// wantServed asks for a memory in every way that an agent or a subscriber can come by one.
func wantServed(s *servertest.Server, id string, served bool) {
	s.T.Helper()
	for _, ask := range [][3]string{
		{http.MethodPost, "/cues", `{"query": "idempotency key for retryCharge", "files": ["pay/charge.go"]}`},
		{http.MethodPost, "/briefing", `{}`},
		{http.MethodPost, "/context", `{"session_id": "` + id + `", "query": "idempotency key for retryCharge"}`},
		{http.MethodGet, "/entities/retryCharge", ``},
		{http.MethodPost, "/agents/builder/recall", `{}`},
		{http.MethodPost, "/agents/builder/search", `{"query": "idempotency"}`},
		{http.MethodPost, "/agents/builder/apply", `{"memory_id": "` + id + `", "outcome": "successful"}`},
		{http.MethodPost, "/agents/builder/validate", `{"memory_id": "` + id + `", "agent_id": "builder_1", "score": 1}`},
	} {
		_, reply := requestAs(s.T, ask[0], s.URL+"/v1/projects/"+testrig.Project+ask[1], s.AdminToken, ask[2])
		if strings.Contains(reply, "pass the idempotency key") != served {
			s.T.Errorf("served should be %v, and %s gives %.300s", served, ask[1], reply)
		}
	}
	stored := testrig.Must(json.Marshal(testrig.Data[events.MemoryStored](s.Events(events.StreamEvents), events.TypeMemoryStored)))
	if strings.Contains(string(stored), id) != served {
		s.T.Errorf("served should be %v, and memory.stored gave %.300s", served, stored)
	}
}

func onlyProposal(s *servertest.Server) schema.Memory {
	s.T.Helper()
	proposed := testrig.Data[events.MemoryProposed](s.Events(events.StreamEvents), events.TypeMemoryProposed)
	if len(proposed) != 1 || proposed[0].Memory.Status != schema.StatusProposed {
		s.T.Fatalf("memory.proposed gave %+v", proposed)
	}
	return proposed[0].Memory
}

func TestAProposedMemoryIsServedToNobodyUntilItIsVerified(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, func(settings *config.Settings) { settings.ReviewMode = config.ReviewBefore })
	stateGatedRule(s, "first")
	m := onlyProposal(s)
	wantServed(s, m.ID, false)

	sh := shellOn(s, s.AdminToken)
	mustContain(t, sh.run("review", "--json"), m.ID, `"proposed"`)
	sh.run("verify", m.ID)
	s.Settle()
	wantServed(s, m.ID, true)
	mustContain(t, sh.run("repo", "verify"), "agree")
	repository := gittest.At(t, testrig.Must(s.Client.RepoStatus(t.Context())).Dir)
	mustContain(t, repository.Git("log", "-1"), "Cairn-Person: ana", "Cairn-Branch: fix-retry", "Cairn-Code-Commit: "+gatedCommit)
}

func TestAPullRequestIsAnsweredWhileTheServerIsDown(t *testing.T) {
	t.Parallel()
	for answer, approves := range map[string]bool{"merged": true, "closed": false} {
		t.Run(answer, func(t *testing.T) {
			t.Parallel()
			hub := githubtest.StartRepository(t)
			s := servertest.Start(t, func(settings *config.Settings) {
				settings.ReviewMode, settings.Remote = config.ReviewPullRequest, hub.Remote.Dir
				settings.GitHub = config.GitHub{APIURL: hub.URL, Token: githubtest.Token}
			})
			stateGatedRule(s, "first")
			m := onlyProposal(s)
			testrig.Eventually(t, "a pull request is opened", func() bool { return len(hub.Open()) == 1 })
			pull := hub.Open()[0]
			mustContain(t, pull.Body, "pass the idempotency key", "A person stated it (ana, on fix-retry, at 01234567)")
			wantServed(s, m.ID, false)
			shellOn(s, s.AdminToken).run("repo", "sync")
			mustContain(t, shellOn(s, s.AdminToken).run("repo", "status"), pull.Head, "/pull/1")
			if commits := testrig.Must(s.Client.MemoryCommits(t.Context(), m.ID)).Commits; len(commits) != 1 || commits[0].Commit != pull.HeadCommit {
				t.Errorf("the proposal's commits are %+v", commits)
			}

			s.Stop()
			if approves {
				hub.Merge(pull.Number, "squash")
			} else {
				hub.Close(pull.Number)
			}
			s.Restart()
			sh := shellOn(s, s.AdminToken)
			sh.run("repo", "sync")
			stateGatedRule(s, "second")
			sh.run("repo", "sync")
			s.Settle()
			wantServed(s, m.ID, approves)
			if again := onlyProposal(s); len(hub.Open()) > 0 {
				t.Errorf("%s is proposed again", again.ID)
			}
			mustContain(t, sh.run("repo", "verify"), "agree")
		})
	}
}
