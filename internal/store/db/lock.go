package db

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// ErrLockLost ends work whose lock's connection broke, since another process may now hold the lock.
var ErrLockLost = errors.New("the connection that held the lock was lost")

// WithLock waits for the named advisory lock, and runs work while it holds it.
// If the lock is lost, work's context is cancelled and ErrLockLost is returned.
func WithLock(ctx context.Context, pool *pgxpool.Pool, name string, work func(context.Context) error) error {
	conn, err := pgx.ConnectConfig(ctx, pool.Config().ConnConfig)
	if err != nil {
		return fmt.Errorf("take the %s lock: %w", name, err)
	}
	defer func() {
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = conn.Close(closing)
	}()
	// Postgres frees the lock of a holder that vanished without closing its connection after about half a minute.
	// These are set by a statement, because PgBouncer refuses them as start-up parameters.
	const keepAlive = `SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 4`
	if _, err := conn.Exec(ctx, keepAlive); err != nil {
		return fmt.Errorf("take the %s lock: %w", name, err)
	}
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock(hashtextextended('cairn/' || $1, 0))`, name); err != nil {
		return fmt.Errorf("take the %s lock: %w", name, err)
	}

	held, release := context.WithCancelCause(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		// Nothing notifies this connection, so the wait ends only when it breaks or the work is over.
		_, _ = conn.WaitForNotification(held)
		release(ErrLockLost)
	}()
	err = work(held)
	lost := errors.Is(context.Cause(held), ErrLockLost)
	release(nil)
	<-watched
	if lost {
		return ErrLockLost
	}
	return err
}
