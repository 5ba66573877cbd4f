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

// maxInFlight bounds the requests of one operation that a replica works on at once.
const maxInFlight = 64

// Server answers a service's operations. Replicas share the requests.
type Server struct {
	conn     *nats.Conn
	logger   *slog.Logger
	handlers map[string]func(*nats.Msg) ([]byte, error)
	// abandoned ends when the time to drain is up.
	abandoned context.Context
}

// NewServer returns a Server with no operations.
func NewServer(conn *nats.Conn, logger *slog.Logger) *Server {
	return &Server{conn: conn, logger: logger, handlers: map[string]func(*nats.Msg) ([]byte, error){}}
}

// Handle adds an operation. Call it before Run.
func Handle[In, Out any](s *Server, op Op[In, Out], handler func(context.Context, auth.Caller, In) (Out, error)) {
	s.handlers[op.subject()] = func(request *nats.Msg) (reply []byte, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		var caller auth.Caller
		var in In
		if err := errors.Join(json.Unmarshal([]byte(request.Header.Get(callerHeader)), &caller), json.Unmarshal(request.Data, &in)); err != nil {
			return nil, apierr.Invalid("decode %s: %v", op.Name, err)
		}
		ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(op.Timeout, defaultTimeout))
		defer cancel()
		defer context.AfterFunc(s.abandoned, cancel)()
		out, err := handler(ctx, caller, in)
		if err != nil {
			return nil, err
		}
		return encode(out)
	}
}

// Run answers requests until ctx ends, and then finishes those in hand. It calls ready once it is listening.
func (s *Server) Run(ctx context.Context, ready func()) error {
	var abandon context.CancelFunc
	s.abandoned, abandon = context.WithCancel(context.Background())
	defer abandon()
	var running sync.WaitGroup
	defer running.Wait()
	for subject, handler := range s.handlers {
		slots := make(chan struct{}, maxInFlight)
		subscription, err := s.conn.QueueSubscribe(subject, "cairn", func(request *nats.Msg) {
			slots <- struct{}{}
			running.Go(func() {
				defer func() { <-slots }()
				s.answer(request, handler)
			})
		})
		if err != nil {
			return fmt.Errorf("subscribe to %s: %w", subject, err)
		}
		running.Add(1)
		subscription.SetClosedHandler(func(string) { running.Done() })
		defer func() { _ = subscription.Unsubscribe() }()
	}
	_ = s.conn.Flush() // while NATS is down, the subscriptions are sent on reconnecting
	ready()
	<-ctx.Done()
	time.AfterFunc(loop.DrainTime, abandon)
	return nil
}

func (s *Server) answer(request *nats.Msg, handler func(*nats.Msg) ([]byte, error)) {
	if !IsInbox(request.Reply) {
		return
	}
	body, err := handler(request)
	if err == nil && int64(len(body)) > s.conn.MaxPayload() {
		err = apierr.TooLarge("the reply is %d bytes, and the limit is 8 MiB: ask for less", len(body))
	}
	reply := &nats.Msg{Data: body}
	if err != nil {
		shown := Public(err, s.logger.With("operation", request.Subject))
		reply.Header, reply.Data = nats.Header{statusHeader: {strconv.Itoa(shown.Status)}}, []byte(shown.Detail)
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
