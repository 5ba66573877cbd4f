package bus

import (
	"context"
	"fmt"
	"slices"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/pkg/events"
)

// headerRoom is what a message's headers may add to its payload.
const headerRoom = 512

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
	for _, r := range b.relays {
		if slices.ContainsFunc(tx.outgoing, r.carries) {
			loop.Signal(r.wake)
		}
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
