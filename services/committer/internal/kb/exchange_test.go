package kb

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/gittest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

func TestChangesFlowBackFromTheRemote(t *testing.T) {
	t.Parallel()
	r, m, teammate := newTeam(t)
	teammate.Replace(m.Path, "The lesson.", "Corrected.")
	teammate.Replace(m.Path, "type: gotcha", "type: gotcha\nticket: PAY-12")
	want(t, "changed", r.syncAfter(func() { teammate.Publish("Correct") }).Changed, 1)
	if m = r.get(m.ID); m.Content != "Corrected." || !m.HumanVerified || m.Confidence != schema.ConfidenceVerified {
		t.Fatalf("imported %+v", m.Memory)
	}
	want(t, "audit rows naming the author", r.Count(`SELECT count(*) FROM audit WHERE actor = 'reviewer via git'`), 1)

	teammate.Git("mv", m.Path, "knowledge/cents.md")
	want(t, "renamed", r.syncAfter(func() { teammate.Publish("Move") }).Renamed, 1)
	want(t, "id", r.at("knowledge/cents.md").ID, m.ID)

	teammate.Remove("knowledge/cents.md")
	teammate.Publish("Delete")
	r.settle()
	want(t, "status", r.get(m.ID).Status, schema.StatusDeleted)
	teammate.Git("revert", "--no-edit", "HEAD")
	teammate.Git("push")
	r.settle()
	want(t, "status after a revert", r.get(m.ID).Status, schema.StatusActive)
	want(t, "HEAD, since following makes no commit", r.tree.Git("rev-parse", "HEAD"), teammate.Git("rev-parse", "HEAD"))

	r.edit(m.ID, func(m *memories.Record) { m.Tags = []string{"money"} })
	r.settle()
	teammate.Git("pull")
	wantIn(t, teammate.Read("knowledge/cents.md"), "ticket: PAY-12\ncategory: api\ntags: [money]\nconfidence: 0.95\nhuman_verified: true\n")
	stored, retired := r.announced()
	want(t, "stored", len(stored), 5)
	want(t, "retired", len(retired), 1)
}

func TestARejectedPushRebasesAndThePersonWins(t *testing.T) {
	t.Parallel()
	r, m, teammate := newTeam(t)
	teammate.Replace(m.Path, "The lesson.", "A person's text.")
	teammate.Write("knowledge/gotchas/api/same-name.md", "# Written by hand\n")
	teammate.Publish("Edit")
	r.stop()
	r.edit(m.ID, func(m *memories.Record) { m.Content, m.Confidence = "Cairn's text.", 0.67 })
	namesake := r.add("Same name")
	r.start()

	testrig.Eventually(t, "Cairn's commit is pushed unasked", func() bool {
		teammate.Git("pull")
		return r.get(namesake.ID).Path != namesake.Path && teammate.Read(r.get(namesake.ID).Path) != ""
	})
	r.settle()
	if m = r.get(m.ID); m.Content != "A person's text." || m.Confidence != schema.ConfidenceVerified {
		t.Fatalf("merged into %+v", m.Memory)
	}
	wantIn(t, teammate.Read(m.Path), "A person's text.")
	want(t, "title", r.at(namesake.Path).Title, "Written by hand")
	want(t, "memories", r.active(), 3)
}

func TestAnEditDoesNotPassToASimilarMemory(t *testing.T) {
	t.Parallel()
	r, m, teammate := newTeam(t)
	teammate.Replace(m.Path, "The lesson.", "A person's text.")
	teammate.Publish("Edit")
	r.stop()
	r.edit(m.ID, func(m *memories.Record) { m.Status = schema.StatusDeleted })
	similar := r.add("Money is kept in pence")
	r.start()
	r.written()
	r.settle()
	want(t, "the edited memory", r.at(m.Path).Content, "A person's text.")
	want(t, "the similar one", r.get(similar.ID).Content, "The lesson.")
}

func TestTwoPeoplesEditsOfOneLineWaitForAPerson(t *testing.T) {
	t.Parallel()
	r, m, teammate := newTeam(t)
	teammate.Replace(m.Path, "The lesson.", "Remote edit.")
	teammate.Publish("Edit")
	r.tree.Replace(m.Path, "The lesson.", "Local edit.")
	wantIn(t, r.sync().Status.Remote.FetchError, "people changed "+m.Path)
	r.add("Writing goes on")
	r.written()
	wantIn(t, r.tree.Read(m.Path), "Local edit.")

	r.stop()
	r.tree.Git("pull", "--rebase", "--strategy-option=ours")
	r.start()
	r.settle()
	want(t, "content", r.get(m.ID).Content, "Remote edit.")
}

func TestPushingIsSuspendedAndResumed(t *testing.T) {
	t.Parallel()
	r, _, teammate := newTeam(t, func(s *config.Settings) { s.PushMaxConsecutiveFailures = 2 })
	r.tree.Hook("pre-push", "echo protected branch >&2; exit 1")
	m := r.add("Second")
	r.sync()
	r.sync()
	r.tree.Remove(".git/hooks/pre-push")
	if remote := r.sync().Status.Remote; !remote.PushSuspended || remote.PushFailures != 2 || remote.Unpushed != 1 {
		t.Fatalf("remote: %+v", remote)
	}
	wantIn(t, r.status().Remote.PushError, "protected branch")
	r.resume("")
	teammate.Git("pull")
	wantIn(t, teammate.Read(m.Path), "Second")
}

func TestARemoteThatAsksOrHangsDelaysNoAnnouncement(t *testing.T) {
	t.Parallel()
	hang, reached := make(chan struct{}), make(chan struct{}, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		select {
		case <-hang:
			loop.Signal(reached)
			<-request.Context().Done()
		default:
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(server.Close)
	r := newRig(t, func(s *config.Settings) {
		s.Remote, s.PushTimeout, s.PushMaxConsecutiveFailures = server.URL+"/kb.git", time.Hour, 100
	})
	r.add("First")
	wantIn(t, r.sync().Status.Remote.PushError, "credential helper")
	close(hang)
	r.add("Second")
	<-reached
	r.add("Third")
	r.written()
	stored, _ := r.announced()
	want(t, "announced", len(stored), 3)
}

func TestARewrittenRemoteStopsAndAsks(t *testing.T) {
	t.Parallel()
	r, _, teammate := newTeam(t)
	for answer, status := range map[string]schema.Status{schema.AnswerKeep: schema.StatusActive, schema.AnswerAccept: schema.StatusDeleted} {
		teammate.Git("pull")
		dropped := r.add("Dropped, then " + answer)
		r.settle()
		teammate.Git("push", "--force")
		later := r.add("Later, then " + answer)
		wantIn(t, r.sync().Status.Question, "was rewritten")
		want(t, "the remote while asking", gittest.At(t, r.Settings.Remote).Git("rev-parse", "HEAD"), teammate.Git("rev-parse", "HEAD"))

		r.resume(answer)
		r.settle()
		want(t, "status after "+answer, r.get(dropped.ID).Status, status)
		want(t, "status of the later one", r.get(later.ID).Status, schema.StatusActive)
	}
}

func TestTheRemoteIsFetchedOnSchedule(t *testing.T) {
	t.Parallel()
	r, m, teammate := newTeam(t, func(s *config.Settings) { s.FetchInterval = 200 * time.Millisecond })
	teammate.Replace(m.Path, "The lesson.", "Corrected.")
	teammate.Publish("Correct")
	testrig.Eventually(t, "the edit arrives", func() bool { return r.get(m.ID).Content == "Corrected." })
}

func TestLosingRacesToABusyRemoteIsNoFailure(t *testing.T) {
	t.Parallel()
	r, _, teammate := newTeam(t, func(s *config.Settings) { s.PushMaxConsecutiveFailures = 1 })
	// The teammate pushes between Cairn's look at the remote and its push, more often than one attempt tries.
	r.tree.Hook("pre-push", fmt.Sprintf(`unset GIT_DIR GIT_INDEX_FILE; cd %q
		[ "$(git rev-list --count HEAD)" -gt %d ] && exit 0
		git -c user.name=teammate -c user.email=t@example.com commit -q --allow-empty -m Busy && git push -q`, teammate.Dir, 2*pushTries+1))
	m := r.add("Second")
	testrig.Eventually(t, "Cairn's commit is pushed unasked", func() bool {
		remote := r.status().Remote
		if remote.PushFailures > 0 {
			t.Fatalf("remote: %+v", remote)
		}
		_, err := gittest.At(t, r.Settings.Remote).Try("cat-file", "-e", "main:"+m.Path)
		return err == nil
	})
	want(t, "races lost", teammate.Git("rev-list", "--count", "--grep=Busy", "HEAD"), fmt.Sprint(2*pushTries+1))
}
