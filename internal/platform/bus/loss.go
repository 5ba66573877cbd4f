package bus

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/cairn/cairn/internal/lib/plural"
	"github.com/cairn/cairn/internal/store/db"
)

// Loss is a run of acknowledged events that a damaged queue no longer has.
type Loss struct {
	Queue Queue
	// Events is how many were waiting there, at most.
	Events int
	// Since and Until bound when they reached the queue. Since is zero if it is not known.
	Since, Until time.Time
	// Project and EventID are set when one event was lost, and could still be read that far.
	Project, EventID string
}

// advice says what was lost and what to send again.
func (l Loss) advice() string {
	period := "before " + l.Until.UTC().Add(time.Second).Format(time.RFC3339)
	if !l.Since.IsZero() {
		period = "from " + l.Since.UTC().Format(time.RFC3339) + " to " + l.Until.UTC().Add(time.Second).Format(time.RFC3339)
	}
	text := fmt.Sprintf("the queue %s was damaged and lost up to %s: send again what it took %s",
		l.Queue, plural.Count(l.Events, "event"), period)
	if l.EventID != "" {
		text += fmt.Sprintf(", seemingly event %q of project %s", l.EventID, l.Project)
	}
	if l.Queue == Candidates {
		return text + ". These were lessons of turns or runs that count as handled, so give those new ids"
	}
	return text + ". A repeat is harmless"
}

// ReportLoss logs a loss, and keeps it as a dead letter until someone discards it.
func ReportLoss(ctx context.Context, q db.Querier, logger *slog.Logger, loss Loss) error {
	logger.Error("events were lost", "queue", loss.Queue, "events", loss.Events, "advice", loss.advice())
	const insert = `INSERT INTO dead_letters (origin, consumer, project, subject, event_id, headers, payload, reason, lost)
		VALUES ($1, $2, $3, '', $4, '{}', '', $5, $6) ON CONFLICT (origin) DO NOTHING`
	origin := fmt.Sprintf("%s/lost/%d/%d", loss.Queue, loss.Since.UnixMicro(), loss.Until.UnixMicro())
	if _, err := q.Exec(ctx, insert, origin, loss.Queue.Stage(), loss.Project, loss.EventID, loss.advice(), loss.Events); err != nil {
		return fmt.Errorf("record lost events: %w", err)
	}
	return nil
}

// Losses counts the lost events that nobody has discarded, and gives the advice for the latest few losses.
func (b *Bus) Losses(ctx context.Context) (events int, advice []string, err error) {
	const query = `SELECT coalesce(sum(lost), 0), (array_agg(format('%s (dead letter %s)', reason, id) ORDER BY id DESC))[:10]
		FROM dead_letters WHERE lost > 0`
	if err := b.db.QueryRow(ctx, query).Scan(&events, &advice); err != nil {
		return 0, nil, fmt.Errorf("count lost events: %w", err)
	}
	return events, advice, nil
}
