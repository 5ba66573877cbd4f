package memories

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/lib/textfile"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/pkg/schema"
)

// FileText returns a memory's file as the committer last wrote or read it, or as it is about to be written.
func FileText(ctx context.Context, q db.Querier, r *Record) (string, error) {
	var text []byte
	err := q.QueryRow(ctx, `SELECT text FROM kb_files WHERE project = $1 AND path = $2 AND memory_id = $3`, r.Project, r.Path, r.ID).Scan(&text)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return "", fmt.Errorf("read the file of %s: %w", r.ID, err)
	}
	if r.Unwritten || len(text) == 0 {
		text = schema.RenderMarkdown(r.Memory, text)
	}
	return textfile.Decode(text), nil
}
