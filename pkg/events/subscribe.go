package events

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cairn/cairn/internal/lib/cloudevent"
)

const (
	redeliveryDelay = time.Second
	handBackTime    = 2 * time.Second
	prefetch        = 8
)

// Subscribe calls handle for each memory.stored, memory.retired and memory.proposed event of a subscription,
// one at a time, until ctx ends.
//
// Create the subscription first, with the same token, at PUT /subscriptions/{name}. It remembers its place for 30 days.
// An event comes again if handle returns an error or takes over a minute, and may repeat anyway, always with the same id.
func (c *Conn) Subscribe(ctx context.Context, project, name string, handle func(context.Context, event.Event) error) error {
	consumer, err := c.js.Consumer(ctx, StreamEvents, cloudevent.SubscriberConsumer(project, name))
	if err != nil {
		return fmt.Errorf("open subscription %s of %s (has this token created it?): %w", name, project, c.explain(err))
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessages(prefetch), jetstream.WithMessagesErrOnMissingHeartbeat(false))
	if err != nil {
		return fmt.Errorf("read subscription %s: %w", name, err)
	}
	defer handBack(messages)
	for ctx.Err() == nil {
		message, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil && ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return fmt.Errorf("read subscription %s: %w", name, errors.Join(err, c.conn.LastError()))
		}
		e, err := cloudevent.Decode(message.Headers(), message.Data())
		switch {
		case err != nil || message.Subject() != Subject(project, e.Type()) || e.Source() != "/cairn/"+project:
			err = message.Term() // not one of Cairn's announcements
		case handle(ctx, e) != nil:
			err = message.NakWithDelay(redeliveryDelay)
		default:
			err = message.Ack()
		}
		if errors.Is(err, nats.ErrConnectionClosed) {
			return fmt.Errorf("acknowledge an event of subscription %s: %w", name, err)
		}
	}
	return nil
}

// handBack returns what was fetched ahead and not handled, which the next reader would otherwise wait a minute for.
func handBack(messages jetstream.MessagesContext) {
	messages.Drain()
	ctx, cancel := context.WithTimeout(context.Background(), handBackTime)
	defer cancel()
	var unread []jetstream.Msg
	for {
		message, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			break
		}
		unread = append(unread, message)
	}
	for _, message := range unread {
		_ = message.Nak() // unanswered, it comes again anyway
	}
}
