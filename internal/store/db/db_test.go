package db_test

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/testkit/pgtest"
)

func TestARefusedConnectionIsAnOutageAndABadQueryIsNot(t *testing.T) {
	config, err := pgx.ParseConfig(pgtest.Database(t))
	if err != nil {
		t.Fatal(err)
	}
	conn, err := pgx.ConnectConfig(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if _, err := conn.Exec(t.Context(), `SELECT 1/0`); err == nil || db.IsOutage(err) {
		t.Errorf("a division by zero gave %v, which must be an error and no outage", err)
	}
	config.Database = "template0" // refuses connections, as any database does while it is closed for maintenance
	if _, err := pgx.ConnectConfig(t.Context(), config); !db.IsOutage(err) {
		t.Errorf("%v is not taken for an outage", err)
	}
}
