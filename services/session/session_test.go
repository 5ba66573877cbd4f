package session

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

type rig struct {
	*testrig.Rig
	caller auth.Caller
	stop   func()
}

func newRig(t *testing.T, tweaks ...func(*config.Settings)) *rig {
	t.Parallel()
	r := &rig{Rig: testrig.New(t, tweaks...), caller: testrig.Caller("builder", auth.Writer), stop: func() {}}
	r.restart()
	return r
}

func (r *rig) restart() {
	r.stop()
	r.stop = r.Start(testrig.Must(New(Config{Env: r.Env})))
}

func (r *rig) as(change func(*auth.Caller)) *rig {
	other := *r
	change(&other.caller)
	return &other
}

func try[In, Out any](r *rig, op rpc.Op[In, Out], in In) (Out, error) {
	return op.Call(r.T.Context(), r.Bus.Conn, r.caller, in)
}

func call[In, Out any](r *rig, op rpc.Op[In, Out], in In) Out {
	r.T.Helper()
	out, err := try(r, op, in)
	if err != nil {
		r.T.Errorf("%s: %v", op.Name, err)
	}
	return out
}

func about[T any](id string, argument T) ops.About[T] {
	return ops.About[T]{ID: id, Argument: argument}
}

func TestSessionsSeeNothingOfEachOther(t *testing.T) {
	r := newRig(t)
	call(r, ops.SetGoal, about("s1", "Private goal"))
	call(r, ops.CreateTask, about("s1", schema.Task{Subject: "Private task"}))
	call(r, ops.EndSession, about("s1", "Private summary"))
	admin := r.as(func(c *auth.Caller) { *c = testrig.Caller("operator", auth.Admin) })
	elsewhere := r.as(func(c *auth.Caller) { c.Project = "other" })
	for other, id := range map[*rig]string{r: "s2", admin: "s1", elsewhere: "s1"} {
		if seen, _ := json.Marshal(call(other, ops.ResumeSession, id)); strings.Contains(string(seen), "Private") {
			t.Errorf("%+v saw %s", other.caller, seen)
		}
		if _, err := try(other, ops.UpdateTask, about(id, schema.Task{ID: "t1", Status: schema.TaskBlocked})); apierr.Status(err) != http.StatusNotFound {
			t.Errorf("%+v changed a task: %v", other.caller, err)
		}
		call(other, ops.EndSession, about(id, ""))
		call(other, ops.DeleteSession, id)
	}
	if got := call(admin, ops.ListSessions, 0).Sessions; got == nil || len(got) != 0 {
		t.Errorf("another user lists %#v", got)
	}
	if got := call(r, ops.ListSessions, 0).Sessions; len(got) != 1 || got[0].Goal != "Private goal" || got[0].Todos != 1 || !got[0].Ended {
		t.Errorf("the owner lists %+v", got)
	}
}

func TestTwentySubAgentsGetDistinctTaskNumbers(t *testing.T) {
	r := newRig(t)
	r.Start(testrig.Must(New(Config{Env: r.Env}))) // a second replica
	ids := make([]string, 20)
	var group sync.WaitGroup
	for i := range ids {
		group.Go(func() { ids[i] = call(r, ops.CreateTask, about("s1", schema.Task{Subject: fmt.Sprint(i)})).TaskID })
	}
	group.Wait()
	todos := call(r, ops.GetSession, "s1").Todos
	for n, task := range todos {
		if task.ID != fmt.Sprint("t", n+1) || task.Subject != fmt.Sprint(slices.Index(ids, task.ID)) {
			t.Errorf("task %d is %+v, and the replies gave %v", n+1, task, ids)
		}
	}
	if _, err := try(r, ops.CreateTask, about("s1", schema.Task{Subject: "one more"})); len(todos) != 20 || apierr.Status(err) != http.StatusConflict {
		t.Errorf("with %d tasks, one more gave %v", len(todos), err)
	}
}

func TestWorkingMemoryResumesAfterARestartAndThenExpires(t *testing.T) {
	r := newRig(t, func(s *config.Settings) {
		own := s.Project
		own.ExtraSensitivePatterns, own.MaxFacts, own.HistoryDays = []string{`classified-\d+`}, 1, 2
		s.Projects[testrig.Project] = own
	})
	elsewhere := r.as(func(c *auth.Caller) { c.Project = "other" })
	call(elsewhere, ops.SetGoal, about("s1", "Kept for 90 days"))
	call(r, ops.RememberFact, about("s1", "first"))
	call(r, ops.RememberFact, about("s1", "The code is classified-7"))
	call(r, ops.EndSession, about("s1", "Halfway"))
	r.restart()
	got := call(r, ops.ResumeSession, "s1").Text
	if !strings.HasPrefix(got, "# Working Memory\n## Facts\n- The code is [REDACTED]\n\n") || !strings.HasSuffix(got, ": Halfway") {
		t.Errorf("resumed with %q", got)
	}
	r.Clock.Advance(49 * time.Hour)
	r.restart()
	testrig.Eventually(t, "the session expires", func() bool { return call(r, ops.GetSession, "s1").Text == "" })
	if call(elsewhere, ops.GetSession, "s1").Goal == "" {
		t.Error("another project's session expired too")
	}
}

func (r *rig) storeWith(entries ...string) (id string) {
	id = call(r, ops.OpenStore, schema.OpenStoreRequest{}).MemoryID
	var batch ops.EntryBatch
	for _, entry := range entries {
		batch.Entries = append(batch.Entries, []byte(entry))
	}
	call(r, ops.StoreEntries, about(id, batch))
	return id
}

func TestTheStoreSurvivesARestartAndHidesWhatHasExpired(t *testing.T) {
	r := newRig(t)
	id := r.storeWith(`{"key":"brief","content":1,"ttl":60}`, `{"key":"kept","content":2}`)
	call(r, ops.SaveStore, about(id, "before"))
	r.restart()
	count := func() int { return call(r, ops.RetrieveEntries, about(id, ops.EntryPage{})).Total }
	if count() != 2 || call(r, ops.RestoreStore, about(id, "before")).Entries != 2 {
		t.Error("entries or a snapshot were lost")
	}
	r.Clock.Advance(time.Minute)
	if count() != 1 {
		t.Error("an expired entry was returned")
	}
	r.restart()
	testrig.Eventually(t, "it is collected", func() bool { return r.Count(`SELECT count(*) FROM tier_entries`) == 1 })
}

func TestTheMemoryBackendKeepsNothingInPostgres(t *testing.T) {
	r := newRig(t, func(s *config.Settings) { s.KVBackend = "memory" })
	id := r.storeWith(`{"key":"k","content":1,"tier":"semantic"}`)
	if call(r, ops.RetrieveEntries, about(id, ops.EntryPage{})).Total != 1 || r.Count(`SELECT count(*) FROM tier_entries`) != 0 {
		t.Error("the entry is not in memory alone")
	}
	r.restart()
	if _, err := try(r, ops.RetrieveEntries, about(id, ops.EntryPage{})); apierr.Status(err) != http.StatusNotFound {
		t.Errorf("after a restart: %v", err)
	}
}
