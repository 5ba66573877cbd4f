package ledger

import (
	"context"
)

// KeepStatistics stands in for autovacuum while the table is young, until ctx ends. Autovacuum may take a minute to
// notice a new table. Until then Postgres finds one row by reading its whole project, so a first import or burst would
// take quadratic time.
func (l *Ledger) KeepStatistics(ctx context.Context) error {
	const analyze = `ANALYZE (SKIP_LOCKED) memories (id, project, path, text_hash, merge_key, change)`
	for {
		select {
		case <-l.grown:
			if _, err := l.env.DB.Exec(ctx, analyze); err != nil && ctx.Err() == nil {
				l.env.Logger.Debug("the memories table is left to autovacuum", "error", err)
			}
		case <-ctx.Done():
			return nil
		}
	}
}

// noteGrowth asks for new statistics each time that a young table has grown fourfold.
func (c *Change) noteGrowth(rows int64) {
	switch rows {
	case 64, 256, 1024, 4096:
		c.signal(c.ledger.grown)
	}
}
