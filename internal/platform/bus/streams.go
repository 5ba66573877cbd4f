// Package bus is Cairn's use of JetStream: the streams, the one consumer loop, the outbox and dead letters.
package bus

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cairn/cairn/pkg/events"
)

// Queue is a work-queue stream between two stages.
type Queue string

// The queues, upstream first.
const (
	In         Queue = events.StreamIn
	Responses  Queue = "CAIRN_RESPONSES"
	Runs       Queue = "CAIRN_RUNS"
	Candidates Queue = "CAIRN_CANDIDATES"
)

const (
	internalPrefix  = "cairn.work."
	eventsRetention = 30 * 24 * time.Hour
	duplicateWindow = 2 * time.Minute
)

// EventType returns the type of the events that an internal queue carries.
func (q Queue) EventType() string {
	switch q {
	case Responses:
		return "cairn.response.accepted"
	case Runs:
		return "cairn.run.accepted"
	default:
		return "cairn.memory.classified"
	}
}

// Subject returns the subject of a project's messages on an internal queue.
func (q Queue) Subject(project string) string {
	return internalPrefix + project + strings.TrimPrefix(q.EventType(), "cairn")
}

// CreateStreams creates the streams, or brings their limits up to date.
func (b *Bus) CreateStreams(ctx context.Context, maxBytes int64, replicas int) error {
	stream := func(name, subject string) jetstream.StreamConfig {
		return jetstream.StreamConfig{
			Name: name, Subjects: []string{subject}, Storage: jetstream.FileStorage, Replicas: replicas,
			Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew, Duplicates: duplicateWindow,
			MaxBytes: maxBytes, MaxAge: 0, MaxMsgs: -1, MaxMsgsPerSubject: -1, MaxConsumers: -1, MaxMsgSize: events.MaxMessageBytes,
		}
	}
	announced := stream(events.StreamEvents, "cairn.events.>")
	announced.Retention, announced.Discard, announced.MaxAge = jetstream.LimitsPolicy, jetstream.DiscardOld, eventsRetention
	configs := []jetstream.StreamConfig{stream(string(In), "cairn.in.>"), announced}
	for _, q := range []Queue{Responses, Runs, Candidates} {
		configs = append(configs, stream(string(q), q.Subject("*")))
	}
	for _, config := range configs {
		if _, err := b.JetStream.CreateOrUpdateStream(ctx, config); err != nil {
			return fmt.Errorf("create stream %s: %w", config.Name, err)
		}
	}
	return nil
}

// Depths counts the messages that each stage has yet to finish.
// It reads upstream first, so a message that moves meanwhile may count twice but is never missed.
func (b *Bus) Depths(ctx context.Context) (map[string]int, error) {
	depths := map[string]int{}
	for _, stage := range []struct {
		name  string
		queue Queue
	}{{"ingest", In}, {"classifier", Responses}, {"distiller", Runs}, {"outbox", ""}, {"committer", Candidates}} {
		depth, err := b.depth(ctx, stage.queue)
		if err != nil {
			return nil, fmt.Errorf("count the %s queue: %w", stage.name, err)
		}
		depths[stage.name] = depth
	}
	return depths, nil
}

func (b *Bus) depth(ctx context.Context, q Queue) (depth int, err error) {
	if q == "" {
		err = b.db.QueryRow(ctx, `SELECT count(*) FROM outbox WHERE starts_with(subject, $1)`, internalPrefix).Scan(&depth)
		return depth, err
	}
	stream, err := b.JetStream.Stream(ctx, string(q))
	if err != nil {
		return 0, err
	}
	return int(stream.CachedInfo().State.Msgs), nil
}
