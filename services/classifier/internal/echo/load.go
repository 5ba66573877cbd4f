package echo

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/pkg/events"
)

const (
	// maxShown bounds how many memories one turn is compared with, and how many of their files it may name.
	maxShown = 300
	// A turn with no session may have seen whatever its user was served, also without one, this long before.
	sessionlessWindow = 30 * time.Minute
)

// markdownFile is any path to one. Whether it is a memory's is for the table to say, wherever the file has been moved.
var markdownFile = lazy.Regexp(`[^\s:"'()\x60]+/[^\s:"'()\x60]+\.md`)

// endsOf returns a path, and then the same without each of its leading folders, which may be only where a clone lives.
func endsOf(file string) []string {
	const deepest = 32
	var ends []string
	for strings.Contains(file, "/") && len(ends) < deepest {
		ends = append(ends, file)
		_, file, _ = strings.Cut(file, "/")
	}
	return ends
}

// Viewer is a turn, as far as it tells which memories its agent saw.
type Viewer struct {
	origin            bus.Origin
	sessionID, userID string
	ids, paths        []string
}

// NewViewer describes a turn whose session is said to have been served the memories with these ids.
// An agent has also seen a memory whose file it read, or whose path it gives.
func NewViewer(origin bus.Origin, turn events.ResponsePersisted, served []string) Viewer {
	viewer := Viewer{origin: origin, sessionID: turn.SessionID, userID: turn.UserID, ids: served}
	texts := []string{turn.Prompt, turn.Text}
	for _, step := range turn.Steps {
		texts = append(append(texts, step.Command), step.Files...)
	}
	files := 0
	for _, text := range texts {
		if !strings.Contains(text, ".md") {
			continue
		}
		for _, file := range markdownFile.Get().FindAllString(strings.ReplaceAll(text, `\`, "/"), maxShown-files) {
			viewer.paths = append(viewer.paths, endsOf(file)...)
			files++
		}
	}
	return viewer
}

const readShown = `WITH seen AS (
		SELECT unnest($5::text[]) AS id
		UNION SELECT id FROM memories WHERE project = $1 AND path = ANY($6::text[])
		UNION SELECT unnest(memory_ids) FROM (
			SELECT memory_ids FROM retrievals WHERE project = $1 AND session_id = $2 AND ($2 <> '' OR user_id = $3 AND created_at > $4)
				AND cardinality(memory_ids) > 0 ORDER BY created_at DESC LIMIT 200
		) latest
	)
	SELECT id, path, title, content, code_example, vector, vector_model, context_bytes FROM memories JOIN seen USING (id)
	WHERE project = $1 OR scope = 'global' ORDER BY id = ANY($5::text[]) DESC NULLS LAST LIMIT $7`

// Load returns what each viewer was shown.
func Load(ctx context.Context, pool *pgxpool.Pool, viewers []Viewer) ([]Shown, error) {
	shown := make([]Shown, len(viewers))
	var batch pgx.Batch
	for i, v := range viewers {
		since := v.origin.Arrived.Add(-sessionlessWindow)
		batch.Queue(readShown, v.origin.Project, v.sessionID, v.userID, since, v.ids, v.paths, maxShown).Query(func(rows pgx.Rows) error {
			memories, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Memory])
			shown[i] = NewShown(memories)
			return err
		})
	}
	if err := pool.SendBatch(ctx, &batch).Close(); err != nil {
		return nil, fmt.Errorf("read the memories that sessions were shown: %w", err)
	}
	return shown, nil
}
