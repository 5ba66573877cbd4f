package bus

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/loop"
)

// maxFailures is how often a message may fail, outages apart, before it becomes a dead letter.
const maxFailures = 5

// settle sees to it that each fetched message is handled, becomes a dead letter, or goes back to the queue.
func (l *consumerLoop) settle(ctx context.Context, fetched []jetstream.Msg) {
	stop := keepInProgress(fetched)
	defer stop()
	var batch []*Message
	for _, raw := range fetched {
		m, err := decode(l.Queue, raw)
		switch {
		case err == nil:
			batch = append(batch, m)
		case isServerReply(raw):
			l.Logger.Warn("dropped a NATS reply that a client addressed to a stream", "subject", raw.Subject())
			l.acknowledge(ctx, m)
		default:
			l.deadLetter(ctx, m, err)
		}
	}
	if len(batch) > 0 {
		l.deliver(ctx, batch)
	}
}

// deliver gives a batch to the handler. If the handler fails, it finds the message at fault by giving each one alone.
func (l *consumerLoop) deliver(ctx context.Context, batch []*Message) {
	var backoff loop.Backoff
	for failures := 1; ; failures++ {
		err := l.retryThroughOutage(func() error { return l.handle(ctx, batch) })
		switch {
		case err == nil:
			l.finish(ctx, batch)
			return
		case IsOutage(err): // the process is stopping
			returnToQueue(batch...)
			return
		case len(batch) > 1:
			for _, m := range batch {
				l.deliver(ctx, []*Message{m})
			}
			return
		case isBadInput(err) || failures == maxFailures:
			l.deadLetter(ctx, batch[0], err)
			return
		}
		if !backoff.Wait(l.stopping) {
			returnToQueue(batch...)
			return
		}
	}
}

// isBadInput recognises an error that no retry could mend.
func isBadInput(err error) bool {
	status := apierr.Status(err)
	return status == http.StatusUnprocessableEntity || status == http.StatusRequestEntityTooLarge
}

// retryThroughOutage repeats step for as long as an outage lasts. It returns an outage only when the process is stopping.
func (l *consumerLoop) retryThroughOutage(step func() error) error {
	paused := l.Metrics.Paused.WithLabelValues(l.Name)
	defer paused.Set(0)
	var backoff loop.Backoff
	for {
		err := step()
		if errors.Is(err, errHandledElsewhere) {
			continue // the inbox now knows of it
		}
		if err == nil || !IsOutage(err) {
			if backoff.Waited() {
				l.Logger.Info("resumed", "queue", l.Queue)
			}
			return err
		}
		paused.Set(1)
		if !backoff.Waited() && l.stopping.Err() == nil {
			l.Logger.Warn("paused by an outage", "queue", l.Queue, "error", err)
		}
		if !backoff.Wait(l.stopping) {
			return err
		}
	}
}

// handle makes one attempt at a batch.
func (l *consumerLoop) handle(ctx context.Context, batch []*Message) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			l.Logger.Error("handler panicked", "stack", string(debug.Stack()))
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	if l.Forward != nil {
		return l.Forward(ctx, batch)
	}
	fresh, err := notYetHandled(ctx, l.db, l.Name, batch)
	if err != nil {
		return err
	}
	repeats := slices.DeleteFunc(slices.Clone(batch), func(m *Message) bool { return slices.Contains(fresh, m) })
	if len(fresh) > 0 {
		if err := l.handleFresh(ctx, fresh); err != nil {
			return err
		}
	}
	if len(repeats) > 0 && l.Repeats != nil {
		return l.Repeats(ctx, repeats)
	}
	return nil
}

// handleFresh does the work for messages that the inbox has not seen, and commits it together with their keys.
func (l *consumerLoop) handleFresh(ctx context.Context, fresh []*Message) error {
	keys := keysOf(fresh) // before the handler, which may reorder its batch
	save, err := l.Handle(ctx, fresh)
	if err != nil {
		return err
	}
	return l.Transact(ctx, func(tx *Tx) error {
		if err := markHandled(ctx, tx, l.Name, keys); err != nil {
			return err
		}
		if save == nil {
			return nil
		}
		return save(ctx, tx)
	})
}

func (l *consumerLoop) finish(ctx context.Context, batch []*Message) {
	for _, m := range batch {
		l.Metrics.Events.WithLabelValues(l.Name, "handled").Inc()
		l.Metrics.Lag.WithLabelValues(l.Name).Observe(time.Since(m.Arrived).Seconds())
		l.acknowledge(ctx, m)
	}
}

// acknowledge removes a finished message from its queue. If that fails it is redelivered, which is harmless.
func (l *consumerLoop) acknowledge(ctx context.Context, m *Message) {
	if !m.Erase {
		_ = m.raw.Ack()
		return
	}
	erasing, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	if err := l.stream.SecureDeleteMsg(erasing, m.sequence); err != nil {
		l.Logger.Warn("erase a message that held a secret", "subject", m.Subject, "error", err)
		returnToQueue(m)
	}
}

func returnToQueue(batch ...*Message) {
	for _, m := range batch {
		_ = m.raw.Nak() // unanswered, it comes back after ackWait
	}
}
