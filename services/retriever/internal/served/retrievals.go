// Package served holds the retriever's SQL: who was shown what and why, and how it fared.
package served

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/db"
)

// Kind says what a retrieval was. The values are stored, so they never change.
type Kind string

// The kinds.
const (
	Cues     Kind = "cues"
	Briefing Kind = "briefing"
	// Recall is by one of an agent's own operations. Its session is the instance.
	Recall Kind = "recall"
	// Context is what a turn's context held besides its cues.
	Context Kind = "context"
	// Guard is a refused command, and Notice a recall of memories that the session had been shown.
	Guard  Kind = "guard"
	Notice Kind = "notice"
)

// Session names one person's session in a project.
type Session struct{ Project, UserID, ID string }

// Retrieval is one answer: who was shown what.
type Retrieval struct {
	ID        string
	Kind      Kind
	Session   Session
	AgentType string
	Query     string
	MemoryIDs []string
	Tokens    int
	Unasked   bool
	At        time.Time
}

// Record saves a retrieval without waiting for the disk: a crash may lose the last moments of who was shown what.
func Record(ctx context.Context, q db.Querier, r Retrieval) error {
	const insert = `INSERT INTO retrievals (id, project, kind, session_id, user_id, agent_type, query, memory_ids, tokens,
			unasked, created_at)
		SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11 FROM set_config('synchronous_commit', 'off', true)`
	s := r.Session
	_, err := q.Exec(ctx, insert, r.ID, s.Project, r.Kind, s.ID, s.UserID, r.AgentType, r.Query, r.MemoryIDs, r.Tokens, r.Unasked, r.At)
	if err != nil {
		return fmt.Errorf("record a retrieval: %w", err)
	}
	return nil
}

// RecentProjects returns up to limit projects that have been served since a time, the latest first.
func RecentProjects(ctx context.Context, q db.Querier, since time.Time, limit int) ([]string, error) {
	const recent = `SELECT project FROM retrievals WHERE created_at > $1 GROUP BY project ORDER BY max(created_at) DESC LIMIT $2`
	rows, _ := q.Query(ctx, recent, since, limit)
	projects, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, fmt.Errorf("list the projects in use: %w", err)
	}
	return projects, nil
}

// Purge erases what a session and its sub-agents asked and set off, and counts the queries. What they were shown stays known.
// With anyone, the session need not be the person's own.
func Purge(ctx context.Context, q db.Querier, s Session, anyone bool) (int, error) {
	const inSession = `project = $1 AND (session_id = $2 OR starts_with(session_id, $2 || '/'))
		AND ($4 OR user_id = $3 AND user_id <> '')`
	const erase = `WITH matched AS (DELETE FROM matches WHERE ` + inSession + `)
		UPDATE retrievals SET query = '' WHERE query <> '' AND ` + inSession
	erased, err := q.Exec(ctx, erase, s.Project, s.ID, s.UserID, anyone)
	if err != nil {
		return 0, fmt.Errorf("erase the queries of a session: %w", err)
	}
	return int(erased.RowsAffected()), nil
}
