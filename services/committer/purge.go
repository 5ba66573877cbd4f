package committer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// inSession is true of the rows of a session that the caller may purge.
const inSession = ` project = @project AND session_id = @session AND (@anyone OR user_id = @user AND user_id <> '')`

// maxNamedMemories bounds the lessons that a purge returns, and so the size of its reply.
const maxNamedMemories = 100

// purge is one request to erase a session. Every step can be repeated, so one that fails midway is finished by asking again.
type purge struct {
	*Service
	caller auth.Caller
	args   pgx.NamedArgs
	result schema.Purge
	// quoting holds the memories that have evidence from the session, and taught those that began there.
	quoting, taught []string
}

// purgeSession answers alike for a session that does not exist and for someone else's: nothing was erased.
func (s *Service) purgeSession(ctx context.Context, caller auth.Caller, sessionID string) (schema.Purge, error) {
	if strings.TrimSpace(sessionID) == "" {
		return schema.Purge{}, apierr.Invalid("the session's id is required")
	}
	p := &purge{
		Service: s, caller: caller, result: schema.Purge{SessionID: sessionID, Memories: []schema.Memory{}, Commits: []string{}},
		args: pgx.NamedArgs{"project": caller.Project, "session": sessionID, "user": caller.UserID, "anyone": caller.Can(auth.Administer)},
	}
	for _, step := range []func(context.Context) error{
		p.eraseHistory, p.eraseWorkingMemory, p.eraseQuotes, p.eraseReflectionQuotes, p.eraseVerdicts,
		p.eraseDeadLetters, p.eraseAnnouncements, p.nameRemains,
	} {
		if err := step(ctx); err != nil {
			return p.result, fmt.Errorf("purge a session: %w", err)
		}
	}
	s.env.Logger.Info("purged a session", "project", caller.Project, "by", caller.Actor(), "turns", p.result.Turns, "quotes", p.result.Quotes)
	return p.result, nil
}

func (p *purge) eraseHistory(ctx context.Context) (err error) {
	if p.result.Turns, err = ops.PurgeTurns.Call(ctx, p.env.Bus.Conn, p.caller, p.result.SessionID); err == nil {
		p.result.Queries, err = ops.PurgeQueries.Call(ctx, p.env.Bus.Conn, p.caller, p.result.SessionID)
	}
	return err
}

func (p *purge) eraseWorkingMemory(ctx context.Context) error {
	owners, err := p.column(ctx, `SELECT user_id FROM sessions WHERE`+inSession)
	if err != nil {
		return err
	}
	for _, userID := range owners {
		owner := p.caller
		owner.UserID = userID
		if _, err := ops.DeleteSession.Call(ctx, p.env.Bus.Conn, owner, p.result.SessionID); err != nil {
			return err
		}
		p.result.WorkingMemories++
	}
	return nil
}

// eraseQuotes keeps the rows of evidence, so that the session still counts once and no more.
func (p *purge) eraseQuotes(ctx context.Context) (err error) {
	if p.quoting, err = p.column(ctx, `SELECT DISTINCT memory_id FROM evidence WHERE`+inSession); err != nil || len(p.quoting) == 0 {
		return err
	}
	if p.taught, err = p.column(ctx, `SELECT memory_id FROM evidence e WHERE`+inSession+`
		AND NOT EXISTS (SELECT FROM evidence WHERE memory_id = e.memory_id AND id < e.id)`); err != nil {
		return err
	}
	return p.ledger.Update(ctx, p.caller.Project, func(change *ledger.Change) error {
		change.ByPerson() // Erasing waits for no reviewer.
		rows, _ := change.Tx.Query(ctx, `UPDATE evidence SET quote = '' WHERE quote <> '' AND`+inSession+` RETURNING memory_id`, p.args)
		changed, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil {
			return err
		}
		p.result.Quotes = len(changed)
		// A retraction quotes its session too, in the trail and in the memory's status.
		const retractions = `UPDATE audit SET detail = '' WHERE memory_id = ANY($1) AND quotes_session`
		if _, err := change.Tx.Exec(ctx, retractions, changed); err != nil {
			return err
		}
		records, err := memories.Select(ctx, change.Tx, `m.id = ANY($1)`, changed)
		for _, r := range records {
			r.EraseStatusQuote()
			// Saving announces it again, in place of the announcements that are about to be erased.
			if err := change.Save(ctx, r, causeBy(p.caller, memories.QuotePurged)); err != nil {
				return err
			}
		}
		return err
	})
}

func (p *purge) eraseReflectionQuotes(ctx context.Context) error {
	return p.ledger.Update(ctx, p.caller.Project, func(change *ledger.Change) error {
		return change.EraseReflectionQuotes(ctx, p.result.SessionID, p.caller.UserID, p.caller.Can(auth.Administer))
	})
}

// nameRemains lists the lessons that began in the session, whose text is its words, and every commit of their files.
func (p *purge) nameRemains(ctx context.Context) error {
	records, err := memories.Select(ctx, p.env.DB, `m.id = ANY($1) ORDER BY m.position`, p.taught)
	if err != nil {
		return err
	}
	for _, r := range records {
		if r.VisibleTo(p.caller.Project, p.caller.UserID) && r.Status != schema.StatusDeleted && len(p.result.Memories) < maxNamedMemories {
			p.result.Memories = append(p.result.Memories, r.View(p.env.Now()))
		}
		if r.Scope == schema.ScopePersonal {
			continue
		}
		history, err := ops.FileHistory.Call(ctx, p.env.Bus.Conn, p.caller, r.ID)
		if err != nil {
			return err
		}
		for _, commit := range slices.Backward(history.Commits) {
			if !slices.Contains(p.result.Commits, commit.Commit) {
				p.result.Commits = append(p.result.Commits, commit.Commit)
			}
		}
	}
	return nil
}

func (p *purge) column(ctx context.Context, query string) ([]string, error) {
	rows, _ := p.env.DB.Query(ctx, query, p.args)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
