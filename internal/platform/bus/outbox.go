package bus

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/pkg/events"
)

const (
	relayBatch = 256
	// relaySweep finds the rows of a process that died; a live one wakes its relay as it commits.
	relaySweep = 2 * time.Second
	// headerRoom is what a message's headers may add to its payload.
	headerRoom = 512
)

// Tx is a transaction whose events are published if, and only if, it commits.
type Tx struct {
	pgx.Tx
	outgoing  []*nats.Msg
	committed []func()
}

// Emit queues data for the next stage. Each origin may be emitted to a queue once: a repeat is dropped as a duplicate.
func (tx *Tx) Emit(q Queue, origin Origin, data any) error {
	e, err := origin.Event(q.EventType(), data)
	if err != nil {
		return err
	}
	return tx.EmitEvent(q.Subject(origin.Project), e)
}

// EmitEvent queues any event for a subject that a stream holds.
func (tx *Tx) EmitEvent(subject string, e event.Event) error {
	message, err := Encode(subject, e)
	if err != nil {
		return err
	}
	if len(message.Data) > events.MaxMessageBytes-headerRoom {
		return apierr.TooLarge("%s is %d bytes, and a NATS message holds 8 MiB", e.Type(), len(message.Data))
	}
	tx.outgoing = append(tx.outgoing, message)
	return nil
}

// AfterCommit runs f once the transaction has committed: the place for logs, progress events and wake-ups.
func (tx *Tx) AfterCommit(f func()) { tx.committed = append(tx.committed, f) }

// Transact runs work in a transaction, saves what it emitted in the same one, and wakes the relay.
func (b *Bus) Transact(ctx context.Context, work func(*Tx) error) error {
	tx := &Tx{}
	err := pgx.BeginFunc(ctx, b.db, func(inner pgx.Tx) error {
		tx.Tx = inner
		if err := work(tx); err != nil {
			return err
		}
		return tx.saveOutgoing(ctx)
	})
	if err != nil {
		return err
	}
	if len(tx.outgoing) > 0 {
		loop.Signal(b.wakeRelay)
	}
	for _, f := range tx.committed {
		f()
	}
	return nil
}

func (tx *Tx) saveOutgoing(ctx context.Context) error {
	if len(tx.outgoing) == 0 {
		return nil
	}
	var subjects, ids []string
	var payloads [][]byte
	for _, message := range tx.outgoing {
		subjects = append(subjects, message.Subject)
		ids = append(ids, message.Header.Get(nats.MsgIdHdr))
		payloads = append(payloads, message.Data)
	}
	const insert = `INSERT INTO outbox (subject, message_id, payload) SELECT * FROM unnest($1::text[], $2::text[], $3::bytea[])`
	if _, err := tx.Exec(ctx, insert, subjects, ids, payloads); err != nil {
		return fmt.Errorf("write the outbox: %w", err)
	}
	return nil
}

// Relay publishes outbox rows until ctx ends. Any number of processes may run it.
func (b *Bus) Relay(ctx context.Context) error {
	return loop.Repeat(ctx, loop.Job{
		Name: "publish from the outbox", Logger: b.logger, Wake: b.wakeRelay,
		Step: func(ctx context.Context) (time.Duration, error) {
			sent, err := b.relayOnce(ctx)
			if sent == relayBatch {
				return 0, err // more may be waiting
			}
			return relaySweep, err
		},
	})
}

// relayOnce publishes a batch of rows, and deletes those that JetStream has acknowledged.
func (b *Bus) relayOnce(ctx context.Context) (int, error) {
	var sent []int64
	var refusal error
	err := pgx.BeginFunc(ctx, b.db, func(tx pgx.Tx) error {
		ids, messages, err := claimOutgoing(ctx, tx)
		if err != nil || len(messages) == 0 {
			return err
		}
		for i, err := range b.Publish(ctx, messages...) {
			if err == nil {
				sent = append(sent, ids[i])
			}
			refusal = cmp.Or(refusal, err)
		}
		// Losing this delete in a crash only repeats a message, so it need not wait for the disk.
		const remove = `WITH gone AS (DELETE FROM outbox WHERE id = ANY($1)) SELECT set_config('synchronous_commit', 'off', true)`
		_, err = tx.Exec(ctx, remove, sent)
		return err
	})
	return len(sent), cmp.Or(err, refusal)
}

// claimOutgoing locks the oldest rows that no other relay has.
func claimOutgoing(ctx context.Context, tx pgx.Tx) (ids []int64, messages []*nats.Msg, err error) {
	const claim = `SELECT id, subject, message_id, payload FROM outbox ORDER BY id LIMIT $1 FOR UPDATE SKIP LOCKED`
	var id int64
	var subject, messageID string
	var payload []byte
	rows, _ := tx.Query(ctx, claim, relayBatch)
	_, err = pgx.ForEachRow(rows, []any{&id, &subject, &messageID, &payload}, func() error {
		ids = append(ids, id)
		messages = append(messages, cloudevent.Message(subject, messageID, payload))
		return nil
	})
	return ids, messages, err
}
