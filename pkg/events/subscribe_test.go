package events_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
)

func TestASubscriberThatStopsLeavesTheRestToTheNext(t *testing.T) {
	const announced = 5
	rig := testrig.New(t)
	for i := range announced {
		e := testrig.Must(events.New(events.TypeMemoryStored, "/cairn/"+testrig.Project, fmt.Sprint(i), events.MemoryStored{}))
		rig.Bus.Publish(t.Context(), testrig.Must(bus.Encode(events.Subject(testrig.Project, e.Type()), e)))
	}
	testrig.Must(rig.Bus.JetStream.CreateConsumer(t.Context(), events.StreamEvents, jetstream.ConsumerConfig{
		Durable: cloudevent.SubscriberConsumer(testrig.Project, "reader"), AckPolicy: jetstream.AckExplicitPolicy, AckWait: time.Hour,
	}))
	conn := testrig.Must(events.Connect(rig.NATSURL, rig.Token(auth.Grant{Name: "admin", Kind: auth.Service, Role: auth.Admin})))
	defer conn.Close()

	seen := map[string]bool{}
	for round := 1; round <= announced; round++ {
		ctx, stop := context.WithTimeout(t.Context(), 30*time.Second)
		err := conn.Subscribe(ctx, testrig.Project, "reader", func(_ context.Context, e event.Event) error {
			seen[e.ID()] = true
			stop()
			return nil
		})
		if stop(); err != nil || len(seen) != round {
			t.Fatalf("after stopping at the first event %d times, saw %v: %v", round, seen, err)
		}
	}
}
