// Package report sums up what learning brought a project and what it cost. It only reads, from several services' tables.
package report

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/services/classifier/internal/extract"
	"github.com/cairn/cairn/services/classifier/internal/toolsteps"
	"github.com/cairn/cairn/services/classifier/internal/turnlog"
)

// Scope says what a report covers, and who reads it.
type Scope struct {
	Project, UserID string
	Since           time.Time
	// SharedHistory lets the reader see the failures of other people's sessions.
	SharedHistory bool
}

// Read makes a report in one round trip.
func Read(ctx context.Context, pool *pgxpool.Pool, scope Scope) (api.Report, error) {
	r := api.Report{Since: scope.Since}
	args := pgx.NamedArgs{
		"project": scope.Project, "user": scope.UserID, "since": scope.Since, "shared": scope.SharedHistory,
		"command_key": toolsteps.KeyPrefix,
	}
	var batch pgx.Batch
	scan := func(query string, into ...any) {
		batch.Queue(query, args).QueryRow(func(row pgx.Row) error { return row.Scan(into...) })
	}
	batch.Queue(countOutcomes, args).Query(func(rows pgx.Rows) (err error) {
		r.Turns, err = sumOutcomes(rows)
		return err
	})
	scan(countMemories, &r.Memories.Created, &r.Memories.Used, &r.Memories.Withheld, &r.Memories.Retired)
	scan(countServed, &r.Served.Cues, &r.Served.Briefings, &r.Served.Guards, &r.Served.Notices,
		&r.Served.Tokens, &r.Served.Sessions, &r.Served.TokensASession)
	scan(sumSpend, &r.Model.Calls, &r.Model.InputTokens, &r.Model.OutputTokens)
	scan(countVerdicts, &r.Verdicts.Helped, &r.Verdicts.Unused, &r.Verdicts.Irrelevant, &r.Verdicts.Wrong)
	scan(countUnjudged, &r.Verdicts.Unjudged)
	scan(countVotes, &r.Verdicts.Likes, &r.Verdicts.Dislikes)
	collect(batch.Queue(listHelped, args), &r.Helped)
	collect(batch.Queue(listNoise, args), &r.Noise)
	collect(batch.Queue(listRecurrences, args), &r.Recurrences)
	collect(batch.Queue(listRestated, args), &r.Restated)
	collect(batch.Queue(listUnlearnt, args), &r.Unlearnt)
	if err := pool.SendBatch(ctx, &batch).Close(); err != nil {
		return api.Report{}, fmt.Errorf("report on project %s: %w", scope.Project, err)
	}
	return r, nil
}

func collect[T any](query *pgx.QueuedQuery, into *[]T) {
	query.Query(func(rows pgx.Rows) (err error) {
		*into, err = pgx.CollectRows(rows, pgx.RowToStructByPos[T])
		return err
	})
}

func sumOutcomes(rows pgx.Rows) (api.TurnCounts, error) {
	counts := api.TurnCounts{Skipped: []api.SkipCount{}}
	var outcome string
	var turns int
	_, err := pgx.ForEachRow(rows, []any{&outcome, &turns}, func() error {
		counts.Seen += turns
		if outcome == turnlog.Kept {
			counts.Kept = turns
			return nil
		}
		counts.Skipped = append(counts.Skipped, api.SkipCount{Reason: outcome, Explanation: extract.Reason(outcome).Explain(), Turns: turns})
		return nil
	})
	return counts, err
}
