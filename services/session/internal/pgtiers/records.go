package pgtiers

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/pkg/tiers"
)

// Rows are written in key order, so that overlapping batches queue instead of deadlocking.
const upsertRecords = `
INSERT INTO tier_entries AS e
	(owner, id, store_id, author, tier, key, content, text, tags, source, score, ttl, created_at, updated_at, expires_at)
SELECT owner, id, CASE WHEN tier = 'working' THEN $1::text END, $2, tier, key, content, text,
	CASE WHEN tags IS NULL THEN '{}' ELSE ARRAY (SELECT json_array_elements_text(tags::json)) END,
	source, score, ttl, $3, $3, CASE WHEN ttl > 0 THEN $3::timestamptz + make_interval(secs => ttl) END
FROM unnest($4::text[], $5::text[], $6::text[], $7::bytea[], $8::bytea[], $9::text[], $10::text[], $11::text[], $12::float8[], $13::int8[])
	AS given (owner, id, tier, key, content, text, tags, source, score, ttl)
ORDER BY owner COLLATE "C", id COLLATE "C"
ON CONFLICT (owner, id) DO UPDATE SET
	author = excluded.author, key = excluded.key, content = excluded.content, text = excluded.text, tags = excluded.tags,
	source = excluded.source, score = excluded.score, ttl = excluded.ttl,
	updated_at = excluded.updated_at, expires_at = excluded.expires_at,
	created_at = CASE WHEN e.expires_at <= excluded.updated_at THEN excluded.created_at ELSE e.created_at END,
	vector = CASE WHEN e.text = excluded.text THEN e.vector END`

func column[Row, Value any](rows []Row, value func(*Row) Value) []Value {
	values := make([]Value, len(rows))
	for i := range rows {
		values[i] = value(&rows[i])
	}
	return values
}

// Store implements [tiers.Backend] in one statement, whatever the size of the batch.
func (b *Backend) Store(ctx context.Context, ref tiers.Ref, records []tiers.Record) error {
	return b.use(ctx, "store entries", ref, func(store view) error {
		_, err := b.pool.Exec(ctx, upsertRecords, store.id, store.episodic, store.now,
			column(records, func(r *tiers.Record) string { return store.owner(r.Tier) }),
			column(records, func(r *tiers.Record) string { return r.ID }),
			column(records, func(r *tiers.Record) string { return string(r.Tier) }),
			column(records, func(r *tiers.Record) []byte { return r.Key }),
			column(records, func(r *tiers.Record) []byte { return r.Content }),
			column(records, func(r *tiers.Record) string { return r.Text }),
			column(records, tagsAsJSON),
			column(records, func(r *tiers.Record) string { return r.Source }),
			column(records, func(r *tiers.Record) float64 { return r.Score }),
			column(records, func(r *tiers.Record) int64 { return r.TTL }))
		return err
	})
}

// tagsAsJSON works around Postgres having no arrays of arrays of differing lengths.
func tagsAsJSON(record *tiers.Record) *string {
	if len(record.Tags) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(record.Tags) // strings always encode
	return new(string(encoded))
}

const isLive = `(e.expires_at IS NULL OR e.expires_at > $2)`

// matching returns a FROM and WHERE clause over rows named e, and its arguments. A lookup by ID is
// written as one probe of the primary key for each ID: given the choice, the planner walks a whole tier
// whenever its statistics say that tiers are small.
func matching(store view, filter tiers.Filter) (string, []any) {
	owners := column(filter.Tiers(), func(tier *tiers.Tier) string { return store.owner(*tier) })
	args := []any{owners, store.now, filter.MinScore, append([]string{}, filter.Tags...)}
	const conditions = isLive + ` AND e.score >= $3 AND e.tags @> $4`
	if len(filter.IDs) == 0 {
		return `FROM tier_entries e WHERE e.owner = ANY ($1) AND ` + conditions, args
	}
	return `
FROM unnest($1::text[]) owners (owner), (SELECT DISTINCT unnest($5::text[])) ids (id),
	LATERAL (SELECT * FROM tier_entries WHERE owner = owners.owner AND id = ids.id LIMIT 1) e
WHERE ` + conditions, append(args, filter.IDs)
}

const selectRecords = `
SELECT e.id, e.tier, e.key, e.content, e.text, e.tags, e.source, e.score, e.ttl, e.created_at, e.updated_at
%s
ORDER BY e.score DESC, e.updated_at DESC, array_position('{working,episodic,semantic}', e.tier), e.id
LIMIT $%d`

// Retrieve implements [tiers.Backend].
func (b *Backend) Retrieve(ctx context.Context, ref tiers.Ref, filter tiers.Filter, limit int) (records []tiers.Record, err error) {
	err = b.use(ctx, "retrieve entries", ref, func(store view) error {
		clause, args := matching(store, filter)
		rows, err := b.pool.Query(ctx, fmt.Sprintf(selectRecords, clause, len(args)+1), append(args, limit)...)
		if err != nil {
			return err
		}
		defer rows.Close()
		for size := 0; size <= tiers.MaxRetrieveBytes && rows.Next(); {
			var r tiers.Record
			err := rows.Scan(&r.ID, &r.Tier, (*[]byte)(&r.Key), (*[]byte)(&r.Content), &r.Text, &r.Tags, &r.Source,
				&r.Score, &r.TTL, &r.CreatedAt, &r.UpdatedAt)
			if err != nil {
				return err
			}
			records, size = append(records, r), size+len(r.Content)
		}
		return rows.Err()
	})
	return records, err
}

// Scan implements [tiers.Backend].
func (b *Backend) Scan(ctx context.Context, ref tiers.Ref, filter tiers.Filter, visit func(tiers.Digest)) error {
	return b.use(ctx, "scan entries", ref, func(store view) error {
		clause, args := matching(store, filter)
		rows, _ := b.pool.Query(ctx, `SELECT e.id, e.tier, e.text, e.vector `+clause, args...) // ForEachRow reports the error
		var digest tiers.Digest
		_, err := pgx.ForEachRow(rows, []any{&digest.ID, &digest.Tier, &digest.Text, &digest.Vector}, func() error {
			visit(digest)
			return nil
		})
		return err
	})
}

const updateVector = `UPDATE tier_entries SET vector = $4 WHERE owner = $1 AND id = $2 AND text = $3`

// Index implements [tiers.Backend].
func (b *Backend) Index(ctx context.Context, ref tiers.Ref, digests []tiers.Digest) error {
	return b.use(ctx, "store vectors", ref, func(store view) error {
		var batch pgx.Batch
		for _, digest := range digests {
			batch.Queue(updateVector, store.owner(digest.Tier), digest.ID, digest.Text, digest.Vector)
		}
		return b.pool.SendBatch(ctx, &batch).Close()
	})
}

const deleteMatching = `DELETE FROM tier_entries WHERE (owner, id) IN (SELECT e.owner, e.id %s)`

// Forget implements [tiers.Backend].
func (b *Backend) Forget(ctx context.Context, ref tiers.Ref, filter tiers.Filter) (deleted int, err error) {
	err = b.use(ctx, "forget entries", ref, func(store view) error {
		clause, args := matching(store, filter)
		done, err := b.pool.Exec(ctx, fmt.Sprintf(deleteMatching, clause), args...)
		deleted = int(done.RowsAffected())
		return err
	})
	return deleted, err
}
