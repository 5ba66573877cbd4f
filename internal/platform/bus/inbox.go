package bus

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/store/db"
)

// The inbox holds the key of every event that each stage has handled, for ever. That is what makes a repeat harmless.

// errHandledElsewhere means that another replica finished one of the batch's events first.
var errHandledElsewhere = apierr.Unavailable("another replica handled the same event")

// notYetHandled drops the messages that the inbox, or an earlier message of the batch, already accounts for.
func notYetHandled(ctx context.Context, q db.Querier, consumer string, batch []*Message) ([]*Message, error) {
	rows, _ := q.Query(ctx, `SELECT key FROM inbox WHERE consumer = $1 AND key = ANY($2)`, consumer, keysOf(batch))
	seen, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, fmt.Errorf("read the inbox: %w", err)
	}
	var fresh []*Message
	for _, m := range batch {
		if key := m.Key(); !slices.Contains(seen, key) {
			fresh = append(fresh, m)
			seen = append(seen, key)
		}
	}
	return fresh, nil
}

// markHandled fails if any of the keys is in the inbox already.
func markHandled(ctx context.Context, tx pgx.Tx, consumer, project string, keys []string) error {
	const insert = `INSERT INTO inbox (consumer, project, key) SELECT $1, $2, unnest($3::text[]) ON CONFLICT DO NOTHING`
	marked, err := tx.Exec(ctx, insert, consumer, project, keys)
	if err != nil {
		return fmt.Errorf("write the inbox: %w", err)
	}
	if int(marked.RowsAffected()) != len(keys) {
		return errHandledElsewhere
	}
	return nil
}

// keysOf sorts the keys, because replicas that lock them in one order cannot deadlock.
func keysOf(batch []*Message) []string {
	keys := make([]string, len(batch))
	for i, m := range batch {
		keys[i] = m.Key()
	}
	slices.Sort(keys)
	return keys
}
