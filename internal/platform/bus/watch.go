package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cairn/cairn/internal/lib/loop"
)

const (
	watchInterval = 4 * time.Second
	// stuckLooks is how many looks in a row must find the same message passed over. One may just catch its removal.
	stuckLooks = 3
)

// Watcher looks for what NATS does not report: a queue that has lost its end, and a consumer that has passed over
// messages which are still queued. Any number may run.
type Watcher struct {
	bus   *Bus
	stuck map[Queue]stuckMessage
}

type stuckMessage struct {
	sequence uint64
	looks    int
}

// NewWatcher returns a Watcher that has not looked yet.
func (b *Bus) NewWatcher() *Watcher { return &Watcher{bus: b, stuck: map[Queue]stuckMessage{}} }

// Run looks until ctx ends.
func (w *Watcher) Run(ctx context.Context) error {
	return loop.Repeat(ctx, loop.Job{Name: "check the queues", Logger: w.bus.logger, Step: loop.Every(watchInterval, w.Look)})
}

// Look checks each queue once. Call it before anything is published, since a queue that was cut reuses its sequence numbers.
func (w *Watcher) Look(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	// The marks are read first, so that none can be newer than the state that it is compared with.
	marks, err := w.bus.readMarks(ctx)
	if err != nil {
		return err
	}
	for _, q := range Queues() {
		stream, err := w.bus.JetStream.Stream(ctx, string(q))
		if err != nil {
			return fmt.Errorf("open stream %s: %w", q, err)
		}
		if err := w.bus.moveMark(ctx, q, marks[q], stream.CachedInfo()); err != nil {
			return err
		}
		if err := w.rebuildIfStuck(ctx, q, stream); err != nil {
			return err
		}
	}
	return w.bus.measureBacklog(ctx)
}

// mark is how far a queue had got when it was last looked at.
type mark struct {
	lastSequence, waiting uint64
	// oldest is when the first of the waiting messages was stored.
	oldest time.Time
}

func (b *Bus) readMarks(ctx context.Context) (map[Queue]mark, error) {
	marks := map[Queue]mark{}
	var q Queue
	var m mark
	rows, _ := b.db.Query(ctx, `SELECT queue, last_sequence, waiting, oldest FROM queue_marks`)
	_, err := pgx.ForEachRow(rows, []any{&q, &m.lastSequence, &m.waiting, &m.oldest}, func() error {
		marks[q] = m
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read the queues' marks: %w", err)
	}
	return marks, nil
}

// moveMark records a queue's state, and reports a loss if the queue is shorter than it was.
func (b *Bus) moveMark(ctx context.Context, q Queue, old mark, info *jetstream.StreamInfo) error {
	now := mark{lastSequence: info.State.LastSeq, waiting: info.State.Msgs, oldest: info.State.FirstTime}
	unchanged := now.lastSequence == old.lastSequence && now.waiting == old.waiting
	// A replicated stream mends itself from its peers, and a new leader may for a moment show an older state.
	if unchanged || info.Config.Replicas > 1 {
		return nil
	}
	const save = `INSERT INTO queue_marks (queue, last_sequence, waiting, oldest) VALUES ($1, $2, $3, $4)
		ON CONFLICT (queue) DO UPDATE SET last_sequence = $2, waiting = $3, oldest = $4 WHERE queue_marks.last_sequence = $5`
	return pgx.BeginFunc(ctx, b.db, func(tx pgx.Tx) error {
		saved, err := tx.Exec(ctx, save, q, now.lastSequence, now.waiting, now.oldest, old.lastSequence)
		if err != nil {
			return fmt.Errorf("save the mark of %s: %w", q, err)
		}
		anotherWatcherWasFirst := saved.RowsAffected() == 0
		if anotherWatcherWasFirst || now.lastSequence >= old.lastSequence || old.waiting == 0 {
			return nil
		}
		loss := Loss{Queue: q, Events: int(min(old.lastSequence-now.lastSequence, old.waiting)), Since: old.oldest, Until: time.Now()}
		if info.State.LastTime.After(loss.Since) {
			loss.Since = info.State.LastTime
		}
		return ReportLoss(ctx, tx, b.logger, loss)
	})
}

// rebuildIfStuck deletes a consumer that will never deliver its queue's first message. Its stage then makes a new one,
// which begins at that message. The inbox drops whatever had been handled.
func (w *Watcher) rebuildIfStuck(ctx context.Context, q Queue, stream jetstream.Stream) error {
	state := stream.CachedInfo().State
	before := w.stuck[q]
	delete(w.stuck, q)
	if state.Msgs == 0 {
		return nil
	}
	consumer, err := stream.Consumer(ctx, q.Stage())
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("read the consumer of %s: %w", q, err)
	}
	info := consumer.CachedInfo()
	believesItDone := info.AckFloor.Stream >= state.FirstSeq || info.NumPending == 0 && info.NumAckPending == 0
	if !believesItDone {
		return nil
	}
	looks := 1
	if before.sequence == state.FirstSeq {
		looks += before.looks
	}
	if looks < stuckLooks {
		w.stuck[q] = stuckMessage{sequence: state.FirstSeq, looks: looks}
		return nil
	}
	// NATS passes over a record that is damaged while it runs, without a word, and goes on counting it.
	if _, err := stream.GetMsg(ctx, state.FirstSeq); errors.Is(err, jetstream.ErrMsgNotFound) && w.bus.RepairStorage != nil {
		w.bus.logger.Error("a waiting event cannot be read", "queue", q, "sequence", state.FirstSeq)
		w.bus.RepairStorage()
		return nil
	}
	w.bus.logger.Warn("rebuilding a consumer that has passed over waiting events", "queue", q, "waiting", state.Msgs)
	return stream.DeleteConsumer(ctx, q.Stage())
}
