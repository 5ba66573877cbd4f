package bus

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/domain/apierr"
)

// DeadLetter is an event that a stage gave up on.
type DeadLetter struct {
	ID        int64     `json:"id"`
	Consumer  string    `json:"consumer"`
	Project   string    `json:"project"`
	Subject   string    `json:"subject"`
	EventID   string    `json:"event_id"`
	Reason    string    `json:"reason"`
	CreatedAt time.Time `json:"created_at"`
	// Payload is the start of the redacted message.
	Payload string `json:"payload"`
}

// deadLetter saves m as a dead letter, and only then removes it from its queue.
func (l *consumerLoop) deadLetter(ctx context.Context, m *Message, reason error) {
	headers := map[string]string{}
	for name, values := range m.header {
		if len(values) > 0 && !strings.HasPrefix(name, "Nats-") {
			// As one line, since it may be only the name that marks the value as a secret.
			name, value, _ := strings.Cut(l.clean(m, name+": "+values[0]), ": ")
			headers[name] = value
		}
	}
	subject := l.clean(m, m.Subject)
	why := l.clean(m, reason.Error())
	payload := []byte(l.clean(m, string(m.payload)))
	for _, logged := range []*string{&m.ID, &m.Traceparent, &m.Project} {
		*logged = l.clean(m, *logged)
	}
	// A message that is delivered again has the same origin, and so makes no second dead letter.
	origin := fmt.Sprintf("%s/%d/%d", l.Queue, m.sequence, m.stored.UnixNano())

	const insert = `INSERT INTO dead_letters (origin, consumer, project, subject, event_id, headers, payload, reason)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (origin) DO NOTHING`
	err := l.retryThroughOutage(func() error {
		_, err := l.db.Exec(ctx, insert, origin, l.Name, m.Project, subject, m.ID, headers, payload, why)
		return err
	})
	if err != nil {
		l.Logger.Error("save a dead letter", "event", m.Origin, "error", err)
		return // left unanswered, so that it returns after ackWait rather than at once
	}
	l.Metrics.Events.WithLabelValues(l.Name, "dead_letter").Inc()
	l.Logger.Error("dead letter", "event", m.Origin, "reason", why)
	if l.Dead != nil {
		l.Dead(m, errors.New(why))
	}
	l.acknowledge(ctx, m)
}

// clean makes a part of m fit to be stored. If the part held a secret, it marks m to be erased from the disk.
func (l *consumerLoop) clean(m *Message, part string) string {
	if l.Redact != nil {
		redacted := l.Redact(m.Project, part)
		m.Erase = m.Erase || redacted != part
		part = redacted
	}
	return strings.ToValidUTF8(strings.ReplaceAll(part, "\x00", ""), "\uFFFD")
}

// DeadLetters lists up to limit dead letters with an id above after, oldest first.
func (b *Bus) DeadLetters(ctx context.Context, after int64, limit int) ([]DeadLetter, error) {
	const list = `SELECT id, consumer, project, subject, event_id, reason, created_at, left(convert_from(payload, 'UTF8'), 2000)
		FROM dead_letters WHERE id > $1 ORDER BY id LIMIT $2`
	rows, _ := b.db.Query(ctx, list, after, limit)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[DeadLetter])
}

// RetryDeadLetter puts a dead letter back on the queue that it came from.
func (b *Bus) RetryDeadLetter(ctx context.Context, id int64) error {
	return b.takeDeadLetter(ctx, id, func(message *nats.Msg) error {
		if message.Subject == "" {
			return apierr.Conflict("dead letter %d stands for lost events: send them again from their source, and discard it", id)
		}
		return b.Publish(ctx, message)[0]
	})
}

// DiscardDeadLetter deletes a dead letter for good.
func (b *Bus) DiscardDeadLetter(ctx context.Context, id int64) error {
	return b.takeDeadLetter(ctx, id, func(*nats.Msg) error { return nil })
}

// takeDeadLetter deletes a dead letter if use succeeds.
func (b *Bus) takeDeadLetter(ctx context.Context, id int64, use func(*nats.Msg) error) error {
	return pgx.BeginFunc(ctx, b.db, func(tx pgx.Tx) error {
		message := &nats.Msg{Header: nats.Header{}}
		var headers map[string]string
		const take = `DELETE FROM dead_letters WHERE id = $1 RETURNING subject, headers, payload`
		err := tx.QueryRow(ctx, take, id).Scan(&message.Subject, &headers, &message.Data)
		if errors.Is(err, pgx.ErrNoRows) {
			return apierr.NotFound("no dead letter %d", id)
		}
		if err != nil {
			return fmt.Errorf("take dead letter %d: %w", id, err)
		}
		for name, value := range headers {
			message.Header.Set(name, value)
		}
		return use(message)
	})
}
