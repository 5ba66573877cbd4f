package bus_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
)

// slowStage notes the order of what it handles. It does not get past an event whose id begins "slow" until it is let go.
type slowStage struct {
	letGo chan struct{}
	stop  func()

	mu      sync.Mutex
	handled []string
}

func startSlowStage(rig *testrig.Rig) *slowStage {
	s := &slowStage{letGo: make(chan struct{})}
	s.stop = rig.Go(func(ctx context.Context) error {
		handle := func(_ context.Context, batch []*bus.Message) (bus.Save, error) {
			if strings.HasPrefix(batch[0].ID, "slow") {
				select {
				case <-s.letGo:
				case <-ctx.Done():
					return nil, ctx.Err()
				}
			}
			s.mu.Lock()
			defer s.mu.Unlock()
			for _, m := range batch {
				s.handled = append(s.handled, m.ID)
			}
			return nil, nil
		}
		return rig.Bus.Consume(ctx, bus.Consumer{
			Name: "classifier", Queue: bus.Responses, BatchSize: 4, Logger: rig.Logger, SessionPath: "session_id", Handle: handle,
		})
	})
	return s
}

func (s *slowStage) order() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.handled)
}

// deliver sends events of a project that happened some time ago, and returns their ids.
func deliver(rig *testrig.Rig, project, prefix string, count int, age time.Duration) (ids []string) {
	for i := range count {
		origin := rig.Origin(fmt.Sprint(prefix, i))
		origin.Project, origin.Time = project, origin.Time.Add(-age)
		rig.Deliver(bus.Responses, origin, strings.Repeat("word ", 200))
		ids = append(ids, origin.ID)
	}
	return ids
}

func TestALiveEventWaitsForNeitherAnImportNorAnotherProject(t *testing.T) {
	t.Parallel()
	rig := testrig.New(t)
	imported := deliver(rig, "shop", "slow-import", 30, 24*time.Hour)
	flood := deliver(rig, "busy", "slow-flood", 30, 0)
	stage := startSlowStage(rig)
	deliver(rig, "shop", "own", 1, 0)
	deliver(rig, "quiet", "other", 1, 0)
	testrig.Eventually(t, "only the slow ones wait", func() bool {
		return len(stage.order()) == 2 && testrig.Must(rig.Bus.Depths(t.Context()))["classifier"] == 60
	})

	close(stage.letGo)
	rig.Drain("classifier")
	for _, lane := range [][]string{imported, flood} {
		got := slices.DeleteFunc(stage.order(), func(id string) bool { return !slices.Contains(lane, id) })
		if !slices.Equal(got, lane) {
			t.Errorf("a lane was handled in the order %v", got)
		}
	}
	if keyed := rig.Count(`SELECT count(*) FROM inbox WHERE project = 'busy' AND handled_at > now() - interval '1 hour'`); keyed != 30 {
		t.Errorf("the inbox has %d recent keys of the project", keyed)
	}
}

func TestASessionStaysInOrderWhenItsFirstTurnsAreOld(t *testing.T) {
	t.Parallel()
	rig := testrig.New(t)
	for _, turn := range []struct {
		id, session string
		age         time.Duration
	}{{"slow-spooled", "a", time.Hour}, {"recent", "a", 0}, {"unrelated", "b", 0}} {
		origin := rig.Origin(turn.id)
		origin.Time = origin.Time.Add(-turn.age)
		rig.Deliver(bus.Responses, origin, map[string]string{"session_id": turn.session})
	}
	stage := startSlowStage(rig)
	testrig.Eventually(t, "the other session has gone ahead", func() bool { return len(stage.order()) > 0 })
	close(stage.letGo)
	rig.Drain("classifier")
	if got, want := stage.order(), []string{"unrelated", "slow-spooled", "recent"}; !slices.Equal(got, want) {
		t.Errorf("the order was %v, want %v", got, want)
	}
}

func TestAnotherReplicaTakesOverTheBacklog(t *testing.T) {
	t.Parallel()
	rig := testrig.New(t)
	first := startSlowStage(rig)
	sent := deliver(rig, "shop", "slow", 20, 0)
	testrig.Eventually(t, "most are in the backlog", func() bool { return rig.Count(`SELECT count(*) FROM backlog`) >= 16 })
	first.stop()
	// As a replica that was killed would leave some.
	testrig.Must(rig.DB.Exec(t.Context(), `UPDATE backlog SET leased_until = now() + interval '1 second' WHERE id % 2 = 0`))

	second := startSlowStage(rig)
	close(second.letGo)
	rig.Drain("classifier")
	if got := slices.Sorted(slices.Values(second.order())); !slices.Equal(got, slices.Sorted(slices.Values(sent))) {
		t.Errorf("it handled %v", got)
	}
}

func turnOf(project string) *nats.Msg {
	return &nats.Msg{Subject: events.Subject(project, events.TypeResponsePersisted), Data: make([]byte, 1000)}
}

func smallStreams(s *config.Settings) { s.StreamMaxBytes = 1 << 16 }

func TestOneProjectCannotFillTheFirstQueue(t *testing.T) {
	t.Parallel()
	rig := testrig.New(t, smallStreams)
	publish := func(project string) error {
		if err := rig.Bus.CheckShare(t.Context(), turnOf(project)); err != nil {
			return err
		}
		return rig.Bus.Publish(t.Context(), turnOf(project))[0]
	}
	var refusal error
	for refusal == nil {
		refusal = publish("busy")
	}
	if !strings.Contains(refusal.Error(), "busy's share") {
		t.Fatalf("it was refused with %q", refusal)
	}
	for range 15 {
		if err := publish("quiet"); err != nil {
			t.Fatal(err)
		}
	}
}

func TestABacklogOutgrowsItsQueueAndThenItsProjectIsRefused(t *testing.T) {
	t.Parallel()
	rig := testrig.New(t, smallStreams)
	stage := startSlowStage(rig)
	for round := range 10 {
		deliver(rig, "busy", fmt.Sprintf("slow%d-", round), 10, 0)
		testrig.Eventually(t, "the queue has room again", func() bool { return len(rig.Events(string(bus.Responses))) <= 4 })
	}
	watcher := rig.Bus.NewWatcher()
	look(t, watcher)
	if rig.Bus.CheckShare(t.Context(), turnOf("busy")) == nil || rig.Bus.CheckShare(t.Context(), turnOf("quiet")) != nil {
		t.Error("the project with the backlog, and no other, should be refused")
	}
	close(stage.letGo)
	rig.Drain("classifier")
	look(t, watcher)
	if err := rig.Bus.CheckShare(t.Context(), turnOf("busy")); err != nil {
		t.Errorf("with the backlog gone: %v", err)
	}
}

func TestAFullQueueHoldsUpNoAnnouncement(t *testing.T) {
	t.Parallel()
	rig := testrig.New(t, smallStreams)
	err := rig.Bus.Transact(t.Context(), func(tx *bus.Tx) error {
		for i := range 600 {
			if err := tx.Emit(bus.Candidates, rig.Origin(fmt.Sprint(i)), strings.Repeat("word ", 200)); err != nil {
				return err
			}
		}
		announcement := testrig.Must(rig.Origin("stored").Event(events.TypeMemoryStored, "memory"))
		return tx.EmitEvent(events.Subject(testrig.Project, events.TypeMemoryStored), announcement)
	})
	if err != nil {
		t.Fatal(err)
	}
	testrig.Eventually(t, "it is announced", func() bool { return len(rig.Events(events.StreamEvents)) == 1 })
	if waiting := rig.Count(`SELECT count(*) FROM outbox`); waiting < 500 {
		t.Errorf("only %d rows wait, so the queue was not full", waiting)
	}
}

func TestAnotherProjectsEventsOvertakeAFloodInTheFirstQueue(t *testing.T) {
	t.Parallel()
	rig := testrig.New(t)
	var all []*nats.Msg
	for i, project := range append(slices.Repeat([]string{"busy"}, 200), "quiet", "quiet") {
		turn := testrig.Must(rig.Origin(fmt.Sprint(i)).Event(events.TypeResponsePersisted, "turn"))
		all = append(all, testrig.Must(bus.Encode(events.Subject(project, events.TypeResponsePersisted), turn)))
	}
	if err := rig.Bus.PublishPaced(t.Context(), all); err != nil { // with nothing taking from the queue
		t.Fatal(err)
	}
	var order []string
	stop := rig.Go(func(ctx context.Context) error {
		return rig.Bus.Consume(ctx, bus.Consumer{
			Name: "ingest", Queue: bus.In, BatchSize: 4, Logger: rig.Logger,
			Forward: func(_ context.Context, batch []*bus.Message) error {
				for _, m := range batch {
					order = append(order, m.ID)
				}
				return nil
			},
		})
	})
	rig.Drain("ingest")
	stop()
	if len(order) != len(all) || !slices.Equal(order[4:6], []string{"200", "201"}) {
		t.Errorf("they were forwarded in the order %v", order)
	}
}
