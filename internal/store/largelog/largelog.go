// Package largelog passes logs that are too large for the bus from the gateway to the distiller, through Postgres.
package largelog

import (
	"context"
	"fmt"
	"io"
	"iter"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/pkg/events"
)

// Consumer is the name of the consumer whose inbox shows that a log has been taken.
const Consumer = "distiller"

// Put stores a redacted log, in parts, under its event's key. The event then travels with an empty log.
// A repeat of the event changes nothing.
func Put(ctx context.Context, pool *pgxpool.Pool, key string, parts iter.Seq[string]) error {
	const insert = `INSERT INTO large_logs (key, part, log) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`
	err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		number := 0
		for part := range parts {
			saved, err := tx.Exec(ctx, insert, key, number, []byte(part))
			if err != nil || saved.RowsAffected() == 0 {
				return err
			}
			number++
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("save a large log: %w", err)
	}
	return nil
}

// Copy writes out the log that waits under an event's key, if there is one, a part at a time. If markers have made it
// longer than the limit, it writes the end, where a log tells of its failure.
func Copy(ctx context.Context, q db.Querier, key string, to io.Writer) error {
	var part pgtype.DriverBytes // read in place
	var size, read int
	rows, _ := q.Query(ctx, `SELECT log, (SELECT sum(length(log)) FROM large_logs WHERE key = $1) FROM large_logs WHERE key = $1 ORDER BY part`, key)
	_, err := pgx.ForEachRow(rows, []any{&part, &size}, func() error {
		excess := max(0, size-events.MaxLogBytes-read)
		read += len(part)
		_, err := to.Write(part[min(excess, len(part)):])
		return err
	})
	if err != nil {
		return fmt.Errorf("read a large log: %w", err)
	}
	return nil
}

// Collect deletes the logs that have been taken, and any that have waited longer than days.
func Collect(ctx context.Context, q db.Querier, days int) error {
	const collect = `DELETE FROM large_logs l WHERE created_at < now() - make_interval(days => $2)
		OR EXISTS (SELECT FROM inbox WHERE consumer = $1 AND key = l.key)`
	_, err := q.Exec(ctx, collect, Consumer, days)
	return err
}
