package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cairn/cairn/internal/lib/loop"
)

const (
	// ackWait is how long a dead consumer's messages wait. A live one extends it while it works.
	ackWait       = 10 * time.Second
	fetchWait     = 5 * time.Second
	maxAckPending = 4096
)

// Save writes a batch's results, in the transaction that also marks its messages as done.
type Save func(ctx context.Context, tx *Tx) error

// Consumer is one stage of the pipeline.
//
// If its handler meets an outage (see IsOutage), the batch is tried again until the outage is over.
// After any other error, each message is tried alone. One that fails then becomes a dead letter:
// at once for apierr.Invalid or apierr.TooLarge, and otherwise at its fifth failure.
type Consumer struct {
	// Name is the durable consumer's, and the inbox's. Replicas share it.
	Name  string
	Queue Queue
	// BatchSize bounds a batch. A batch is whatever is waiting: none is held back to fill up.
	BatchSize int
	Logger    *slog.Logger
	// SessionPath, if set, is where an event's data names its session, as a gjson path. A session's events stay in order.
	SessionPath string

	// Handle does the slow work for messages that the inbox has not seen, outside any transaction.
	// It may be called again for the same messages, and at most one Save commits for each.
	// A batch is of one project, and several batches may be in hand at once.
	Handle func(ctx context.Context, batch []*Message) (Save, error)
	// Repeats, if set, is given the messages that the inbox has seen, for what a repeat may add. It must be safe to repeat.
	Repeats func(ctx context.Context, repeats []*Message) error
	// Forward replaces Handle for a stage that keeps no state, and so has no inbox. It must be safe to repeat.
	// Such a stage has no backlog either, since what it reads is not yet redacted.
	Forward func(ctx context.Context, batch []*Message) error
	// Redact, if set, cleans what a dead letter would store. A message that it changes is erased.
	Redact func(project, text string) string
	// Dead, if set, is told of each dead letter.
	Dead func(m *Message, reason error)
}

// consumerLoop is a running Consumer.
type consumerLoop struct {
	Consumer
	*Bus
	stream jetstream.Stream
	// stopping ends when shutdown begins, before the context of the work in hand does.
	stopping    context.Context
	overtakenAt time.Time

	pauseMu sync.Mutex
	// paused counts the batches that are waiting out an outage.
	paused int
}

// Consume runs c until ctx ends, then finishes the batches in hand.
func (b *Bus) Consume(ctx context.Context, c Consumer) error {
	working, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	cancelDrain := context.AfterFunc(ctx, func() { time.AfterFunc(loop.DrainTime, abandon) })
	defer cancelDrain()

	l := newLanes(&consumerLoop{Consumer: c, Bus: b, stopping: ctx})
	defer l.running.Wait()
	b.Metrics.Paused.WithLabelValues(c.Name).Set(0)
	var backoff loop.Backoff
	for {
		err := l.consumeUntilError(working, &backoff)
		if ctx.Err() != nil {
			return nil
		}
		if !backoff.Waited() {
			c.Logger.Warn("waiting for JetStream", "queue", c.Queue, "error", err)
		}
		backoff.Wait(ctx)
	}
}

// consumeUntilError also returns when shutdown begins. It resets backoff whenever JetStream has answered.
func (l *lanes) consumeUntilError(working context.Context, backoff *loop.Backoff) error {
	source, err := l.openConsumer(l.stopping)
	for err == nil && l.stopping.Err() == nil {
		backoff.Reset()
		if l.Forward == nil {
			l.sweep(working) // before the first fetch, so that nothing overtakes its lane's backlog
		}
		var fetched []jetstream.Msg
		fetched, err = l.fetch(l.stopping, source)
		batch := l.decodeAll(working, l.messagesOf(fetched))
		if l.Forward == nil {
			l.sort(working, batch)
			continue
		}
		l.workOn(working, batch)
		if len(fetched) == l.BatchSize {
			l.letOthersOvertake(working)
		}
	}
	return err
}

// openConsumer creates the durable consumer if it is missing.
func (l *consumerLoop) openConsumer(ctx context.Context) (source jetstream.Consumer, err error) {
	ctx, cancel := context.WithTimeout(ctx, fetchWait)
	defer cancel()
	if l.stream, err = l.JetStream.Stream(ctx, string(l.Queue)); err != nil {
		return nil, fmt.Errorf("open stream %s: %w", l.Queue, err)
	}
	return l.stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: l.Name, AckPolicy: jetstream.AckExplicitPolicy, DeliverPolicy: jetstream.DeliverAllPolicy,
		AckWait: ackWait, MaxDeliver: -1, MaxAckPending: maxAckPending, MaxWaiting: 512,
	})
}

// fetch waits for one message, then takes as many more as are already waiting.
func (l *consumerLoop) fetch(ctx context.Context, source jetstream.Consumer) ([]jetstream.Msg, error) {
	waiting, cancel := context.WithTimeout(ctx, fetchWait)
	defer cancel()
	first, err := collect(source.Fetch(1, jetstream.FetchContext(waiting)))
	if len(first) == 0 {
		if errors.Is(err, context.DeadlineExceeded) { // the queue is empty
			return nil, nil
		}
		return nil, err
	}
	if l.BatchSize <= 1 || !moreMayWait(first[0]) {
		return first, nil
	}
	rest, err := collect(source.FetchNoWait(l.BatchSize - 1))
	return append(first, rest...), err
}

// moreMayWait cannot rule it out after a redelivery, since the count of waiting messages leaves out other redeliveries.
func moreMayWait(message jetstream.Msg) bool {
	metadata, err := message.Metadata()
	return err == nil && (metadata.NumPending > 0 || metadata.NumDelivered > 1)
}

func collect(batch jetstream.MessageBatch, err error) ([]jetstream.Msg, error) {
	if err != nil {
		return nil, err
	}
	var messages []jetstream.Msg
	for message := range batch.Messages() {
		messages = append(messages, message)
	}
	return messages, batch.Error()
}
