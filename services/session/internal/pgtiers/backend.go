// Package pgtiers keeps the tiered store in Postgres.
package pgtiers

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cairn/cairn/pkg/tiers"
)

const (
	// touchEvery spares reads a write: a store's last use is recorded at most this often.
	touchEvery       = time.Minute
	deadlockAttempts = 5
	deadlockDetected = "40P01"
	storeIsGone      = "23503" // foreign_key_violation: the store was closed during the call
)

// Backend is the Postgres [tiers.Backend].
type Backend struct {
	pool  *pgxpool.Pool
	clock func() time.Time
}

// New returns a backend on a migrated database.
func New(pool *pgxpool.Pool, now func() time.Time) *Backend {
	return &Backend{pool: pool, clock: now}
}

// view is an open store at the moment of one call.
type view struct {
	id                                     string
	working, episodic, semantic, snapshots string
	now                                    time.Time
}

func (v view) owner(tier tiers.Tier) string {
	switch tier {
	case tiers.Working:
		return v.working
	case tiers.Episodic:
		return v.episodic
	default:
		return v.semantic
	}
}

const insertStore = `
INSERT INTO tier_stores (id, project, user_id, namespace, metadata, working, episodic, semantic, snapshots, used_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`

// Init implements [tiers.Backend].
func (b *Backend) Init(ctx context.Context, space tiers.Space) error {
	_, err := b.pool.Exec(ctx, insertStore, space.ID, space.Project, space.User, space.Namespace, string(space.Metadata),
		space.Owner(tiers.Working), space.Owner(tiers.Episodic), space.Owner(tiers.Semantic), space.SnapshotOwner(), b.clock())
	if err != nil {
		return fmt.Errorf("open a store: %w", err)
	}
	return nil
}

// use runs action on an open store, again if Postgres chose it as the victim of a deadlock.
func (b *Backend) use(ctx context.Context, operation string, ref tiers.Ref, action func(view) error) error {
	for attempt := 1; ; attempt++ {
		store, err := b.resolve(ctx, ref)
		if err == nil {
			err = action(store)
		}
		pgErr, _ := errors.AsType[*pgconn.PgError](err)
		switch {
		case err == nil, errors.Is(err, tiers.ErrUnknownStore), errors.Is(err, tiers.ErrUnknownSnapshot):
			return err
		case pgErr != nil && pgErr.Code == storeIsGone:
			return tiers.ErrUnknownStore
		case pgErr == nil || pgErr.Code != deadlockDetected || attempt == deadlockAttempts:
			return fmt.Errorf("%s: %w", operation, err)
		}
	}
}

const (
	selectStore = `
SELECT working, episodic, semantic, snapshots, used_at FROM tier_stores
WHERE id = $1 AND project = $2 AND user_id = $3 AND used_at > $4`

	// Of several callers that read the same used_at, only the first drops an idle working tier.
	touchStore = `
WITH touched AS (UPDATE tier_stores SET used_at = $3 WHERE id = $1 AND used_at = $2 RETURNING id)
DELETE FROM tier_entries WHERE $4 AND store_id = (SELECT id FROM touched)`
)

func (b *Backend) resolve(ctx context.Context, ref tiers.Ref) (view, error) {
	store := view{id: ref.ID, now: b.clock()}
	var used time.Time
	err := b.pool.QueryRow(ctx, selectStore, ref.ID, ref.Project, ref.User, store.now.Add(-tiers.StoreIdle)).
		Scan(&store.working, &store.episodic, &store.semantic, &store.snapshots, &used)
	if errors.Is(err, pgx.ErrNoRows) {
		return store, tiers.ErrUnknownStore
	}
	if idle := store.now.Sub(used); err == nil && idle >= touchEvery {
		_, err = b.pool.Exec(ctx, touchStore, ref.ID, used, store.now, idle >= tiers.WorkingIdle)
	}
	return store, err
}

const deleteStore = `DELETE FROM tier_stores WHERE id = $1`

// Teardown implements [tiers.Backend]. The working tier goes with the store's row.
func (b *Backend) Teardown(ctx context.Context, ref tiers.Ref) error {
	return b.use(ctx, "close a store", ref, func(store view) error {
		_, err := b.pool.Exec(ctx, deleteStore, store.id)
		return err
	})
}

const (
	collectBatch = 10_000

	collectExpired = `
DELETE FROM tier_entries WHERE ctid = ANY (ARRAY (
	SELECT ctid FROM tier_entries WHERE expires_at <= $1 LIMIT $2 FOR UPDATE SKIP LOCKED))`
	collectIdle = `
DELETE FROM tier_entries WHERE ctid = ANY (ARRAY (
	SELECT e.ctid FROM tier_stores s JOIN tier_entries e ON e.store_id = s.id
	WHERE s.used_at <= $1 LIMIT $2 FOR UPDATE OF e SKIP LOCKED))`
	collectSnapshots = `DELETE FROM tier_snapshot_entries WHERE expires_at <= $1`
	collectStores    = `DELETE FROM tier_stores WHERE used_at <= $1`
)

// Collect implements [tiers.Backend], in short transactions that replicas can run side by side.
func (b *Backend) Collect(ctx context.Context) (freed int, err error) {
	now := b.clock()
	for _, pass := range []struct {
		query  string
		before time.Time
	}{{collectExpired, now}, {collectIdle, now.Add(-tiers.WorkingIdle)}} {
		for full := true; full; {
			done, err := b.pool.Exec(ctx, pass.query, pass.before, collectBatch)
			if err != nil {
				return freed, fmt.Errorf("collect entries: %w", err)
			}
			freed += int(done.RowsAffected())
			full = done.RowsAffected() == collectBatch
		}
	}
	if _, err := b.pool.Exec(ctx, collectSnapshots, now); err != nil {
		return freed, fmt.Errorf("collect snapshots: %w", err)
	}
	if _, err := b.pool.Exec(ctx, collectStores, now.Add(-tiers.StoreIdle)); err != nil {
		return freed, fmt.Errorf("collect stores: %w", err)
	}
	return freed, nil
}
