// Package db opens Postgres, migrates it, and holds the few queries that every service shares.
package db

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

//go:embed migrations/*.sql
var migrations embed.FS

const (
	defaultPoolSize = 16
	connectTimeout  = 3 * time.Second
)

// Querier is a pool, a connection or a transaction.
type Querier interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// Open connects to Postgres and brings its tables up to date.
func Open(ctx context.Context, url string) (*pgxpool.Pool, error) {
	return OpenAt(ctx, url, math.MaxInt64)
}

// OpenAt is Open with the migrations up to version only, as a restore needs. With 0 it changes nothing.
func OpenAt(ctx context.Context, url string, version int64) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("read database_url: %w", err)
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultPoolSize
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connect to Postgres: %w", err)
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		return nil, fmt.Errorf("connect to Postgres at %s:%d: %w\n  Start it, or leave database_url unset to use the embedded server",
			config.ConnConfig.Host, config.ConnConfig.Port, err)
	}
	if version == 0 {
		return pool, nil
	}
	if err := migrate(ctx, pool, version); err != nil {
		pool.Close()
		return nil, err
	}
	return pool, nil
}

// LatestVersion returns the number of this build's last migration.
func LatestVersion() (int64, error) {
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return 0, err
	}
	return goose.NumericComponent(files[len(files)-1].Name())
}

func migrate(ctx context.Context, pool *pgxpool.Pool, version int64) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(pool), files, goose.WithSessionLocker(locker))
	if err != nil {
		return fmt.Errorf("read migrations: %w", err)
	}
	defer provider.Close()
	stored, err := provider.GetDBVersion(ctx)
	if err != nil {
		return fmt.Errorf("read the database's version: %w", err)
	}
	sources := provider.ListSources()
	if known := sources[len(sources)-1].Version; stored > known {
		return fmt.Errorf("the database is at schema version %d, and this cairn knows only up to %d\n  A newer cairn wrote it: upgrade this one", stored, known)
	}
	if _, err := provider.UpTo(ctx, version); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	return nil
}

// IsOutage reports whether err means that Postgres could not do the work just now, whatever the work was.
func IsOutage(err error) bool {
	// This comes first: a refused connection carries Postgres's own error, with a code of any class.
	if _, connecting := errors.AsType[*pgconn.ConnectError](err); connecting {
		return true
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch refusal.Code[:2] {
		case "08", "28", "40", "53", "57", "58": // connection, sign-in, deadlock, resources, shutdown, I/O
			return true
		}
		// Read-only, as during a failover, and the time-outs that an administrator may set on idle transactions and locks.
		return refusal.Code == "25006" || refusal.Code == "25P03" || refusal.Code == "55P03"
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || pgconn.Timeout(err) || pgconn.SafeToRetry(err) ||
		errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, pgconn.ErrConnClosed)
}
