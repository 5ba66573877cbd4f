package turnlog

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cairn/cairn/pkg/events"
)

// Past is what a session held before one of its turns.
type Past struct {
	// Opening is the first prompt, and Previous the latest response.
	Opening, Previous string
	// PreviousPrompt and PreviousSteps are of the turn before this one. The steps are only its last.
	PreviousPrompt string
	PreviousSteps  []events.Step
	// Claims are the stored turns' claims, oldest first.
	Claims []string
	// Served names the memories that the session's turns, this one included, say they were shown.
	Served []string

	openingAt, previousAt, lastAt *time.Time
}

// lastSteps is how many of the previous turn's steps are read, here and in readPast.
const lastSteps = 20

const (
	// byIndexOrder holds until the batch ends. Postgres takes a session for a few turns, and would read and sort all of a long one.
	byIndexOrder = `SELECT set_config('enable_sort', 'off', true), set_config('jit', 'off', true)`

	earlier  = `FROM history WHERE project = $1 AND session_id = $2 AND user_id = $3 AND time <= $4`
	readPast = `SELECT coalesce(opening.prompt, ''), opening.time, coalesce(previous.text, ''), previous.time, recent.claims, recent.served,
			coalesce(last.prompt, ''), coalesce(last.steps, '[]'), last.time
		FROM (
			WITH latest AS (SELECT id, time, claims, served ` + earlier + ` ORDER BY time DESC, id DESC LIMIT 200)
			SELECT array(SELECT claim FROM latest, unnest(claims) claim ORDER BY time, id) AS claims,
				array(SELECT DISTINCT unnest(served) FROM latest) AS served
		) recent
		LEFT JOIN (SELECT left(prompt, 2000) AS prompt, time ` + earlier + ` AND prompt <> '' ORDER BY time, id LIMIT 1) opening ON true
		LEFT JOIN (SELECT left(text, 16000) AS text, time ` + earlier + ` AND text <> '' ORDER BY time DESC, id DESC LIMIT 1) previous ON true
		LEFT JOIN (SELECT left(prompt, 2000) AS prompt, jsonb_path_query_array(detail, '$.steps[last - 19 to last]') AS steps, time
			` + earlier + ` ORDER BY time DESC, id DESC LIMIT 1) last ON true`
)

// Pasts returns the past of each of the turns, which are in order of time and not yet stored. They are part of one another's.
func Pasts(ctx context.Context, pool *pgxpool.Pool, turns []*Turn) ([]Past, error) {
	pasts := make([]Past, len(turns))
	var batch pgx.Batch
	batch.Queue(byIndexOrder)
	for i, t := range turns {
		if past := &pasts[i]; t.SessionID != "" {
			batch.Queue(readPast, t.Origin.Project, t.SessionID, t.UserID, t.Origin.Time).QueryRow(func(row pgx.Row) error {
				return row.Scan(&past.Opening, &past.openingAt, &past.Previous, &past.previousAt, &past.Claims, &past.Served,
					&past.PreviousPrompt, &past.PreviousSteps, &past.lastAt)
			})
		}
	}
	if err := pool.SendBatch(ctx, &batch).Close(); err != nil {
		return nil, fmt.Errorf("read earlier turns: %w", err)
	}
	for i, t := range turns {
		for _, before := range turns[:i] {
			if before.SharesSession(t) {
				pasts[i].add(before)
			}
		}
		pasts[i].Served = slices.Concat(t.Served, pasts[i].Served)
	}
	return pasts, nil
}

func (p *Past) add(t *Turn) {
	at := &t.Origin.Time
	if t.Prompt != "" && (p.openingAt == nil || at.Before(*p.openingAt)) {
		p.Opening, p.openingAt = t.Prompt, at
	}
	if t.Text != "" && (p.previousAt == nil || !at.Before(*p.previousAt)) {
		p.Previous, p.previousAt = t.Text, at
	}
	if p.lastAt == nil || !at.Before(*p.lastAt) {
		p.PreviousPrompt, p.PreviousSteps, p.lastAt = t.Prompt, t.Steps[max(len(t.Steps)-lastSteps, 0):], at
	}
	p.Served = append(p.Served, t.Served...)
}
