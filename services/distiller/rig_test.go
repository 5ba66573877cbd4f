package distiller_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer"
	"github.com/cairn/cairn/services/distiller"
)

// rig runs a distiller and a committer. Its clock starts at noon, far from the nightly pass.
type rig struct {
	*testrig.Rig
	stopDistiller func()
	start         time.Time
}

func newRig(t *testing.T, tweaks ...func(*config.Settings)) *rig {
	t.Parallel()
	r := &rig{Rig: testrig.New(t, tweaks...)}
	r.Clock.Advance(time.Until(time.Now().Truncate(24 * time.Hour).Add(36 * time.Hour)))
	r.start = r.Now().Add(-time.Hour)
	r.Start(testrig.Must(committer.New(committer.Config{Env: r.Env})))
	r.startDistiller()
	return r
}

func (r *rig) startDistiller() {
	r.stopDistiller = r.Start(testrig.Must(distiller.New(distiller.WatchfulConfig(r.Env))))
	r.overview() // the first start begins the schedule
}

// output is a real tool's, from the samples of the package that reads logs.
func output(name string) string {
	return string(testrig.Must(os.ReadFile("../../internal/domain/failure/testdata/" + name + ".log")))
}

// red and green are the nth run of a job, on the nth commit.
func red(job string, n int, log string) events.RunCompleted {
	return events.RunCompleted{
		Project: testrig.Project, RunID: fmt.Sprint(n), Attempt: 1, Status: events.RunFailure, Job: job, Branch: "main", Commit: fmt.Sprintf("c%d", n), Log: log,
	}
}

func green(job string, n int, message string, files ...string) events.RunCompleted {
	run := red(job, n, "")
	run.Status, run.CommitMessage, run.FilesChanged = events.RunSuccess, message, files
	return run
}

func rerun(run events.RunCompleted) events.RunCompleted {
	run.Attempt++
	return run
}

// report delivers each run twice. Its time follows from its number and attempt, not from when it is reported.
func (r *rig) report(runs ...events.RunCompleted) {
	for _, run := range runs {
		var n int
		testrig.Must(fmt.Sscan(run.RunID, &n))
		origin := r.Origin(fmt.Sprintf("%s/%s/%s/%d", run.Branch, run.Job, run.RunID, run.Attempt))
		origin.Time = r.start.Add(time.Duration(n)*time.Minute + time.Duration(run.Attempt)*time.Second)
		r.Deliver(bus.Runs, origin, run)
		r.Deliver(bus.Runs, origin, run)
	}
	r.Drain("distiller")
}

func (r *rig) pass(request api.DistillRequest) schema.DistillPass {
	return testrig.Must(ops.Distill.Call(r.T.Context(), r.Bus.Conn, testrig.Caller("writer", auth.Writer), request))
}

func (r *rig) distill(runs ...events.RunCompleted) schema.DistillPass {
	r.report(runs...)
	return r.pass(api.DistillRequest{})
}

func (r *rig) overview() schema.FailureOverview {
	return testrig.Must(ops.Failures.Call(r.T.Context(), r.Bus.Conn, testrig.Caller("reader", auth.Reader), 20))
}

func (r *rig) memories() []*memories.Record {
	return testrig.Must(memories.Select(r.T.Context(), r.DB, `true ORDER BY position`))
}

// only gives the one memory, whose text must hold each of the phrases.
func (r *rig) only(phrases ...string) *memories.Record {
	r.T.Helper()
	all := r.memories()
	if len(all) != 1 {
		r.T.Fatalf("want one memory, got %d", len(all))
	}
	wantPhrases(r.T, all[0], phrases...)
	return all[0]
}

func wantPhrases(t testing.TB, memory *memories.Record, phrases ...string) {
	t.Helper()
	text := fmt.Sprintf("%s: %s\n%s", memory.Type, memory.Title, memory.Content)
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("want %q in:\n%s", phrase, text)
		}
	}
}

func counts(p schema.DistillPass) string {
	return fmt.Sprintf("read %d, created %d, reinforced %d, updated %d", p.Read, p.Created, p.Reinforced, p.Updated)
}

func (r *rig) wantCounts(p schema.DistillPass, want string) {
	r.T.Helper()
	if got := counts(p); got != want {
		r.T.Errorf("the pass %s; want %s", got, want)
	}
}
