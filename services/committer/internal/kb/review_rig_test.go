package kb

import (
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/githubtest"
	"github.com/cairn/cairn/internal/testkit/gittest"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// reviewRig is a project that reviews by pull request. Its keeper is stopped, and each sync is made by a new one, so
// that every step of a test also crosses a restart.
type reviewRig struct {
	*rig
	hub      *githubtest.Repository
	reviewer gittest.Clone
}

func withoutGitHub(s *config.Settings) { s.GitHub.Token = "" }

func newReviewRig(t *testing.T, tweaks ...func(*config.Settings)) reviewRig {
	t.Helper()
	t.Parallel()
	hub := githubtest.StartRepository(t)
	r := newRig(t, append([]func(*config.Settings){func(s *config.Settings) {
		s.ReviewMode, s.Remote = config.ReviewPullRequest, hub.Remote.Dir
		s.GitHub = config.GitHub{APIURL: hub.URL, Token: githubtest.Token}
	}}, tweaks...)...)
	r.stop()
	return reviewRig{r, hub, hub.Remote.CloneTo(t.TempDir())}
}

func (r reviewRig) trySync() schema.RepoStatus {
	r.T.Helper()
	result, err := r.folderWithoutLoops().sync(r.T.Context(), scanOptions{})
	r.check(err)
	return result.Status
}

// sync fails unless all went well, and git and Postgres then agree.
func (r reviewRig) sync() schema.ProposalStatus {
	r.T.Helper()
	status := r.trySync()
	trouble := status.Error + status.Question + status.Remote.FetchError + status.Remote.PushError + status.Proposals.Error
	if trouble != "" || len(status.Problems) > 0 || status.Unwritten > 0 {
		r.T.Fatalf("%s; status %+v", trouble, status)
	}
	v, err := r.folderWithoutLoops().verify(r.T.Context(), struct{}{})
	if err != nil || !v.OK {
		r.T.Fatalf("verify: %+v, %v", v, err)
	}
	return *status.Proposals
}

// pull syncs, and returns the one open pull request.
func (r reviewRig) pull() githubtest.Pull {
	r.T.Helper()
	r.sync()
	open := r.hub.Open()
	want(r.T, "open pull requests", len(open), 1)
	return open[0]
}

func (r reviewRig) wantNothingOpen() {
	r.T.Helper()
	want(r.T, "the branch", r.sync().Branch, "")
	want(r.T, "open pull requests", len(r.hub.Open()), 0)
}

// checkOut puts the reviewer's clone on a branch as the remote has it.
func (r reviewRig) checkOut(branch string) gittest.Clone {
	r.T.Helper()
	r.reviewer.Git("fetch", "--prune")
	r.reviewer.Git("checkout", "-B", branch, "origin/"+branch)
	return r.reviewer
}

func (r reviewRig) filesOn(branch string) string {
	return strings.Join(strings.Fields(r.hub.Remote.Git("ls-tree", "-r", "--name-only", branch)), " ")
}

func (r reviewRig) wantStatus(m *memories.Record, status schema.Status) *memories.Record {
	r.T.Helper()
	m = r.get(m.ID)
	want(r.T, "the status of "+m.Title, m.Status, status)
	return m
}

// approved proposes a memory and merges it.
func (r reviewRig) approved(title string) *memories.Record {
	r.T.Helper()
	m := r.add(title)
	r.hub.Merge(r.pull().Number, "squash")
	r.sync()
	return r.wantStatus(m, schema.StatusActive)
}

// decide changes a memory as a reviewer in the dashboard would.
func (r reviewRig) decide(m *memories.Record, action memories.Action, change func(*memories.Record)) {
	r.T.Helper()
	r.check(r.ledger.Update(r.T.Context(), r.project, func(c *ledger.Change) error {
		c.ByPerson()
		record, err := c.Get(r.T.Context(), m.ID)
		if err != nil {
			return err
		}
		change(record)
		return c.Save(r.T.Context(), record, ledger.Cause{Actor: "reviewer", Action: action})
	}))
}
