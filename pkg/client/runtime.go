package client

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/remote"
	"github.com/cairn/cairn/internal/client/spool"
	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	promptTimeout = 500 * time.Millisecond
	sendTimeout   = 10 * time.Second
	closeTimeout  = 2 * time.Second
	firstRetry    = 250 * time.Millisecond
	lastRetry     = 30 * time.Second
)

// Runtime is the client for an agent's own loop, which Cairn must never hold up. Its reads give nothing
// after half a second or on any error, and its events wait on disk for the server. It is safe for concurrent use.
type Runtime struct {
	client *Client
	logger *slog.Logger
	spool  spool.Spool
	wake   chan struct{}
	stop   context.CancelFunc
	done   chan struct{}
}

// Runtime starts sending in the background, first whatever an earlier Runtime left. Failures go to logger.
func (c *Client) Runtime(logger *slog.Logger) (*Runtime, error) {
	state, err := clientstate.Default()
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	r := &Runtime{
		client: c, logger: logger, wake: make(chan struct{}, 1), stop: stop, done: make(chan struct{}),
		// Events wait for the token and user that they were meant for, and no other.
		spool: spool.Open(state, c.http.URL+"\n"+c.http.Token+"\n"+c.http.UserID),
	}
	go r.deliver(ctx)
	return r, nil
}

// Cues is Client.Cues, with none in place of an error.
func (r *Runtime) Cues(ctx context.Context, request schema.CueRequest) schema.CueReply {
	return forPrompt(ctx, r, "cues", r.client.Cues, request)
}

// Briefing is Client.Briefing, with an empty one in place of an error.
func (r *Runtime) Briefing(ctx context.Context, request schema.BriefingRequest) schema.Briefing {
	return forPrompt(ctx, r, "briefing", r.client.Briefing, request)
}

// Context is Client.Context, with an empty one in place of an error.
func (r *Runtime) Context(ctx context.Context, request schema.ContextRequest) schema.ContextReply {
	return forPrompt(ctx, r, "context", r.client.Context, request)
}

func forPrompt[In, Out any](ctx context.Context, r *Runtime, what string, read func(context.Context, In) (Out, error), in In) (nothing Out) {
	ctx, cancel := context.WithTimeout(ctx, promptTimeout)
	defer cancel()
	out, err := read(ctx, in)
	if err != nil {
		r.logger.Warn("going on without Cairn's "+what, "error", err)
		return nothing
	}
	return out
}

// Publish keeps an event made by events.New on disk, and returns without waiting for the server.
// It fails only if the event cannot be kept: the spool holds 5,000 events and 64 MiB.
func (r *Runtime) Publish(e event.Event) error {
	encoded, err := r.client.http.Encode(scrubbable(e))
	if err == nil {
		_, err = r.spool.Put(encoded)
	}
	if err != nil {
		return fmt.Errorf("keep event %s in %s: %w", e.ID(), r.spool.Path(), err)
	}
	loop.Signal(r.wake)
	return nil
}

// Close tries for two seconds to send what is waiting, and says how many events it leaves for a later Runtime.
func (r *Runtime) Close() (unsent int) {
	r.stop()
	<-r.done
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	return r.flush(ctx)
}

func (r *Runtime) deliver(ctx context.Context) {
	defer close(r.done)
	backoff := loop.Backoff{First: firstRetry, Longest: lastRetry}
	for {
		var retry <-chan time.Time
		if r.flush(ctx) > 0 {
			retry = time.After(backoff.Next())
		} else {
			backoff.Reset()
		}
		select {
		case <-ctx.Done():
			return
		case <-r.wake:
		case <-retry:
		}
	}
}

func (r *Runtime) flush(ctx context.Context) (unsent int) {
	if _, err := r.spool.Flush(ctx, remote.Sender(r.client.http, sendTimeout)); err != nil && ctx.Err() == nil {
		r.logger.Warn("some events were not sent to Cairn", "kept_in", r.spool.Path(), "error", err)
	}
	return r.spool.Depth().Waiting
}
