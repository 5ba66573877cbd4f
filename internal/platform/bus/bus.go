package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/metrics"
	"github.com/cairn/cairn/internal/store/db"
)

const (
	publishTimeout = 10 * time.Second
	// errStoreFailed is JetStream's code for a message that a full stream refused.
	errStoreFailed jetstream.ErrorCode = 10077
)

// Bus is one process's connection to NATS, with the database that its inbox and outbox live in.
type Bus struct {
	Conn      *nats.Conn
	JetStream jetstream.JetStream
	// Metrics are the process's.
	Metrics *metrics.Set
	// StorageFault returns why the queues cannot store anything just now, or nil. An embedded NATS supplies it.
	StorageFault func() error
	// RepairStorage, if set, has the queues' files checked and their losses reported. An embedded NATS supplies it.
	RepairStorage func()

	db     *pgxpool.Pool
	logger *slog.Logger
	relays []*relay
	// unanswered is set while JetStream has not answered the latest publish.
	unanswered atomic.Bool
	// maxBytes is what a stream may hold.
	maxBytes int64
	shares   shares
}

// New wraps a connection. Run Relay beside the services that use it.
func New(conn *nats.Conn, pool *pgxpool.Pool, logger *slog.Logger) (*Bus, error) {
	js, err := jetstream.New(conn, jetstream.WithPublishAsyncTimeout(publishTimeout), jetstream.WithPublishAsyncMaxPending(16384))
	if err != nil {
		return nil, fmt.Errorf("open JetStream: %w", err)
	}
	return &Bus{
		Conn: conn, JetStream: js, Metrics: metrics.New(), StorageFault: func() error { return nil },
		db: pool, logger: logger, relays: newRelays(),
	}, nil
}

// Publish sends messages together and waits until each is durable or refused. It returns an error, or nil, for each.
func (b *Bus) Publish(ctx context.Context, messages ...*nats.Msg) []error {
	if fault := b.StorageFault(); fault != nil {
		return slices.Repeat([]error{apierr.Unavailable("%v", fault)}, len(messages))
	}
	results := make([]error, len(messages))
	futures := make([]jetstream.PubAckFuture, len(messages))
	for i, message := range messages {
		futures[i], results[i] = b.JetStream.PublishMsgAsync(message)
	}
	for i, message := range messages {
		if results[i] == nil {
			results[i] = b.awaitStored(ctx, futures[i])
		}
		results[i] = publishError(message, results[i])
	}
	return results
}

func (b *Bus) awaitStored(ctx context.Context, future jetstream.PubAckFuture) (err error) {
	select {
	case <-future.Ok():
	case err = <-future.Err():
	case <-ctx.Done():
		return ctx.Err()
	}
	b.unanswered.Store(errors.Is(err, jetstream.ErrAsyncPublishTimeout))
	return err
}

// PublishFault returns why events are not being taken, as far as this process knows, or nil.
func (b *Bus) PublishFault() error {
	if fault := b.StorageFault(); fault != nil || !b.unanswered.Load() {
		return fault
	}
	return errors.New("NATS did not answer the latest event: see its log, and if its disk was full, restart it")
}

func publishError(message *nats.Msg, err error) error {
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, nats.ErrMaxPayload), refused && refusal.Code == http.StatusBadRequest:
		return apierr.TooLarge("the event is %d bytes, and a NATS message holds 8 MiB: %v", len(message.Data), err)
	case refused && refusal.ErrorCode == errStoreFailed:
		return apierr.Unavailable("the stream for %s is full (%s): wait for it to drain, or raise stream_max_bytes", message.Subject, refusal.Description)
	default:
		return apierr.Unavailable("publish to %s: %v", message.Subject, err)
	}
}

// outageError is how a package that the bus does not know, such as the model's, marks its outages.
type outageError interface {
	error
	Outage()
}

// IsOutage reports whether err is a dependency's trouble, to be waited out, rather than the fault of the work in hand.
func IsOutage(err error) bool {
	if _, marked := errors.AsType[outageError](err); marked {
		return true
	}
	for _, outage := range []error{
		db.ErrLockLost, context.Canceled, context.DeadlineExceeded,
		nats.ErrTimeout, nats.ErrNoResponders, nats.ErrConnectionClosed, nats.ErrDisconnected, nats.ErrReconnectBufExceeded,
	} {
		if errors.Is(err, outage) {
			return true
		}
	}
	return apierr.Status(err) == http.StatusServiceUnavailable || db.IsOutage(err)
}
