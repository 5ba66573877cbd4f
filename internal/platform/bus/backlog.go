package bus

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cairn/cairn/internal/store/db"
)

// backlog holds one queue's waiting events in Postgres, where a lane's can be read without passing the other lanes'.
// A replica leases a batch for ackWait, as it would from the queue.
type backlog struct {
	db    *pgxpool.Pool
	queue Queue
}

// withoutWaiting ends a statement whose loss in a crash only repeats a message, so that it need not wait for the disk.
const withoutWaiting = `set_config('synchronous_commit', 'off', true)`

// add returns once the messages are durable.
func (b backlog) add(ctx context.Context, messages []*Message) error {
	rows := pgx.CopyFromSlice(len(messages), func(i int) ([]any, error) {
		m := messages[i]
		payload, err := m.Event.MarshalJSON()
		return []any{b.queue, m.Project, m.lane.Bulk, m.Subject, payload, len(payload), m.sequence, m.stored}, err
	})
	columns := []string{"queue", "project", "bulk", "subject", "payload", "bytes", "sequence", "stored_at"}
	if _, err := b.db.CopyFrom(ctx, pgx.Identifier{"backlog"}, columns, rows); err != nil {
		return fmt.Errorf("write the backlog: %w", err)
	}
	return nil
}

// lanes lists the lanes that have events waiting.
func (b backlog) lanes(ctx context.Context) ([]lane, error) {
	rows, _ := b.db.Query(ctx, `SELECT DISTINCT project, bulk FROM backlog WHERE queue = $1`, b.queue)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[lane])
}

// lease takes the oldest of a lane's events that no replica has. They are yet to be decoded.
func (b backlog) lease(ctx context.Context, key lane, limit int) ([]*Message, error) {
	const lease = `WITH leased AS (
			UPDATE backlog SET leased_until = now() + $5 WHERE id = ANY (ARRAY(
				SELECT id FROM backlog WHERE queue = $1 AND project = $2 AND bulk = $3 AND leased_until < now()
				ORDER BY id LIMIT $4 FOR UPDATE SKIP LOCKED))
			RETURNING id, subject, payload, sequence, stored_at)
		SELECT *, ` + withoutWaiting + ` FROM leased ORDER BY id`
	// The table goes from empty to full within a second, so a plan that was kept would be a scan.
	rows, _ := b.db.Query(ctx, lease, pgx.QueryExecModeDescribeExec, b.queue, key.Project, key.Bulk, limit, ackWait)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (*Message, error) {
		m := &Message{holder: b}
		return m, row.Scan(&m.backlogID, &m.Subject, &m.payload, &m.sequence, &m.stored, nil)
	})
}

func (b backlog) remove(ctx context.Context, batch []*Message) error {
	const remove = `WITH gone AS (DELETE FROM backlog WHERE id = ANY($1)) SELECT ` + withoutWaiting
	_, err := b.db.Exec(ctx, remove, pgx.QueryExecModeDescribeExec, backlogIDs(batch))
	return err
}

func (b backlog) keep(ctx context.Context, batch []*Message) { b.leaseFor(ctx, batch, ackWait) }

func (b backlog) giveBack(ctx context.Context, batch []*Message) { b.leaseFor(ctx, batch, 0) }

// leaseFor may fail, since the lease then merely runs out.
func (b backlog) leaseFor(ctx context.Context, batch []*Message, length time.Duration) {
	const update = `WITH changed AS (UPDATE backlog SET leased_until = now() + $2 WHERE id = ANY($1)) SELECT ` + withoutWaiting
	_, _ = b.db.Exec(ctx, update, pgx.QueryExecModeDescribeExec, backlogIDs(batch), length)
}

func backlogIDs(batch []*Message) []int64 {
	ids := make([]int64, len(batch))
	for i, m := range batch {
		ids[i] = m.backlogID
	}
	return ids
}

func (b backlog) count(ctx context.Context) (waiting int, err error) {
	err = b.db.QueryRow(ctx, `SELECT count(*) FROM backlog WHERE queue = $1`, b.queue).Scan(&waiting)
	return waiting, err
}

// projectsWithBacklogOver lists the projects that have more than this many bytes waiting, in all stages together.
func projectsWithBacklogOver(ctx context.Context, q db.Querier, bytes int64) ([]string, error) {
	rows, _ := q.Query(ctx, `SELECT project FROM backlog GROUP BY project HAVING sum(bytes) > $1`, bytes)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
