package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/server"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/target"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

// BenchmarkTargetLiveTurn times a turn from its publishing until a cue gives its lesson, idle and then while 3,600 real
// turns are sent and classified. The first of those times are taken while the import is still arriving.
func BenchmarkTargetLiveTurn(b *testing.B) {
	const samples = 21
	for _, bulk := range []struct {
		name, project string
		age           time.Duration
		overNATS      bool
	}{
		{"another-imports", "other", 24 * time.Hour, false},
		{"another-floods", "other", 0, false},
		{"another-floods-over-nats", "other", 0, true},
		{"its-own-imports", testrig.Project, 24 * time.Hour, false},
	} {
		b.Run(bulk.name, func(b *testing.B) {
			info, cairn := start(b, server.Config{Settings: freshSettings(b), Model: testrig.Model(b)})
			turns := manyTurns(b, bulk.project, bulk.age)
			var idle, busy []time.Duration
			for n := range samples {
				idle = append(idle, timeLiveTurn(b, cairn, n))
			}
			publish := cairn.Publish
			if bulk.overNATS {
				publish = unpaced(info.Env.Bus, bulk.project)
			}
			var sending sync.WaitGroup
			sending.Go(func() {
				for batch := range slices.Chunk(turns, 100) {
					check(b, publish(b.Context(), batch...))
				}
			})
			for n := range samples {
				busy = append(busy, timeLiveTurn(b, cairn, samples+n))
			}
			sending.Wait()
			if queues := testrig.Must(cairn.Status(b.Context())).Queues; queues["classifier"] == 0 {
				b.Fatalf("the import ended before the measurement did: %v", queues)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(idle).Seconds()*1000, "idle-ms")
			b.ReportMetric(slices.Max(busy).Seconds()/median(idle).Seconds(), "slowest/idle")
			target.AtMost(b, median(busy).Seconds()/median(idle).Seconds(), "median/idle", 10)
		})
	}
}

// unpaced publishes straight to JetStream, as fast as it takes them.
func unpaced(queues *bus.Bus, project string) func(context.Context, ...event.Event) error {
	return func(ctx context.Context, batch ...event.Event) error {
		var messages []*nats.Msg
		for _, e := range batch {
			messages = append(messages, testrig.Must(bus.Encode(events.Subject(project, e.Type()), e)))
		}
		return errors.Join(queues.Publish(ctx, messages...)...)
	}
}

// manyTurns returns the real turns four times over, as a project's of some time ago.
func manyTurns(b *testing.B, project string, age time.Duration) (turns []event.Event) {
	for round := range 4 {
		for _, turn := range testrig.Data[events.ResponsePersisted](realTurns(b), events.TypeResponsePersisted) {
			turn.Project, turn.SessionID = project, fmt.Sprint(round, turn.SessionID)
			e := servertest.Turn(fmt.Sprint("bulk-", len(turns)), turn)
			e.SetTime(time.Now().Add(-age))
			turns = append(turns, e)
		}
	}
	return turns
}

func timeLiveTurn(b *testing.B, cairn *client.Client, n int) time.Duration {
	time.Sleep(100 * time.Millisecond)
	ctx, cancel := context.WithTimeout(b.Context(), 2*time.Minute)
	defer cancel()
	file := fmt.Sprintf("billing/ledger_%d.go", n)
	turn := servertest.Turn(fmt.Sprint("live-", n), events.ResponsePersisted{
		SessionID: fmt.Sprint("live-", n), Text: "Understood. I have left that file as it was.",
		Prompt: fmt.Sprintf("Never edit `%s` by hand, because the nightly job writes it.", file),
	})
	return timed(func() {
		check(b, cairn.Publish(ctx, turn))
		// Asking by a file embeds nothing, so the asking hardly slows what it waits for.
		for len(testrig.Must(cairn.Cues(ctx, schema.CueRequest{Files: []string{file}})).Cues) == 0 {
			time.Sleep(3 * time.Millisecond)
		}
	})
}
