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

// A memory's file is at least three folders deep. Whatever stands before them is where a clone lives.
const memoryFilePattern = `[\w.-]+/(?:pattern|mistake|convention|dependencie|gotcha|successe|cue)s/[^\s:"'()\x60]+\.md`

var memoryFile = lazy.Regexp(memoryFilePattern)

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
	for _, text := range texts {
		if len(viewer.paths) < maxShown && strings.Contains(text, ".md") {
			viewer.paths = append(viewer.paths, memoryFile.Get().FindAllString(text, maxShown)...)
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
	SELECT id, title, content, code_example, vector, vector_model FROM memories JOIN seen USING (id)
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
