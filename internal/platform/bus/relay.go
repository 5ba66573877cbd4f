package bus

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/lib/loop"
)

const (
	relayBatch = 256
	// relaySweep finds the rows of a process that died; a live one wakes its relay as it commits.
	relaySweep = 5 * time.Second
)

// relay publishes the outbox's rows for one stream, so that a full stream holds up no other.
type relay struct {
	// work is set for the rows that go to the committer's queue. The rest are announcements.
	work bool
	wake chan struct{}
}

func newRelays() []*relay {
	return []*relay{{work: true, wake: make(chan struct{}, 1)}, {work: false, wake: make(chan struct{}, 1)}}
}

func (r *relay) carries(message *nats.Msg) bool {
	return strings.HasPrefix(message.Subject, internalPrefix) == r.work
}

// Relay publishes outbox rows until ctx ends. Any number of processes may run it.
func (b *Bus) Relay(ctx context.Context) error {
	var group errgroup.Group
	for _, r := range b.relays {
		step := func(ctx context.Context) (time.Duration, error) {
			sent, err := b.relayOnce(ctx, r)
			if sent == relayBatch {
				return 0, err // more may be waiting
			}
			return relaySweep, err
		}
		group.Go(func() error {
			return loop.Repeat(ctx, loop.Job{Name: "publish from the outbox", Logger: b.logger, Wake: r.wake, Step: step})
		})
	}
	return group.Wait()
}

// relayOnce publishes a batch of rows, and deletes those that JetStream has acknowledged.
func (b *Bus) relayOnce(ctx context.Context, r *relay) (int, error) {
	var sent []int64
	var refusal error
	err := pgx.BeginFunc(ctx, b.db, func(tx pgx.Tx) error {
		ids, messages, err := r.claim(ctx, tx)
		if err != nil || len(messages) == 0 {
			return err
		}
		for i, err := range b.Publish(ctx, messages...) {
			if err == nil {
				sent = append(sent, ids[i])
			}
			refusal = cmp.Or(refusal, err)
		}
		const remove = `WITH gone AS (DELETE FROM outbox WHERE id = ANY($1)) SELECT ` + withoutWaiting
		_, err = tx.Exec(ctx, remove, sent)
		return err
	})
	return len(sent), cmp.Or(err, refusal)
}

// claim locks the oldest rows that no other relay has.
func (r *relay) claim(ctx context.Context, tx pgx.Tx) (ids []int64, messages []*nats.Msg, err error) {
	const claim = `SELECT id, subject, message_id, payload FROM outbox WHERE starts_with(subject, '` + internalPrefix + `') = $2
		ORDER BY id LIMIT $1 FOR UPDATE SKIP LOCKED`
	var id int64
	var subject, messageID string
	var payload []byte
	rows, _ := tx.Query(ctx, claim, relayBatch, r.work)
	_, err = pgx.ForEachRow(rows, []any{&id, &subject, &messageID, &payload}, func() error {
		ids = append(ids, id)
		messages = append(messages, cloudevent.Message(subject, messageID, payload))
		return nil
	})
	return ids, messages, err
}
