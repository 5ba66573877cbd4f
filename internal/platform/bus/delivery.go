package bus

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"time"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/loop"
)

// maxFailures is how often a message may fail, outages apart, before it becomes a dead letter.
const maxFailures = 5

// decodeAll returns the messages that are events, and disposes of the others.
func (l *consumerLoop) decodeAll(ctx context.Context, messages []*Message) (batch []*Message) {
	for _, m := range messages {
		err := m.decode(l.Queue)
		switch {
		case err == nil:
			batch = append(batch, m)
		case m.isServerReply():
			l.Logger.Warn("dropped a NATS reply that a client addressed to a stream", "subject", m.Subject)
			l.acknowledge(ctx, m)
		default:
			l.deadLetter(ctx, m, err)
		}
	}
	return batch
}

// workOn sees to it that each message is handled, becomes a dead letter, or goes back to its holder.
func (l *consumerLoop) workOn(ctx context.Context, batch []*Message) {
	if len(batch) == 0 {
		return
	}
	stop := keepInProgress(ctx, slices.Clone(batch))
	defer stop()
	l.deliver(ctx, batch)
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
			giveBack(ctx, batch)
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
			giveBack(ctx, batch)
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
	var backoff loop.Backoff
	for {
		err := step()
		if errors.Is(err, errHandledElsewhere) {
			continue // the inbox now knows of it
		}
		if err == nil || !IsOutage(err) || l.stopping.Err() != nil {
			return err
		}
		if !backoff.Waited() {
			resume := l.pause(err)
			defer resume()
		}
		if !backoff.Wait(l.stopping) {
			return err
		}
	}
}

// pause reports an outage once, however many batches meet it.
func (l *consumerLoop) pause(cause error) (resume func()) {
	gauge := l.Metrics.Paused.WithLabelValues(l.Name)
	l.pauseMu.Lock()
	defer l.pauseMu.Unlock()
	l.paused++
	if l.paused == 1 {
		gauge.Set(1)
		l.Logger.Warn("paused by an outage", "queue", l.Queue, "error", cause)
	}
	return func() {
		l.pauseMu.Lock()
		defer l.pauseMu.Unlock()
		l.paused--
		if l.paused == 0 && l.stopping.Err() == nil {
			gauge.Set(0)
			l.Logger.Info("resumed", "queue", l.Queue)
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
	project, keys := fresh[0].Project, keysOf(fresh) // before the handler, which may reorder its batch
	save, err := l.Handle(ctx, fresh)
	if err != nil {
		return err
	}
	return l.Transact(ctx, func(tx *Tx) error {
		if err := markHandled(ctx, tx, l.Name, project, keys); err != nil {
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
	}
	l.acknowledge(ctx, batch...)
}
