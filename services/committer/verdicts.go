package committer

import (
	"context"
	"fmt"
	"net/http"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/store/review"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// A memory goes to review when this many sessions have found it wrong since a person last verified or edited it.
const wrongSessionsForReview = 2

// recordVerdict keeps a session's latest verdict on a memory. The retriever reads verdicts to set the memory's bar.
func recordVerdict(ctx context.Context, change *ledger.Change, d *delivery, v lesson.Verdict) error {
	saved, err := saveVerdict(ctx, change, d.UserID, v)
	if err != nil || !saved || v.Judgement != lesson.Helped && v.Judgement != lesson.Wrong {
		return err
	}
	r, err := change.Get(ctx, v.MemoryID)
	if apierr.Status(err) == http.StatusNotFound {
		return nil // Another project's global memory is judged for this project alone.
	}
	if err != nil {
		return err
	}
	cause := ledger.Cause{Actor: "reflection", Origin: d.origin}
	if v.Judgement == lesson.Wrong {
		return doubtIfOftenWrong(ctx, change, r, cause)
	}
	use := lesson.Use{Key: "verdict/" + d.UserID + "/" + v.SessionID, Outcome: lesson.Successful, Score: 1}
	if err := change.RecordUse(ctx, r, use); err != nil {
		return err
	}
	cause.Detail = "confirmed by helping a session"
	return confirm(ctx, change, r, cause)
}

// saveVerdict files a verdict under what first brought the memory before the session: a cue's cause, or else the briefing.
// It saves none on a memory that is gone, or that the session's user may not see.
func saveVerdict(ctx context.Context, change *ledger.Change, userID string, v lesson.Verdict) (saved bool, err error) {
	const ofSession = `project = @project AND user_id = @user AND (session_id = @session OR starts_with(session_id, @session || '/'))`
	const upsert = `WITH cause AS (
			SELECT kind, trigger FROM (
				SELECT kind, trigger, created_at FROM matches WHERE memory_id = @id AND offered AND ` + ofSession + `
				UNION ALL SELECT kind, '', 'infinity' FROM retrievals
					WHERE memory_ids @> ARRAY[@id::text] AND kind = 'briefing' AND ` + ofSession + `
			) causes ORDER BY created_at LIMIT 1)
		INSERT INTO verdicts (memory_id, project, user_id, session_id, judgement, kind, trigger, created_at)
		SELECT m.id, @project, @user, @session, @judgement, coalesce(cause.kind, ''), coalesce(cause.trigger, ''), @now
		FROM memories m LEFT JOIN cause ON true WHERE m.id = @id AND ` + memories.VisibleSQL + `
		ON CONFLICT (memory_id, project, user_id, session_id) DO UPDATE
		SET (judgement, kind, trigger, created_at) = (excluded.judgement, excluded.kind, excluded.trigger, excluded.created_at)
		WHERE verdicts.judgement <> excluded.judgement`
	result, err := change.Tx.Exec(ctx, upsert, pgx.NamedArgs{
		"id": v.MemoryID, "project": change.Project, "user": userID, "session": v.SessionID, "judgement": v.Judgement, "now": change.Now,
	})
	if err != nil {
		return false, fmt.Errorf("record a verdict on %s: %w", v.MemoryID, err)
	}
	return result.RowsAffected() > 0, nil
}

// doubtIfOftenWrong puts a memory in the review queue. It stays served, since a model's verdicts can be wrong too.
func doubtIfOftenWrong(ctx context.Context, change *ledger.Change, r *memories.Record, cause ledger.Cause) error {
	const count = `SELECT count(*) FROM verdicts WHERE memory_id = $1 AND project = $2 AND judgement = $3
		AND created_at > coalesce((SELECT max(at) FROM audit WHERE memory_id = $1 AND action IN ($4, $5)), '-infinity')`
	var sessions int
	err := change.Tx.QueryRow(ctx, count, r.ID, change.Project, lesson.Wrong, memories.Verified, memories.Edited).Scan(&sessions)
	if err != nil {
		return fmt.Errorf("count the verdicts on %s: %w", r.ID, err)
	}
	if sessions < wrongSessionsForReview {
		return nil
	}
	if already, err := review.Doubted(ctx, change.Tx, r.ID); err != nil || already {
		return err
	}
	cause.Action, cause.Detail = memories.Doubted, fmt.Sprintf("found wrong in %d sessions", sessions)
	return change.Audit(ctx, r, cause)
}

// withdrawVerdicts drops a session's verdicts when a person undoes its reflection, whose judgement they do not trust.
func withdrawVerdicts(ctx context.Context, change *ledger.Change, userID, sessionID string) error {
	const withdraw = `DELETE FROM verdicts WHERE project = $1 AND user_id = $2 AND session_id = $3`
	if _, err := change.Tx.Exec(ctx, withdraw, change.Project, userID, sessionID); err != nil {
		return fmt.Errorf("withdraw a session's verdicts: %w", err)
	}
	return nil
}

// eraseVerdicts forgets what a purged session made of the memories that it was shown.
func (p *purge) eraseVerdicts(ctx context.Context) error {
	_, err := p.env.DB.Exec(ctx, `DELETE FROM verdicts WHERE`+inSession, p.args)
	return err
}
