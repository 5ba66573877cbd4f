package bus_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/testkit/testrig"
)

func look(t *testing.T, watcher *bus.Watcher) {
	t.Helper()
	if err := watcher.Look(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func TestAQueueThatIsShorterThanItWasIsReportedOnce(t *testing.T) {
	t.Parallel()
	rig, ctx := testrig.New(t), t.Context()
	for i := range 3 {
		rig.Deliver(bus.Responses, rig.Origin(fmt.Sprint(i)), "turn")
	}
	look(t, rig.Bus.NewWatcher())
	if err := rig.Bus.JetStream.DeleteStream(ctx, string(bus.Responses)); err != nil {
		t.Fatal(err)
	}
	if err := rig.Bus.CreateStreams(ctx, 1<<20, 1); err != nil {
		t.Fatal(err)
	}
	look(t, rig.Bus.NewWatcher())
	look(t, rig.Bus.NewWatcher())

	lost, advice, err := rig.Bus.Losses(ctx)
	if err != nil || lost != 3 || len(advice) != 1 || !strings.Contains(advice[0], "send again what it took from 20") {
		t.Fatalf("%d lost, %q, %v", lost, advice, err)
	}
	letter := testrig.Must(rig.Bus.DeadLetters(ctx, 0, 1))[0]
	if err := rig.Bus.RetryDeadLetter(ctx, letter.ID); err == nil || !strings.Contains(err.Error(), "from their source") {
		t.Errorf("a retry gave %v", err)
	}
	if err := rig.Bus.DiscardDeadLetter(ctx, letter.ID); err != nil {
		t.Fatal(err)
	}
	if lost, _, err := rig.Bus.Losses(ctx); lost != 0 || err != nil {
		t.Errorf("after the discard: %d lost, %v", lost, err)
	}
}

func TestOnlyAConsumerThatHasPassedOverEventsIsRebuilt(t *testing.T) {
	t.Parallel()
	rig, ctx := testrig.New(t), t.Context()
	stream := testrig.Must(rig.Bus.JetStream.Stream(ctx, string(bus.Responses)))
	testrig.Must(stream.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: bus.Responses.Stage(), AckPolicy: jetstream.AckExplicitPolicy}))
	rig.Deliver(bus.Responses, rig.Origin("waiting"), "turn")
	survivesLooks := func() bool {
		watcher := rig.Bus.NewWatcher()
		for range 3 {
			look(t, watcher)
		}
		_, err := stream.Consumer(ctx, bus.Responses.Stage())
		return err == nil
	}
	if !survivesLooks() {
		t.Fatal("a consumer whose stage is merely idle was deleted")
	}
	testrig.Must(stream.ResetConsumerToSequence(ctx, bus.Responses.Stage(), 2))
	if survivesLooks() {
		t.Fatal("the consumer was kept")
	}
	consume(rig, accept)
	rig.Drain("classifier")
	if handled := rig.Count(`SELECT count(*) FROM handled`); handled != 1 {
		t.Errorf("handled %d", handled)
	}
}
