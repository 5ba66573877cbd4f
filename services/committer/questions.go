package committer

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/store/review"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// questions are what has been raised against a memory, and verifying it answers.
type questions struct {
	// reports holds the ids of votes.
	reports []string
	// doubted says that a session which taught the memory took it back.
	doubted bool
}

func (q questions) any() bool { return len(q.reports) > 0 || q.doubted }

// closeQuestions dismisses a memory's open reports, and returns what was open. A doubt is closed by the audit trail's next verdict.
func closeQuestions(ctx context.Context, change *ledger.Change, r *memories.Record, project string) (open questions, err error) {
	const dismiss = `WITH dismissed AS (
			UPDATE votes v SET ignored = true WHERE v.memory_id = $1 AND v.project = $2 AND ` + review.OpenReportSQL + ` RETURNING v.id)
		SELECT array(SELECT id FROM dismissed)`
	if err := change.Tx.QueryRow(ctx, dismiss, r.ID, project).Scan(&open.reports); err != nil {
		return open, fmt.Errorf("dismiss the reports on %s: %w", r.ID, err)
	}
	if open.doubted, err = review.Doubted(ctx, change.Tx, r.ID); err != nil || len(open.reports) == 0 {
		return open, err
	}
	return open, recount(ctx, change, r)
}

// reopenQuestions undoes closeQuestions.
func reopenQuestions(ctx context.Context, change *ledger.Change, r *memories.Record, caller auth.Caller, closed questions) error {
	if closed.doubted {
		cause := causeBy(caller, memories.Doubted)
		cause.Detail = "the verdict on an earlier doubt was undone"
		if err := change.Audit(ctx, r, cause); err != nil {
			return err
		}
	}
	if len(closed.reports) == 0 {
		return nil
	}
	if _, err := change.Tx.Exec(ctx, `UPDATE votes SET ignored = false WHERE id = ANY($1)`, closed.reports); err != nil {
		return fmt.Errorf("reopen the reports on %s: %w", r.ID, err)
	}
	return recount(ctx, change, r)
}
