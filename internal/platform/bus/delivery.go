package bus

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/loop"
)

const maxFailures = 5

// errRaced means that another replica finished one of the batch's events first.
var errRaced = apierr.Unavailable("another replica handled the same event")

// work settles every message of a fetch, or hands it back if the process is stopping.
func (l *consumerLoop) work(ctx context.Context, fetched []jetstream.Msg) {
	defer extend(fetched)()
	var batch []*Message
	for _, raw := range fetched {
		m, err := decode(l.Queue, raw)
		switch {
		case err == nil:
			batch = append(batch, m)
		case isServerReply(raw):
			l.Logger.Warn("dropped a NATS reply that a client addressed to a stream", "subject", raw.Subject())
			l.release(ctx, m)
		default:
			l.bury(ctx, m, err)
		}
	}
	if len(batch) > 0 {
		l.deliver(ctx, batch)
	}
}

func (l *consumerLoop) deliver(ctx context.Context, batch []*Message) {
	var backoff loop.Backoff
	for failures := 1; ; failures++ {
		err := l.outlast(func() error { return l.attempt(ctx, batch) })
		status := apierr.Status(err)
		switch {
		case err == nil:
			for _, m := range batch {
				l.Metrics.Events.WithLabelValues(l.Name, "handled").Inc()
				l.Metrics.Lag.WithLabelValues(l.Name).Observe(time.Since(m.Arrived).Seconds())
				l.release(ctx, m)
			}
		case IsOutage(err):
			handBack(batch...)
		case len(batch) > 1:
			for _, m := range batch {
				l.deliver(ctx, []*Message{m})
			}
		case status == http.StatusUnprocessableEntity || status == http.StatusRequestEntityTooLarge || failures == maxFailures:
			l.bury(ctx, batch[0], err)
		case backoff.Wait(l.stopping):
			continue
		default:
			handBack(batch...)
		}
		return
	}
}

// outlast repeats step through an outage. It returns an outage only when the process is stopping.
func (l *consumerLoop) outlast(step func() error) error {
	paused := l.Metrics.Paused.WithLabelValues(l.Name)
	defer paused.Set(0)
	var backoff loop.Backoff
	for {
		err := step()
		if err == nil || !IsOutage(err) {
			if backoff.Waited() {
				l.Logger.Info("resumed", "queue", l.Queue)
			}
			return err
		}
		if errors.Is(err, errRaced) {
			continue
		}
		if paused.Set(1); !backoff.Waited() && l.stopping.Err() == nil {
			l.Logger.Warn("paused by an outage", "queue", l.Queue, "error", err)
		}
		if !backoff.Wait(l.stopping) {
			return err
		}
	}
}

func (l *consumerLoop) attempt(ctx context.Context, batch []*Message) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			l.Logger.Error("handler panicked", "stack", string(debug.Stack()))
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	if l.Forward != nil {
		return l.Forward(ctx, batch)
	}
	fresh, keys, err := l.unseen(ctx, batch)
	if err == nil && len(fresh) > 0 {
		err = l.handleFresh(ctx, fresh, keys)
	}
	if err != nil || l.Repeats == nil || len(fresh) == len(batch) {
		return err
	}
	return l.Repeats(ctx, slices.DeleteFunc(slices.Clone(batch), func(m *Message) bool { return slices.Contains(fresh, m) }))
}

// handleFresh does the work for messages that the inbox has not seen, and saves it together with their keys.
func (l *consumerLoop) handleFresh(ctx context.Context, fresh []*Message, keys []string) error {
	save, err := l.Handle(ctx, fresh)
	if err != nil {
		return err
	}
	return l.Transact(ctx, func(tx *Tx) error {
		marked, err := tx.Exec(ctx, `INSERT INTO inbox (consumer, key) SELECT $1, unnest($2::text[]) ON CONFLICT DO NOTHING`, l.Name, keys)
		if err != nil {
			return fmt.Errorf("write the inbox: %w", err)
		}
		if int(marked.RowsAffected()) != len(keys) {
			return errRaced
		}
		if save == nil {
			return nil
		}
		return save(ctx, tx)
	})
}

// unseen drops the messages that the inbox, or an earlier message of the batch, already accounts for.
func (l *consumerLoop) unseen(ctx context.Context, batch []*Message) (fresh []*Message, freshKeys []string, err error) {
	keys := make([]string, len(batch))
	for i, m := range batch {
		keys[i] = m.Key()
	}
	rows, _ := l.db.Query(ctx, `SELECT key FROM inbox WHERE consumer = $1 AND key = ANY($2)`, l.Name, keys)
	seen, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, nil, fmt.Errorf("read the inbox: %w", err)
	}
	for i, m := range batch {
		if !slices.Contains(seen, keys[i]) && !slices.Contains(freshKeys, keys[i]) {
			fresh, freshKeys = append(fresh, m), append(freshKeys, keys[i])
		}
	}
	slices.Sort(freshKeys) // replicas that lock keys in one order cannot deadlock
	return fresh, freshKeys, nil
}

// release removes a finished message from its queue. If that fails it is redelivered, which is harmless.
func (l *consumerLoop) release(ctx context.Context, m *Message) {
	if !m.Erase {
		_ = m.raw.Ack()
		return
	}
	erasing, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	if err := l.stream.SecureDeleteMsg(erasing, m.sequence); err != nil {
		l.Logger.Warn("erase a message that held a secret", "subject", m.Subject, "error", err)
		handBack(m)
	}
}

func handBack(batch ...*Message) {
	for _, m := range batch {
		_ = m.raw.Nak() // unanswered, it comes back after ackWait
	}
}
