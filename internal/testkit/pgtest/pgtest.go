// Package pgtest gives tests empty databases on one PostgreSQL server for each test binary. The server and its folder
// go away when the binary ends, however it ends.
package pgtest

import (
	"context"
	"fmt"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/server/postgres"
)

const patience = 5 * time.Minute

var (
	shared struct {
		once   sync.Once
		server *postgres.Server
		err    error
	}
	databases atomic.Int64
)

// Database returns the URL of a new, empty database, which is dropped when the test ends. Fsync is off.
func Database(t testing.TB) string {
	t.Helper()
	shared.once.Do(func() { shared.server, shared.err = startServer() })
	if shared.err != nil {
		t.Fatal(shared.err)
	}
	name := fmt.Sprintf("test_%d", databases.Add(1))
	if err := execute("CREATE DATABASE " + name); err != nil {
		t.Fatalf("create a test database: %v", err)
	}
	t.Cleanup(func() {
		if err := execute("DROP DATABASE IF EXISTS " + name + " WITH (FORCE)"); err != nil {
			t.Errorf("drop the test database: %v", err)
		}
	})
	address, err := url.Parse(shared.server.URL())
	if err != nil {
		t.Fatal(err)
	}
	address.Path = "/" + name
	return address.String()
}

func startServer() (*postgres.Server, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	dir, err := disposableFolder()
	if err != nil {
		return nil, err
	}
	if err := copyTemplate(ctx, dir); err != nil {
		return nil, err
	}
	return postgres.Start(ctx, postgres.Config{Dir: dir, NoFsync: true})
}

func execute(statement string) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	conn, err := pgx.Connect(ctx, shared.server.URL())
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}
