// Package largelog passes logs that are too large for the bus from the gateway to the distiller, through Postgres.
package largelog

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/db"
)

// Consumer is the name of the consumer whose inbox shows that a log has been taken.
const Consumer = "distiller"

// Put stores a redacted log under its event's key. The event then travels with an empty log.
func Put(ctx context.Context, q db.Querier, key, log string) error {
	if _, err := q.Exec(ctx, `INSERT INTO large_logs (key, log) VALUES ($1, $2) ON CONFLICT DO NOTHING`, key, []byte(log)); err != nil {
		return fmt.Errorf("save a large log: %w", err)
	}
	return nil
}

// Get returns the log that waits under an event's key, or nil.
func Get(ctx context.Context, q db.Querier, key string) ([]byte, error) {
	var log []byte
	if err := q.QueryRow(ctx, `SELECT log FROM large_logs WHERE key = $1`, key).Scan(&log); err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return nil, fmt.Errorf("read a large log: %w", err)
	}
	return log, nil
}

// Collect deletes the logs that have been taken, and any that have waited longer than days.
func Collect(ctx context.Context, q db.Querier, days int) error {
	const collect = `DELETE FROM large_logs l WHERE created_at < now() - make_interval(days => $2)
		OR EXISTS (SELECT FROM inbox WHERE consumer = $1 AND key = l.key)`
	_, err := q.Exec(ctx, collect, Consumer, days)
	return err
}
