package bus

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// holder is where a message stays until it has been handled: its queue, or the backlog. A batch has one holder.
// A message that its holder hears nothing of for ackWait is delivered again.
type holder interface {
	remove(ctx context.Context, batch []*Message) error
	// keep says that the batch is still being worked on.
	keep(ctx context.Context, batch []*Message)
	giveBack(ctx context.Context, batch []*Message)
}

// queueHolder holds the messages that were fetched from a stream.
type queueHolder struct{ stream jetstream.Stream }

func (q queueHolder) remove(ctx context.Context, batch []*Message) (err error) {
	for _, m := range batch {
		if !m.Erase {
			_ = m.raw.Ack() // if this is lost, the message comes again, which is harmless
		} else if failed := q.stream.SecureDeleteMsg(ctx, m.sequence); failed != nil {
			err = errors.Join(err, failed)
			_ = m.raw.Nak()
		}
	}
	return err
}

func (queueHolder) keep(_ context.Context, batch []*Message) {
	for _, m := range batch {
		_ = m.raw.InProgress() // refused for those already settled
	}
}

func (queueHolder) giveBack(_ context.Context, batch []*Message) {
	for _, m := range batch {
		_ = m.raw.Nak()
	}
}

// acknowledge removes finished messages from their holder.
func (l *consumerLoop) acknowledge(ctx context.Context, batch ...*Message) {
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	if err := batch[0].holder.remove(ctx, batch); err != nil {
		l.Logger.Warn("finished events will be delivered again", "queue", l.Queue, "error", err)
	}
}

// giveBack lets another replica have the messages at once. It is called as the process stops, when ctx may have ended.
func giveBack(ctx context.Context, batch []*Message) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	batch[0].holder.giveBack(ctx, batch)
}

// keepInProgress keeps messages from being delivered again until the returned function is called.
func keepInProgress(ctx context.Context, batch []*Message) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		tick := time.NewTicker(ackWait / 4)
		defer tick.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-tick.C:
				batch[0].holder.keep(ctx, batch)
			}
		}
	}()
	return func() { cancel(); <-done }
}
