package retriever

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/history"
	"github.com/cairn/cairn/services/retriever/internal/recall"
)

// A first load has nothing to drop, so it leaves out the tombstones.
const (
	changedMemories       = `m.project = $1 AND m.change > $2::bigint AND ($2 > 0 OR m.status = 'active')`
	changedGlobalMemories = `m.global_change > 0 AND m.global_change > $1::bigint AND ($1 > 0 OR m.status = 'active')`
	changedTurns          = `SELECT change, deleted, id, event_id, session_id, user_id, time, arrived_at, prompt, text,
			CASE WHEN vector_model = $3 THEN vector END
		FROM history WHERE project = $1 AND change > $2::bigint AND ($2 > 0 OR NOT deleted)`
)

// memoryLoader loads a project's memories, except the global ones, which have a shelf that all projects share.
func (s *Service) memoryLoader(project string) loadFunc[recall.Shelf] {
	return func(ctx context.Context, since int64, apply func(int64, func(*recall.Shelf))) error {
		return memories.Each(ctx, s.env.DB, func(r *memories.Record) error {
			apply(r.Change, s.shelve(r, r.Scope != schema.ScopeGlobal))
			return nil
		}, changedMemories, project, since)
	}
}

func (s *Service) loadGlobalMemories(ctx context.Context, since int64, apply func(int64, func(*recall.Shelf))) error {
	return memories.Each(ctx, s.env.DB, func(r *memories.Record) error {
		apply(r.GlobalChange, s.shelve(r, r.Scope == schema.ScopeGlobal))
		return nil
	}, changedGlobalMemories, since)
}

// shelve returns the change that puts a row on a shelf, or takes it off one where it is not to be served.
func (s *Service) shelve(r *memories.Record, belongs bool) func(*recall.Shelf) {
	if r.VectorModel != s.env.Model.Model() {
		r.Vector = nil
	}
	return func(shelf *recall.Shelf) {
		if !belongs || r.Status != schema.StatusActive {
			shelf.Remove(r.ID)
		} else if err := shelf.Put(r); err != nil {
			s.env.Logger.Error("a memory cannot be served", "project", r.Project, "error", err)
		}
	}
}

func (s *Service) turnLoader(project string) loadFunc[history.Log] {
	return func(ctx context.Context, since int64, apply func(int64, func(*history.Log))) error {
		var t history.Turn
		var stamp int64
		var deleted bool
		rows, _ := s.env.DB.Query(ctx, changedTurns, project, since, s.env.Model.Model())
		fields := []any{&stamp, &deleted, &t.Key, &t.EventID, &t.SessionID, &t.UserID, &t.Time, &t.ArrivedAt, &t.Prompt, &t.Text, &t.Vectors}
		_, err := pgx.ForEachRow(rows, fields, func() error {
			apply(stamp, func(log *history.Log) {
				if t.Time = t.Time.UTC(); deleted {
					log.Remove(t.Key)
				} else {
					log.Put(t)
				}
			})
			return nil
		})
		if err != nil {
			return fmt.Errorf("read the history of %s: %w", project, err)
		}
		return nil
	}
}
