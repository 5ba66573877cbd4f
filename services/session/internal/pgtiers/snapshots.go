package pgtiers

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/pkg/tiers"
)

const (
	isOwn         = `e.owner = ANY ($1) AND e.author = $3 AND ` + isLive
	recordColumns = `id, tier, key, content, text, vector, tags, source, score, ttl, created_at, updated_at, expires_at`

	// The upsert also locks the snapshot against another save or restore.
	upsertSnapshot = `
INSERT INTO tier_snapshots (owner, name, saved_at) VALUES ($1, $2, $3)
ON CONFLICT (owner, name) DO UPDATE SET saved_at = excluded.saved_at RETURNING id`
	lockSnapshot  = `SELECT id FROM tier_snapshots WHERE owner = $1 AND name = $2 FOR UPDATE`
	emptySnapshot = `DELETE FROM tier_snapshot_entries WHERE snapshot_id = $1`
	fillSnapshot  = `
INSERT INTO tier_snapshot_entries (snapshot_id, ` + recordColumns + `)
SELECT $4, ` + recordColumns + ` FROM tier_entries e WHERE ` + isOwn

	deleteOwn = `DELETE FROM tier_entries e WHERE ` + isOwn
	// deleteOwnAndExpired also makes way where an expired record still holds a key.
	deleteOwnAndExpired = `DELETE FROM tier_entries e WHERE e.owner = ANY ($1) AND (e.author = $3 OR e.expires_at <= $2)`
	restoreRecords      = `
INSERT INTO tier_entries (owner, store_id, author, ` + recordColumns + `)
SELECT ($1::text[])[array_position('{working,episodic,semantic}', tier)], CASE WHEN tier = 'working' THEN $5::text END, $3,
	` + recordColumns + `
FROM tier_snapshot_entries e WHERE snapshot_id = $4 AND ` + isLive + `
ON CONFLICT (owner, id) DO NOTHING`
)

// ownArgs returns the arguments of isOwn, followed by more.
func (v view) ownArgs(more ...any) []any {
	return append([]any{[]string{v.working, v.episodic, v.semantic}, v.now, v.episodic}, more...)
}

// Save implements [tiers.Backend].
func (b *Backend) Save(ctx context.Context, ref tiers.Ref, name string) (saved int, err error) {
	err = b.use(ctx, "save a snapshot", ref, func(store view) error {
		return pgx.BeginFunc(ctx, b.pool, func(tx pgx.Tx) error {
			var snapshot int64
			if err := tx.QueryRow(ctx, upsertSnapshot, store.snapshots, name, store.now).Scan(&snapshot); err != nil {
				return err
			}
			if _, err := tx.Exec(ctx, emptySnapshot, snapshot); err != nil {
				return err
			}
			done, err := tx.Exec(ctx, fillSnapshot, store.ownArgs(snapshot)...)
			saved = int(done.RowsAffected())
			return err
		})
	})
	return saved, err
}

// Restore implements [tiers.Backend].
func (b *Backend) Restore(ctx context.Context, ref tiers.Ref, name string) (restored int, err error) {
	err = b.use(ctx, "restore a snapshot", ref, func(store view) error {
		return pgx.BeginFunc(ctx, b.pool, func(tx pgx.Tx) error {
			var snapshot int64
			err := tx.QueryRow(ctx, lockSnapshot, store.snapshots, name).Scan(&snapshot)
			if errors.Is(err, pgx.ErrNoRows) {
				return tiers.ErrUnknownSnapshot
			} else if err != nil {
				return err
			}
			if _, err := tx.Exec(ctx, deleteOwnAndExpired, store.ownArgs()...); err != nil {
				return err
			}
			done, err := tx.Exec(ctx, restoreRecords, store.ownArgs(snapshot, store.id)...)
			restored = int(done.RowsAffected())
			return err
		})
	})
	return restored, err
}

// Clear implements [tiers.Backend].
func (b *Backend) Clear(ctx context.Context, ref tiers.Ref) (deleted int, err error) {
	err = b.use(ctx, "clear a store", ref, func(store view) error {
		done, err := b.pool.Exec(ctx, deleteOwn, store.ownArgs()...)
		deleted = int(done.RowsAffected())
		return err
	})
	return deleted, err
}
