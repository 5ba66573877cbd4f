package rpc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/store/auth"
)

// Server answers a service's operations. Replicas share the requests.
type Server struct {
	conn     *nats.Conn
	logger   *slog.Logger
	handlers map[string]handler
}

// handler answers one operation. Its context ends when the time to drain is up.
type handler func(ctx context.Context, caller auth.Caller, request []byte) (reply []byte, err error)

// NewServer returns a Server with no operations.
func NewServer(conn *nats.Conn, logger *slog.Logger) *Server {
	return &Server{conn: conn, logger: logger, handlers: map[string]handler{}}
}

// Handle adds an operation. Call it before Run.
func Handle[In, Out any](s *Server, op Op[In, Out], handle func(context.Context, auth.Caller, In) (Out, error)) {
	s.handlers[op.subject()] = func(ctx context.Context, caller auth.Caller, request []byte) (reply []byte, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		var in In
		if err := json.Unmarshal(request, &in); err != nil {
			return nil, apierr.Invalid("decode %s: %v", op.Name, err)
		}
		ctx, cancel := context.WithTimeout(ctx, cmp.Or(op.Timeout, defaultTimeout))
		defer cancel()
		out, err := handle(ctx, caller, in)
		if err != nil {
			return nil, err
		}
		return encode(out)
	}
}

// Run answers requests until ctx ends, and then finishes those in hand. It calls ready once it is listening.
func (s *Server) Run(ctx context.Context, ready func()) error {
	working, abandon := context.WithCancel(context.Background())
	defer abandon()
	stopping, stop := context.WithCancel(ctx)
	var listening sync.WaitGroup
	defer listening.Wait()
	defer stop()
	for subject, handle := range s.handlers {
		slots := NewSlots()
		subscription, err := s.conn.QueueSubscribe(subject, "cairn", func(request *nats.Msg) { s.take(working, slots, request, handle) })
		if err != nil {
			return fmt.Errorf("subscribe to %s: %w", subject, err)
		}
		listening.Go(func() {
			<-stopping.Done()
			_ = subscription.Unsubscribe() // it fails only when the connection is gone
			slots.Close()
		})
	}
	_ = s.conn.Flush() // while NATS is down, the subscriptions are sent on reconnecting
	ready()
	<-ctx.Done()
	time.AfterFunc(loop.DrainTime, abandon)
	return nil
}

// take answers a request in one of its project's slots.
func (s *Server) take(ctx context.Context, slots *Slots, request *nats.Msg, handle handler) {
	if !IsInbox(request.Reply) {
		return
	}
	var caller auth.Caller
	if err := json.Unmarshal([]byte(request.Header.Get(callerHeader)), &caller); err != nil {
		s.reply(request, nil, apierr.Invalid("decode the caller of %s: %v", request.Subject, err))
		return
	}
	err := slots.Go(ctx, caller.Project, len(request.Data), func() {
		body, err := handle(ctx, caller, request.Data)
		s.reply(request, body, err)
	})
	if err != nil {
		s.reply(request, nil, err)
	}
}

func (s *Server) reply(request *nats.Msg, body []byte, err error) {
	if err == nil && int64(len(body)) > s.conn.MaxPayload() {
		err = apierr.TooLarge("the reply is %d bytes, and the limit is 8 MiB: ask for less", len(body))
	}
	reply := &nats.Msg{Data: body}
	if err != nil {
		shown := Public(err, s.logger.With("operation", request.Subject))
		reply.Header = nats.Header{statusHeader: {strconv.Itoa(shown.Status)}}
		reply.Data = []byte(shown.Detail)
	}
	_ = request.RespondMsg(reply) // the caller times out
}

// IsInbox reports whether a reply subject is safe to answer: any other would let a client make a service publish for it.
func IsInbox(subject string) bool { return strings.HasPrefix(subject, nats.InboxPrefix) }

// Public returns what a caller may be told of err. It logs what it hides.
func Public(err error, logger *slog.Logger) *apierr.Error {
	if known, ok := errors.AsType[*apierr.Error](err); ok {
		return known
	}
	if bus.IsOutage(err) {
		logger.Warn("request met an outage", "error", err)
		return &apierr.Error{Status: http.StatusServiceUnavailable, Detail: "Postgres, NATS or the model is unavailable: try again shortly"}
	}
	logger.Error("request failed", "error", err)
	return &apierr.Error{Status: http.StatusInternalServerError, Detail: "internal error: the server's log has the cause"}
}
