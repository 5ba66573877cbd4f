package history

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/store/db"
)

// Store reads one project's turns from Postgres.
type Store struct {
	DB      db.Querier
	Project string
	// Model is the one that embeds queries. Another's vectors are not read.
	Model string
}

// Change is a turn that was added or deleted, with the number that its row is stamped with.
type Change struct {
	Stamp   int64
	Deleted bool
	Turn    Turn
}

// EachChanged streams the turns that were stamped later than since. A reader that starts from 0 has nothing to drop,
// so it is given no deleted turns. The Change is reused between calls.
func (s Store) EachChanged(ctx context.Context, since int64, visit func(*Change) error) error {
	const changed = `change > $3::bigint AND ($3 > 0 OR NOT deleted)`
	return s.each(ctx, visit, changed, since)
}

func (s Store) eachVisible(ctx context.Context, q *Query, visit func(*Change) error) error {
	const visible = `NOT deleted AND ($3 OR user_id = $4)`
	return s.each(ctx, visit, visible, q.Shared, q.UserID)
}

// each takes a condition whose parameters begin at $3.
func (s Store) each(ctx context.Context, visit func(*Change) error, condition string, args ...any) error {
	const turns = `SELECT change, deleted, id, event_id, session_id, user_id, time, arrived_at, prompt, text,
			CASE WHEN vector_model = $2 THEN vector END
		FROM history WHERE project = $1 AND `
	// Cancelling spares Postgres from sending the rest, when visit stops early.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var c Change
	t := &c.Turn
	fields := []any{&c.Stamp, &c.Deleted, &t.Key, &t.EventID, &t.SessionID, &t.UserID, &t.Time, &t.ArrivedAt, &t.Prompt, &t.Text, &t.Vectors}
	rows, _ := s.DB.Query(ctx, turns+condition, append([]any{s.Project, s.Model}, args...)...)
	_, err := pgx.ForEachRow(rows, fields, func() error {
		err := visit(&c)
		if err != nil {
			cancel()
		}
		return err
	})
	return s.explain(err)
}

func (s Store) eachVector(ctx context.Context, keys []int64, visit func(key int64, vector vectors.Vector)) error {
	// The model is no condition of the query, so that Postgres cannot choose the index of models over that of keys.
	const withKeys = `SELECT id, CASE WHEN vector_model = $2 THEN vector END FROM history WHERE id = ANY($1)`
	var key int64
	var stored []byte
	rows, _ := s.DB.Query(ctx, withKeys, keys, s.Model)
	_, err := pgx.ForEachRow(rows, []any{&key, &stored}, func() error {
		if embedded, err := vectors.Decode(stored); err == nil {
			visit(key, embedded[0])
		}
		return nil
	})
	return s.explain(err)
}

// eachText visits turns in the order of keys, with only their key, event and words filled in.
func (s Store) eachText(ctx context.Context, keys []int64, visit func(*Turn)) error {
	const withKeys = `SELECT id, event_id, prompt, text FROM history WHERE id = ANY($1) AND NOT deleted ORDER BY array_position($1, id)`
	var t Turn
	rows, _ := s.DB.Query(ctx, withKeys, keys)
	_, err := pgx.ForEachRow(rows, []any{&t.Key, &t.EventID, &t.Prompt, &t.Text}, func() error {
		visit(&t)
		return nil
	})
	return s.explain(err)
}

func (s Store) explain(err error) error {
	if err != nil {
		return fmt.Errorf("read the history of %s: %w", s.Project, err)
	}
	return nil
}
