package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/internal/model/vectors"
)

const (
	searchResults = 5
	searchCosine  = 0.3
	shownBytes    = 600
)

// searchable is what a turn could reinforce or supersede. Personal memories never leave the server.
const searchable = ` FROM memories WHERE project = $1 AND status = 'active' AND scope <> 'personal' AND agent_type IN ('', $2)`

const (
	selectVectors = `SELECT id, vector` + searchable + ` AND vector_model = $3`
	selectByWords = `SELECT id FROM (
			SELECT id, ts_rank(to_tsvector('english', title || ' ' || content),
				replace(plainto_tsquery('english', $3)::text, ' & ', ' | ')::tsquery) AS rank` + searchable + `
		) ranked WHERE rank > 0.001 ORDER BY rank DESC, id LIMIT $4`
	selectFound = `SELECT id, title, content FROM memories WHERE id = ANY($1) ORDER BY array_position($1, id)`
)

type foundMemory struct {
	ID      string `json:"memory_id"`
	Title   string `json:"title"`
	Content string `json:"content"`
}

// search answers the model's query with JSON. It reads the table itself, since the retriever would count the memories
// as shown to an agent.
func (d *deliberation) search(ctx context.Context, query string) (string, error) {
	query = clip.Middle(d.redact(query), longestText)
	ids, err := d.nearest(ctx, query)
	if errors.Is(err, embed.ErrUnavailable) {
		rows, _ := d.env.DB.Query(ctx, selectByWords, d.turn.Project, d.turn.AgentType, query, searchResults)
		ids, err = pgx.CollectRows(rows, pgx.RowTo[string])
	}
	if err != nil {
		return "", fmt.Errorf("search memories for the language model: %w", err)
	}
	rows, _ := d.env.DB.Query(ctx, selectFound, ids)
	found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[foundMemory])
	if err != nil {
		return "", fmt.Errorf("read memories for the language model: %w", err)
	}
	for i, memory := range found {
		d.seen[memory.ID] = true
		// A pattern may have been added to the settings since the memory was stored.
		found[i].Title, found[i].Content = clip.Middle(d.redact(memory.Title), longestTitle), clip.Middle(d.redact(memory.Content), shownBytes)
	}
	text, err := json.Marshal(found)
	return string(text), err
}

func (d *deliberation) nearest(ctx context.Context, query string) ([]string, error) {
	if !d.env.Model.Ready() {
		return nil, embed.ErrUnavailable
	}
	wanted, err := vectors.ForMemory(ctx, d.env.Model, "", query)
	if err != nil {
		return nil, err
	}
	type match struct {
		id     string
		cosine float32
	}
	var best []match
	var id string
	var vector []byte
	rows, _ := d.env.DB.Query(ctx, selectVectors, d.turn.Project, d.turn.AgentType, d.env.Model.Model())
	_, err = pgx.ForEachRow(rows, []any{&id, &vector}, func() error {
		if cosine := vectors.Cosine(wanted, vector); cosine >= searchCosine {
			best = append(best, match{id, cosine})
			slices.SortStableFunc(best, func(a, b match) int { return cmp.Compare(b.cosine, a.cosine) })
			best = best[:min(len(best), searchResults)]
		}
		return nil
	})
	ids := make([]string, len(best))
	for i, m := range best {
		ids[i] = m.id
	}
	return ids, err
}
