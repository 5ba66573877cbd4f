package kb

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/gittest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

func TestMain(m *testing.M) {
	// The tests must not see the identity, hooks or signing of whoever runs them.
	_ = os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	_ = os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Exit(m.Run())
}

// rig runs a Keeper, and acts on one project as the API and as a person in the server's own work tree.
type rig struct {
	*testrig.Rig
	project string
	ledger  *ledger.Ledger
	keeper  *Keeper
	stop    func()
	tree    gittest.Clone
}

func newRig(t testing.TB, tweaks ...func(*config.Settings)) *rig {
	t.Helper()
	base := testrig.New(t, append([]func(*config.Settings){func(s *config.Settings) { s.FetchInterval = time.Hour }}, tweaks...)...)
	r := &rig{Rig: base, ledger: ledger.New(base.Env)}
	r.keeper = New(base.Env, r.ledger)
	r.Go(r.ledger.KeepStatistics)
	r.start()
	return r.in(testrig.Project)
}

// newTeam is a rig with a remote that holds one memory, and a teammate's clone of it.
func newTeam(t *testing.T, tweaks ...func(*config.Settings)) (r *rig, first *memories.Record, teammate gittest.Clone) {
	t.Helper()
	remote := gittest.Bare(t)
	r = newRig(t, append(tweaks, func(s *config.Settings) { s.Remote = remote.Dir })...)
	first = r.add("Money is kept in cents")
	r.settle()
	return r, first, remote.CloneTo(t.TempDir())
}

func (r *rig) in(project string) *rig {
	other := *r
	other.project, other.tree = project, gittest.At(r.T, repositoryDir(r.Settings, project))
	return &other
}

func (r *rig) start() {
	r.stop = r.Go(r.keeper.Run)
	testrig.Eventually(r.T, "the keeper runs", func() bool {
		r.keeper.mu.Lock()
		defer r.keeper.mu.Unlock()
		return r.keeper.leadership != nil
	})
}

func (r *rig) check(err error) {
	r.T.Helper()
	if err != nil {
		r.T.Fatal(err)
	}
}

func lessonTitled(title string) *memories.Record {
	return &memories.Record{Memory: schema.Memory{
		Title: title, Content: "The lesson.", Type: schema.TypeGotcha, Category: "api", Confidence: 0.6, Source: schema.SourceAgent, Basis: schema.BasisClaimed,
	}}
}

// insert stores memories in one transaction, without waiting for their files.
func (r *rig) insert(records ...*memories.Record) {
	r.T.Helper()
	r.check(r.ledger.Update(r.T.Context(), r.project, func(c *ledger.Change) error {
		for _, record := range records {
			cause := ledger.Cause{Actor: "classifier", Action: "created", Origin: bus.Origin{Source: "/agent", ID: "turn-1"}}
			if err := c.Insert(r.T.Context(), record, cause); err != nil {
				return err
			}
		}
		return nil
	}))
}

func (r *rig) add(title string) *memories.Record {
	r.T.Helper()
	record := lessonTitled(title)
	r.insert(record)
	return record
}

func (r *rig) addMany(count int) (records []*memories.Record) {
	r.T.Helper()
	for i := range count {
		records = append(records, lessonTitled(fmt.Sprintf("Lesson %d", i)))
	}
	r.insert(records...)
	return records
}

func (r *rig) edit(id string, change func(*memories.Record)) {
	r.T.Helper()
	r.check(r.ledger.Update(r.T.Context(), r.project, func(c *ledger.Change) error {
		record, err := c.Get(r.T.Context(), id)
		if err != nil {
			return err
		}
		change(record)
		return c.Save(r.T.Context(), record, ledger.Cause{Actor: "writer", Action: "edited"})
	}))
}

func (r *rig) get(id string) *memories.Record {
	r.T.Helper()
	return r.one(`m.id = $2`, id)
}

func (r *rig) at(path string) *memories.Record {
	r.T.Helper()
	return r.one(`m.path = $2 AND m.status <> 'deleted'`, path)
}

func (r *rig) one(condition, value string) *memories.Record {
	r.T.Helper()
	found := testrig.Must(memories.Select(r.T.Context(), r.DB, `m.project = $1 AND `+condition, r.project, value))
	if len(found) != 1 {
		r.T.Fatalf("%d memories match %s; status %+v", len(found), value, r.status())
	}
	return found[0]
}

func (r *rig) active() int {
	return r.Count(`SELECT count(*) FROM memories WHERE project = $1 AND status = 'active'`, r.project)
}

func call[In, Out any](r *rig, work func(*folder, context.Context, In) (Out, error), in In) (Out, error) {
	return withFolder(r.T.Context(), r.keeper, r.project, func(ctx context.Context, f *folder) (Out, error) { return work(f, ctx, in) })
}

func (r *rig) status() schema.RepoStatus {
	return testrig.Must(withFolder(r.T.Context(), r.keeper, r.project, func(ctx context.Context, f *folder) (schema.RepoStatus, error) { return f.status(ctx) }))
}

func (r *rig) sync() schema.RepoSync { return testrig.Must(call(r, (*folder).sync, scanOptions{})) }

func (r *rig) folderWithoutLoops() *folder {
	return newFolder(r.Env, r.ledger, newRepository(r.Env, r.tree.Dir, r.project), r.project)
}

// syncAfter makes a change and syncs while the keeper is stopped, since one of its own scans might count the change first.
func (r *rig) syncAfter(change func()) schema.RepoSync {
	r.stop()
	defer r.start()
	change()
	return testrig.Must(r.folderWithoutLoops().sync(r.T.Context(), scanOptions{}))
}

func (r *rig) resume(answer string) schema.RepoSync {
	return testrig.Must(call(r, (*folder).resume, schema.RepoResume{Answer: answer}))
}

func (r *rig) verify() schema.RepoVerification {
	return testrig.Must(call(r, (*folder).verify, rpc.Empty{}))
}

// settle syncs, and fails unless git, the remote and Postgres then agree.
func (r *rig) settle() {
	r.T.Helper()
	status := r.sync().Status
	if remote := status.Remote; remote != nil && (remote.FetchError != "" || remote.PushError != "" || remote.Unpushed > 0 && remote.PushEnabled) {
		r.T.Fatalf("remote: %+v", *remote)
	}
	if status.Error != "" || status.Question != "" || len(status.Problems) > 0 || status.Unwritten > 0 {
		r.T.Fatalf("status: %+v", status)
	}
	if v := r.verify(); !v.OK {
		r.T.Fatalf("verify: %+v", v)
	}
}

// written waits for the writer alone to catch up.
func (r *rig) written() {
	r.T.Helper()
	testrig.Eventually(r.T, "everything is written", func() bool {
		return r.Count(`SELECT (SELECT count(*) FROM memories WHERE unwritten AND project = $1) + (SELECT count(*) FROM announcements WHERE project = $1)`, r.project) == 0
	})
}

func (r *rig) delayedBy(cause string) {
	r.T.Helper()
	testrig.Eventually(r.T, "the status names "+cause, func() bool { return strings.Contains(r.status().Error, cause) })
}

func (r *rig) announced() ([]events.MemoryStored, []events.MemoryRetired) {
	testrig.Eventually(r.T, "the outbox drains", func() bool { return r.Count(`SELECT count(*) FROM outbox`) == 0 })
	held := r.Events(events.StreamEvents)
	return testrig.Data[events.MemoryStored](held, events.TypeMemoryStored), testrig.Data[events.MemoryRetired](held, events.TypeMemoryRetired)
}

func want[T comparable](t testing.TB, what string, got, expected T) {
	t.Helper()
	if got != expected {
		t.Fatalf("%s = %+v, want %+v", what, got, expected)
	}
}

func wantIn(t testing.TB, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Fatalf("%q is not in %q", part, text)
	}
}
