package classifier

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/services/classifier/internal/extract"
	"github.com/cairn/cairn/services/classifier/internal/toolsteps"
	"github.com/cairn/cairn/services/classifier/internal/turnlog"
)

const longestReportDays = 3650

const (
	countOutcomes = `SELECT outcome, count(*) FROM history WHERE project = $1 AND arrived_at >= $2 GROUP BY outcome ORDER BY 2 DESC, 1`
	countMemories = `SELECT count(*), count(*) FILTER (WHERE u.times_used > 0), count(*) FILTER (WHERE m.status = 'withheld'),
			count(*) FILTER (WHERE m.status NOT IN ('active', 'withheld'))
		FROM memories m LEFT JOIN use_counts u ON u.memory_id = m.id WHERE m.project = $1 AND m.created_at >= $2 AND m.scope <> 'personal'`
	countServed = `SELECT coalesce(sum(cardinality(memory_ids)) FILTER (WHERE kind <> 'briefing'), 0),
			count(*) FILTER (WHERE kind = 'briefing' AND cardinality(memory_ids) > 0), coalesce(sum(tokens), 0)
		FROM retrievals WHERE project = $1 AND created_at >= $2`
	sumSpend = `SELECT coalesce(sum(calls), 0)::bigint, coalesce(sum(input_tokens), 0)::bigint, coalesce(sum(output_tokens), 0)::bigint
		FROM llm_spend WHERE project = $1 AND day >= $2`
	// A command or a CI job recurs when it fails after a memory held the fix, or the advice of a rule.
	listRecurrences = `SELECT m.id, m.title, count(*) FROM (
			SELECT m.id FROM tool_failures f JOIN memories m ON m.project = f.project AND m.merge_key = '` + toolsteps.KeyPrefix + `' || f.key
			WHERE f.project = $1 AND f.arrived_at >= $2 AND f.recurred
			UNION ALL SELECT m.id FROM runs r JOIN memories m ON m.project = r.project AND m.merge_key = r.lesson_key AND m.merge_key <> ''
			WHERE r.project = $1 AND r.arrived_at >= $2 AND NOT r.passed AND m.created_at < r.arrived_at AND (r.rule <> 'null' OR EXISTS (
				SELECT FROM runs fixed WHERE fixed.project = $1 AND fixed.lesson_key = r.lesson_key AND NOT fixed.passed
					AND fixed.fix NOT IN ('[]', 'null') AND fixed.time < r.time))
		) met JOIN memories m USING (id) WHERE m.scope <> 'personal' GROUP BY m.id ORDER BY 3 DESC, 2 LIMIT 20`
)

func (s *Service) report(ctx context.Context, caller auth.Caller, days int) (api.Report, error) {
	if days < 1 || days > longestReportDays {
		return api.Report{}, apierr.Invalid("days is %d, and must be from 1 to %d", days, longestReportDays)
	}
	report := api.Report{Since: s.env.Now().UTC().AddDate(0, 0, -days)}
	var batch pgx.Batch
	batch.Queue(countOutcomes, caller.Project, report.Since).Query(func(rows pgx.Rows) (err error) {
		report.Turns, err = sumOutcomes(rows)
		return err
	})
	batch.Queue(countMemories, caller.Project, report.Since).QueryRow(func(row pgx.Row) error {
		return row.Scan(&report.Memories.Created, &report.Memories.Used, &report.Memories.Withheld, &report.Memories.Retired)
	})
	batch.Queue(countServed, caller.Project, report.Since).QueryRow(func(row pgx.Row) error {
		return row.Scan(&report.Served.Cues, &report.Served.Briefings, &report.Served.Tokens)
	})
	batch.Queue(sumSpend, caller.Project, report.Since).QueryRow(func(row pgx.Row) error {
		return row.Scan(&report.Model.Calls, &report.Model.InputTokens, &report.Model.OutputTokens)
	})
	batch.Queue(listRecurrences, caller.Project, report.Since).Query(func(rows pgx.Rows) (err error) {
		report.Recurrences, err = pgx.CollectRows(rows, pgx.RowToStructByPos[api.Recurrence])
		return err
	})
	if err := s.env.DB.SendBatch(ctx, &batch).Close(); err != nil {
		return api.Report{}, fmt.Errorf("report on project %s: %w", caller.Project, err)
	}
	return report, nil
}

func sumOutcomes(rows pgx.Rows) (api.TurnCounts, error) {
	counts := api.TurnCounts{Skipped: []api.SkipCount{}}
	var outcome string
	var turns int
	_, err := pgx.ForEachRow(rows, []any{&outcome, &turns}, func() error {
		counts.Seen += turns
		if outcome == turnlog.Kept {
			counts.Kept = turns
		} else {
			counts.Skipped = append(counts.Skipped, api.SkipCount{Reason: outcome, Explanation: extract.Reason(outcome).Explain(), Turns: turns})
		}
		return nil
	})
	return counts, err
}
