package served

import (
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/services/retriever/internal/offer"
)

// State is what every request must know before it is answered.
type State struct {
	// OwnChange and GlobalChange number the latest changes to the project's memories and to the global ones.
	OwnChange, GlobalChange int64
	offer.Session
	// relied holds the ids that the session has been shown and not since been told to disregard.
	relied map[string]bool
}

// Relied returns, in order, the ids of the memories that the session may still be relying on.
func (s *State) Relied() []string { return slices.Sorted(maps.Keys(s.relied)) }

// ReadState takes one round trip. It reads the session's whole past if wholeSession is set, and otherwise from its last briefing.
func ReadState(ctx context.Context, pool *pgxpool.Pool, s Session, wholeSession bool) (State, error) {
	const counters = `SELECT coalesce((SELECT value FROM counters WHERE name = $1), 0),
		coalesce((SELECT value FROM counters WHERE name = $2), 0)`
	const inSession = `FROM retrievals WHERE project = $1 AND session_id = $2 AND user_id = $3`
	const retrievals = `SELECT kind, memory_ids, CASE WHEN unasked THEN tokens ELSE 0 END ` + inSession + `
		AND ($4 OR created_at >= coalesce((SELECT max(created_at) ` + inSession + ` AND kind = 'briefing'), '-infinity'))
		ORDER BY created_at, kind = 'briefing'`

	var state State
	var batch pgx.Batch
	batch.Queue(counters, string(db.Memories(s.Project)), string(db.GlobalMemories)).QueryRow(func(row pgx.Row) error {
		return row.Scan(&state.OwnChange, &state.GlobalChange)
	})
	if s.ID != "" {
		batch.Queue(retrievals, s.Project, s.ID, s.UserID, wholeSession).Query(state.replay)
	}
	err := pool.SendBatch(ctx, &batch).Close()
	return state, err
}

// replay follows a session's retrievals from the oldest.
func (s *State) replay(rows pgx.Rows) error {
	s.Session = offer.Session{Briefed: map[string]bool{}, Cued: map[string]bool{}, Guarded: map[string]bool{}}
	s.relied = map[string]bool{}
	var kind Kind
	var ids []string
	var unaskedTokens int
	_, err := pgx.ForEachRow(rows, []any{&kind, &ids, &unaskedTokens}, func() error {
		switch kind {
		case Notice:
			for _, id := range ids {
				delete(s.relied, id)
				delete(s.Cued, id) // If it is restored, the session may hear of it again.
				delete(s.Briefed, id)
			}
			return nil
		case Briefing:
			clear(s.Briefed)
			clear(s.Cued)
			s.Spent = 0
			add(s.Briefed, ids)
		case Guard:
			add(s.Guarded, ids)
			add(s.Cued, ids)
		case Cues:
			add(s.Cued, ids)
			s.Spent += unaskedTokens
		}
		add(s.relied, ids)
		return nil
	})
	return err
}

func add(set map[string]bool, ids []string) {
	for _, id := range ids {
		set[id] = true
	}
}
