package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/session/internal/workmem"
)

const (
	defaultListed = 50
	maxListed     = 200
)

const (
	isSession     = `project = $1 AND user_id = $2 AND session_id = $3`
	selectSession = `SELECT state FROM sessions WHERE ` + isSession
	// The upsert takes the row's lock whether or not it existed, which orders concurrent actions.
	lockSession = `
INSERT INTO sessions (project, user_id, session_id, state, updated_at) VALUES ($1, $2, $3, '{}', $4)
ON CONFLICT (project, user_id, session_id) DO UPDATE SET updated_at = excluded.updated_at RETURNING state`
	updateSession = `UPDATE sessions SET state = $4 WHERE ` + isSession
	deleteSession = `DELETE FROM sessions WHERE ` + isSession
	listSessions  = `
SELECT session_id, state - 'episodes', updated_at FROM sessions WHERE project = $1 AND user_id = $2
ORDER BY updated_at DESC, session_id LIMIT $3 OFFSET $4`
	countSessions     = `SELECT count(*) FROM sessions WHERE project = $1 AND user_id = $2`
	deleteOldSessions = `
DELETE FROM sessions WHERE updated_at < $1::timestamptz - make_interval(days => nullif(coalesce(($2::jsonb ->> project)::int, $3), 0))`
)

func checkSessionID(id string) error {
	switch {
	case id == "":
		return apierr.Invalid("session_id is required")
	case len(id) > cloudevent.MaxIDBytes:
		return apierr.Invalid("session_id is %d bytes long, over the limit of %d", len(id), cloudevent.MaxIDBytes)
	case strings.ContainsFunc(id, func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) }):
		return apierr.Invalid("session_id %q holds a control character or invalid UTF-8", id)
	}
	return nil
}

// load returns the state of the caller's session, which is empty if nothing was ever written to it.
func (s *Service) load(ctx context.Context, caller auth.Caller, id string) (*workmem.State, error) {
	if err := checkSessionID(id); err != nil {
		return nil, err
	}
	var state workmem.State
	err := s.env.DB.QueryRow(ctx, selectSession, caller.Project, caller.UserID, id).Scan(&state)
	if err != nil && !errors.Is(err, pgx.ErrNoRows) {
		return nil, fmt.Errorf("read working memory: %w", err)
	}
	return &state, nil
}

// modify changes the caller's session under its lock. If change fails, nothing is written.
func (s *Service) modify(ctx context.Context, caller auth.Caller, id string, change func(*workmem.State) error) (*workmem.State, error) {
	if err := checkSessionID(id); err != nil {
		return nil, err
	}
	var state workmem.State
	err := pgx.BeginFunc(ctx, s.env.DB, func(tx pgx.Tx) error {
		if err := tx.QueryRow(ctx, lockSession, caller.Project, caller.UserID, id, s.env.Now()).Scan(&state); err != nil {
			return err
		}
		if err := change(&state); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, updateSession, caller.Project, caller.UserID, id, state)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("change working memory: %w", err)
	}
	return &state, nil
}

func (s *Service) delete(ctx context.Context, caller auth.Caller, id string) (rpc.Empty, error) {
	if err := checkSessionID(id); err != nil {
		return rpc.Empty{}, err
	}
	if _, err := s.env.DB.Exec(ctx, deleteSession, caller.Project, caller.UserID, id); err != nil {
		return rpc.Empty{}, fmt.Errorf("delete working memory: %w", err)
	}
	return rpc.Empty{}, nil
}

func (s *Service) list(ctx context.Context, caller auth.Caller, limit int) (schema.SessionList, error) {
	return s.page(ctx, caller, api.SessionsQuery{Limit: limit})
}

func (s *Service) page(ctx context.Context, caller auth.Caller, query api.SessionsQuery) (schema.SessionList, error) {
	limit := cmp.Or(query.Limit, defaultListed)
	if limit < 0 || limit > maxListed {
		return schema.SessionList{}, apierr.Invalid("limit is %d: give 1 to %d", limit, maxListed)
	}
	rows, _ := s.env.DB.Query(ctx, listSessions, caller.Project, caller.UserID, limit, query.Offset) // CollectRows reports the error
	sessions, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (schema.SessionSummary, error) {
		var (
			id      string
			state   workmem.State
			updated time.Time
		)
		err := row.Scan(&id, &state, &updated)
		return state.Summary(id, updated.UTC()), err
	})
	list := schema.SessionList{Sessions: sessions}
	if err == nil {
		err = s.env.DB.QueryRow(ctx, countSessions, caller.Project, caller.UserID).Scan(&list.Total)
	}
	if err != nil {
		return schema.SessionList{}, fmt.Errorf("list sessions: %w", err)
	}
	return list, nil
}

// expireSessions deletes the sessions that have not changed for their project's history_days.
func (s *Service) expireSessions(ctx context.Context) error {
	days := map[string]int{}
	for _, project := range s.env.Settings.Named() {
		days[project] = s.env.Settings.For(project).HistoryDays
	}
	_, err := s.env.DB.Exec(ctx, deleteOldSessions, s.env.Now(), days, s.env.Settings.HistoryDays)
	return err
}
