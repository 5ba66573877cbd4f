package ledger

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/memories"
)

// QueueWritten adds to a transaction's statements the note that records are in git, and that some announcements are made.
// A memory that has been revised since stays unwritten. No reader need hear of this, so it takes no new stamp.
func QueueWritten(statements *pgx.Batch, project string, records []*memories.Record, announced []int64) {
	ids, revisions := memories.IDsAndRevisions(records)
	// The counter keeps out every Change, which would write the whole row.
	statements.Queue(`SELECT FROM counters WHERE name = $1 FOR UPDATE`, string(db.Memories(project)))
	statements.Queue(`UPDATE memories m SET unwritten = false FROM unnest($1::text[], $2::integer[]) written(id, revision)
		WHERE m.id = written.id AND m.revision = written.revision AND m.unwritten`, ids, revisions)
	statements.Queue(`DELETE FROM announcements WHERE id = ANY ($1)`, announced)
}

// MarkUnwritten has the files of some memories written again, with no new revision or announcement.
func (c *Change) MarkUnwritten(ctx context.Context, ids []string) error {
	c.signal(c.ledger.unwritten)
	_, err := c.Tx.Exec(ctx, `UPDATE memories SET unwritten = true WHERE project = $1 AND id = ANY ($2)`, c.Project, ids)
	return err
}
