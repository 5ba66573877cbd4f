package bus

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// CAIRN_IN has no backlog, since what it holds may have secrets. Two things keep a live event from waiting there.
// A large batch goes in no faster than ingest takes it out. And when a publisher has filled the queue all the same,
// ingest lets the other projects' events overtake.

const (
	// paceBatch is how many events of a large batch go in at a time, and how many may be waiting when they do.
	paceBatch = 8
	// paceWait is the longest wait before each.
	paceWait = 250 * time.Millisecond

	overtakeInterval = 20 * time.Millisecond
	// mostOvertakers bounds the subjects whose events overtake at one look.
	mostOvertakers = 16
)

// PublishPaced is Publish for CAIRN_IN. It returns the first refusal, and sends nothing after it.
func (b *Bus) PublishPaced(ctx context.Context, messages []*nats.Msg) error {
	draining := len(messages) > paceBatch
	for batch := range slices.Chunk(messages, paceBatch) {
		draining = draining && b.awaitRoom(ctx)
		for _, err := range b.Publish(ctx, batch...) {
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// awaitRoom waits a little for CAIRN_IN to be short. It reports false if nothing takes from it, so that waiting is no use.
func (b *Bus) awaitRoom(ctx context.Context) (draining bool) {
	ctx, cancel := context.WithTimeout(ctx, paceWait)
	defer cancel()
	for first := uint64(0); ; time.Sleep(5 * time.Millisecond) {
		stream, err := b.JetStream.Stream(ctx, string(In))
		if err != nil {
			return draining
		}
		state := stream.CachedInfo().State
		if state.Msgs <= paceBatch {
			return true
		}
		draining = draining || first != 0 && state.FirstSeq > first
		first = state.FirstSeq
	}
}

// letOthersOvertake handles, out of turn, the subjects that have few events waiting while another has most of them.
// Another replica may be given the same events, which is harmless. If anything fails, they wait their turn.
func (l *consumerLoop) letOthersOvertake(ctx context.Context) {
	if time.Since(l.overtakenAt) < overtakeInterval {
		return
	}
	defer func() { l.overtakenAt = time.Now() }()
	reading, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	info, err := l.stream.Info(reading, jetstream.WithSubjectFilter(">"))
	if err != nil {
		return
	}
	var few []string
	var inFew uint64
	for subject, count := range info.State.Subjects {
		if count <= uint64(l.BatchSize) {
			few, inFew = append(few, subject), inFew+count
		}
	}
	if 2*inFew > info.State.Msgs {
		return
	}
	var waiting []*Message
	for _, subject := range few[:min(len(few), mostOvertakers)] {
		waiting = append(waiting, l.readSubject(reading, subject)...)
	}
	l.workOn(ctx, l.decodeAll(ctx, waiting))
}

// readSubject reads up to a batch of a subject's messages, oldest first, without the consumer.
func (l *consumerLoop) readSubject(ctx context.Context, subject string) (messages []*Message) {
	for next := uint64(1); len(messages) < l.BatchSize; {
		read, err := l.stream.GetMsg(ctx, next, jetstream.WithGetMsgSubject(subject))
		if err != nil {
			break
		}
		messages = append(messages, &Message{
			Subject: subject, header: read.Header, payload: read.Data, sequence: read.Sequence, stored: read.Time, holder: outOfTurn{l.stream},
		})
		next = read.Sequence + 1
	}
	return messages
}

// outOfTurn holds the messages that were read without the consumer, which will deliver them unless they are removed.
type outOfTurn struct{ stream jetstream.Stream }

func (o outOfTurn) remove(ctx context.Context, batch []*Message) error {
	for _, m := range batch {
		remove := o.stream.DeleteMsg
		if m.Erase {
			remove = o.stream.SecureDeleteMsg
		}
		// It is unsuccessful if the message has been finished meanwhile.
		if err := remove(ctx, m.sequence); err != nil && !errors.Is(err, jetstream.ErrMsgDeleteUnsuccessful) {
			return err
		}
	}
	return nil
}

func (outOfTurn) keep(context.Context, []*Message)     {}
func (outOfTurn) giveBack(context.Context, []*Message) {}
