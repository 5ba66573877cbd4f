// Package bus is Cairn's use of JetStream. An event passes from stage to stage like this:
//
//  1. A stage's Consumer fetches a batch from its Queue (consumer.go). An event whose project is busy waits in the
//     backlog, so that it holds up no other (lanes.go).
//  2. The inbox drops the events that the stage has handled before (inbox.go).
//  3. The handler's results, the inbox's new keys and the events for the next stage commit together (delivery.go).
//  4. The batch is acknowledged, and Relay publishes the new events from the outbox (outbox.go).
//
// An event that cannot be handled becomes a dead letter (deadletters.go), and a Watcher notices damage (watch.go).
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

// Queues lists the queues, upstream first.
func Queues() []Queue { return []Queue{In, Responses, Runs, Candidates} }

// Stage names the service that takes from a queue. Its consumer has the same name.
func (q Queue) Stage() string {
	switch q {
	case In:
		return "ingest"
	case Responses:
		return "classifier"
	case Runs:
		return "distiller"
	default:
		return "committer"
	}
}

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
	b.maxBytes = maxBytes
	stream := func(name, subject string) jetstream.StreamConfig {
		return jetstream.StreamConfig{
			Name: name, Subjects: []string{subject}, Storage: jetstream.FileStorage, Replicas: replicas,
			Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew, Duplicates: duplicateWindow,
			MaxBytes: maxBytes, MaxAge: 0, MaxMsgs: -1, MaxMsgsPerSubject: -1, MaxConsumers: -1, MaxMsgSize: events.MaxMessageBytes,
		}
	}
	announced := stream(events.StreamEvents, "cairn.events.>")
	announced.Retention = jetstream.LimitsPolicy
	announced.Discard = jetstream.DiscardOld
	announced.MaxAge = eventsRetention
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
	for _, q := range Queues() {
		if q == Candidates { // the outbox feeds it
			var unsent int
			const count = `SELECT count(*) FROM outbox WHERE starts_with(subject, $1)`
			if err := b.db.QueryRow(ctx, count, internalPrefix).Scan(&unsent); err != nil {
				return nil, fmt.Errorf("count the outbox queue: %w", err)
			}
			depths["outbox"] = unsent
		}
		stream, err := b.JetStream.Stream(ctx, string(q))
		if err != nil {
			return nil, fmt.Errorf("count the %s queue: %w", q.Stage(), err)
		}
		inBacklog, err := backlog{db: b.db, queue: q}.count(ctx)
		if err != nil {
			return nil, fmt.Errorf("count the %s backlog: %w", q.Stage(), err)
		}
		depths[q.Stage()] = int(stream.CachedInfo().State.Msgs) + inBacklog
	}
	return depths, nil
}
