package pgtiers_test

import (
	"testing"
	"time"

	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/testkit/pgtest"
	"github.com/cairn/cairn/pkg/tiers"
	"github.com/cairn/cairn/pkg/tiers/tierstest"
	"github.com/cairn/cairn/services/session/internal/pgtiers"
)

func TestConforms(t *testing.T) {
	pool, err := db.Open(t.Context(), pgtest.Database(t))
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	tierstest.Run(t, func(t *testing.T, now func() time.Time) tiers.Backend {
		if _, err := pool.Exec(t.Context(), `TRUNCATE tier_stores, tier_snapshots CASCADE`); err != nil {
			t.Fatal(err)
		}
		return pgtiers.New(pool, now)
	})
}
