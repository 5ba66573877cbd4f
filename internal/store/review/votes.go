// Package review reads what curators look at: votes and reports, the queue of memories that await a decision,
// and where a memory came from. Each function shows a caller only what that caller may see.
package review

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/suggest"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

// maxListed bounds every list.
const maxListed = 200

// OpenReportSQL is true of a vote, as v, that reviewers have yet to look at.
const OpenReportSQL = `(v.is_generally_bad OR v.request_review) AND NOT v.ignored`

const (
	// fromVotes reads @project and @user. It leaves out the votes on other people's personal memories.
	fromVotes = ` FROM votes v JOIN memories m ON m.id = v.memory_id WHERE v.project = @project AND ` + memories.VisibleSQL
	// isOpen leaves out the reports that deleting their memory has answered.
	isOpen    = ` AND ` + OpenReportSQL + ` AND m.status <> 'deleted'`
	sumVotes  = `count(*) FILTER (WHERE v.is_generally_bad), count(*) FILTER (WHERE v.request_review), count(*)`
	maybeOwn  = ` AND (NOT @own OR v.user_id = @user)`
	voteQuery = `coalesce((SELECT query FROM retrievals WHERE id = v.retrieval_id AND user_id = v.user_id), '')`
)

func argsOf(caller auth.Caller) pgx.NamedArgs {
	return pgx.NamedArgs{"project": caller.Project, "user": caller.UserID}
}

// selectVotes also returns each vote's position.
func selectVotes(ctx context.Context, q db.Querier, condition string, args pgx.NamedArgs) (votes []schema.Vote, positions []int64, err error) {
	var v schema.Vote
	var position int64
	votes = []schema.Vote{}
	rows, _ := q.Query(ctx, `SELECT v.position, v.id, v.retrieval_id, v.memory_id, v.vote_type, v.reason, v.is_generally_bad, v.request_review,
		v.conversation_id, m.path, v.created_at, v.ignored, v.user_id, v.user_display_name,
		m.title, m.project, m.scope, m.status, `+voteQuery+fromVotes+condition, args)
	_, err = pgx.ForEachRow(rows, []any{
		&position, &v.VoteID, &v.RetrievalID, &v.MemoryID, &v.VoteType, &v.Reason, &v.IsGenerallyBad, &v.RequestReview,
		&v.ConversationID, &v.FilePath, &v.CreatedAt, &v.Ignored, &v.UserID, &v.UserDisplayName,
		&v.MemoryTitle, &v.MemoryProject, &v.MemoryScope, &v.MemoryStatus, &v.Query,
	}, func() error {
		v.EventID, v.CreatedAt = v.RetrievalID, v.CreatedAt.UTC()
		votes, positions = append(votes, v), append(positions, position)
		return nil
	})
	if err != nil {
		return nil, nil, fmt.Errorf("read votes: %w", err)
	}
	return votes, positions, nil
}

// NoVote is the refusal for a vote that does not exist, and for one that the caller may not know of.
func NoVote(id string) error { return apierr.NotFound("no vote %.80q", id) }

// Vote returns a vote that was cast in the caller's project, by anyone.
func Vote(ctx context.Context, q db.Querier, caller auth.Caller, id string) (schema.Vote, error) {
	args := argsOf(caller)
	args["id"] = id
	votes, _, err := selectVotes(ctx, q, ` AND v.id = @id`, args)
	if err != nil {
		return schema.Vote{}, err
	}
	if len(votes) == 0 {
		return schema.Vote{}, NoVote(id)
	}
	return votes[0], nil
}

// Summary counts the project's open reports, or with own only the caller's.
func Summary(ctx context.Context, q db.Querier, caller auth.Caller, own bool) (schema.ReportSummary, error) {
	pending, err := countPending(ctx, q, caller, own)
	return schema.ReportSummary{ReportCounts: pending.ReportCounts, OwnReportsOnly: own}, err
}

// PendingSummary counts the reported files and their open reports.
func PendingSummary(ctx context.Context, q db.Querier, caller auth.Caller) (schema.PendingSummary, error) {
	return countPending(ctx, q, caller, false)
}

func countPending(ctx context.Context, q db.Querier, caller auth.Caller, own bool) (s schema.PendingSummary, err error) {
	args := argsOf(caller)
	args["own"] = own
	err = q.QueryRow(ctx, `SELECT count(DISTINCT m.id), `+sumVotes+fromVotes+isOpen+maybeOwn, args).
		Scan(&s.FileCount, &s.UnhelpfulCount, &s.ReviewRequestedCount, &s.TotalFeedbackCount)
	return s, err
}

// Reports returns a page of the project's open reports, or with own only the caller's, each with its file's text.
func Reports(ctx context.Context, q db.Querier, caller auth.Caller, own bool, cursor string) (page schema.ReportPage, err error) {
	args := argsOf(caller)
	args["own"] = own
	page.OwnReportsOnly = own
	if page.Entries, page.NextCursor, err = pageOfVotes(ctx, q, isOpen+maybeOwn, args, cursor); err != nil {
		return page, err
	}
	return page, addFileTexts(ctx, q, caller, page.Entries)
}

// OwnVotes returns a page of the caller's votes, whether or not they are open reports, and the next page's cursor.
// An empty kind, or no memoryIDs, stands for any.
func OwnVotes(ctx context.Context, q db.Querier, caller auth.Caller, kind schema.VoteType, memoryIDs []string, cursor string,
) ([]schema.Vote, string, error) {
	if err := suggest.OneOf("vote_type", cmp.Or(kind, schema.VoteLike), schema.VoteLike, schema.VoteDislike); err != nil {
		return nil, "", apierr.FromValidation(err)
	}
	args := argsOf(caller)
	args["kind"] = kind
	condition := ` AND v.user_id = @user AND @kind IN ('', v.vote_type)`
	if len(memoryIDs) > 0 {
		condition += ` AND v.memory_id = ANY(@ids)`
		args["ids"] = memoryIDs
	}
	return pageOfVotes(ctx, q, condition, args, cursor)
}

func pageOfVotes(ctx context.Context, q db.Querier, condition string, args pgx.NamedArgs, cursor string,
) (votes []schema.Vote, next string, err error) {
	args["limit"], args["before"] = maxListed+1, int64(math.MaxInt64)
	if cursor != "" {
		if args["before"], err = strconv.ParseInt(cursor, 36, 64); err != nil {
			return nil, "", apierr.Invalid("cursor %.40q is not a next_cursor", cursor)
		}
	}
	votes, positions, err := selectVotes(ctx, q, condition+` AND v.position < @before ORDER BY v.position DESC LIMIT @limit`, args)
	if len(votes) > maxListed {
		votes, next = votes[:maxListed], strconv.FormatInt(positions[maxListed-1], 36)
	}
	return votes, next, err
}

// Pending groups the open reports by file, the most reported first.
func Pending(ctx context.Context, q db.Querier, caller auth.Caller) (pending schema.PendingReviews, err error) {
	if pending.PendingSummary, err = PendingSummary(ctx, q, caller); err != nil {
		return pending, err
	}
	args := argsOf(caller)
	args["limit"] = maxListed
	rows, _ := q.Query(ctx, `SELECT m.id, m.path, `+sumVotes+fromVotes+isOpen+` GROUP BY m.id ORDER BY count(*) DESC, max(v.position) DESC LIMIT @limit`, args)
	pending.Files, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (f schema.ReportedFile, err error) {
		err = row.Scan(&f.MemoryID, &f.FilePath, &f.UnhelpfulCount, &f.ReviewRequestedCount, &f.TotalFeedbackCount)
		return f, err
	})
	if err != nil {
		return pending, fmt.Errorf("group the reports: %w", err)
	}
	for i := range pending.Files {
		file := &pending.Files[i]
		if file.Entries, err = reportsOn(ctx, q, caller, file.MemoryID); err != nil {
			return pending, err
		}
		if file.FileText, err = fileText(ctx, q, caller, file.MemoryID); err != nil {
			return pending, err
		}
	}
	return pending, nil
}

func reportsOn(ctx context.Context, q db.Querier, caller auth.Caller, memoryID string) ([]schema.Vote, error) {
	args := argsOf(caller)
	args["id"], args["limit"] = memoryID, maxListed
	votes, _, err := selectVotes(ctx, q, isOpen+` AND m.id = @id ORDER BY v.position DESC LIMIT @limit`, args)
	return votes, err
}

func addFileTexts(ctx context.Context, q db.Querier, caller auth.Caller, votes []schema.Vote) (err error) {
	texts := map[string]string{}
	for i, vote := range votes {
		if texts[vote.MemoryID] == "" {
			if texts[vote.MemoryID], err = fileText(ctx, q, caller, vote.MemoryID); err != nil {
				return err
			}
		}
		votes[i].FileText = texts[vote.MemoryID]
	}
	return nil
}

// fileText renders another project's global memory afresh, since whatever else its file holds is that project's.
func fileText(ctx context.Context, q db.Querier, caller auth.Caller, memoryID string) (string, error) {
	r, err := memories.Find(ctx, q, caller.Project, caller.UserID, memoryID)
	if err != nil {
		return "", err
	}
	if r.Project != caller.Project {
		r.Evidence = nil
		return string(schema.RenderMarkdown(r.Memory, nil)), nil
	}
	return memories.FileText(ctx, q, r)
}
