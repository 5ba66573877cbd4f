package distiller

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
)

// recurringFailures groups a project's failed runs: by likeness where they have flaked, and otherwise by signature.
const recurringFailures = `
	WITH failed AS (
		SELECT key, time, outcome, signature, likeness, report->>'run_id' AS run_id,
			coalesce(report->>'job', report->>'workflow') AS job,
			bool_or(outcome = 'flaky') OVER (PARTITION BY likeness) AS flaky
		FROM runs WHERE project = $1 AND NOT passed AND signature <> ''
	), grouped AS (
		SELECT count(DISTINCT run_id) AS runs, count(DISTINCT run_id) FILTER (WHERE outcome = 'flaky') AS flakes,
			(array_remove(array_agg(DISTINCT job), NULL))[:10] AS jobs, min(time) AS first_seen, max(time) AS last_seen,
			(array_agg(key ORDER BY time DESC, key))[1] AS latest,
			(array_agg(key ORDER BY time DESC, key) FILTER (WHERE outcome = CASE WHEN flaky THEN 'flaky' ELSE 'fixed' END))[1] AS settled
		FROM failed WHERE flaky = $2 GROUP BY CASE WHEN flaky THEN likeness ELSE signature END
		ORDER BY runs DESC, last_seen DESC LIMIT $3
	)
	SELECT l.failures->0->'signatures'->>0, l.failures->0->>'title', coalesce(l.failures->0->>'test', ''), l.failures->0->>'detail',
		g.runs, g.flakes, g.jobs, g.first_seen, g.last_seen, CASE WHEN $2 THEN 'flaky' ELSE l.outcome END, coalesce(s.fix, '[]'),
		coalesce((SELECT id FROM memories WHERE project = $1 AND merge_key <> '' AND merge_key = coalesce(s.lesson_key, l.lesson_key)
			AND status <> 'deleted' LIMIT 1), '')
	FROM grouped g JOIN runs l ON l.key = g.latest LEFT JOIN runs s ON s.key = g.settled
	ORDER BY g.runs DESC, g.last_seen DESC`

func (s *Service) overview(ctx context.Context, caller auth.Caller, limit int) (o schema.FailureOverview, err error) {
	for flaky, list := range map[bool]*[]schema.RecurringFailure{false: &o.Failures, true: &o.Flaky} {
		rows, _ := s.env.DB.Query(ctx, recurringFailures, caller.Project, flaky, limit)
		if *list, err = pgx.CollectRows(rows, pgx.RowToStructByPos[schema.RecurringFailure]); err != nil {
			return o, fmt.Errorf("list failures: %w", err)
		}
		for i, f := range *list {
			(*list)[i].FirstSeen, (*list)[i].LastSeen = f.FirstSeen.UTC(), f.LastSeen.UTC()
		}
	}
	const progress = `SELECT (SELECT count(*) FROM runs WHERE project = $1 AND NOT distilled),
		(SELECT reports->$1 FROM distiller_passes WHERE project IN ($1, '') AND reports ? $1 ORDER BY started_at DESC LIMIT 1),
		ARRAY(SELECT error FROM github_runs WHERE project = $1 AND error <> '' ORDER BY due_at LIMIT 10)`
	if err := s.env.DB.QueryRow(ctx, progress, caller.Project).Scan(&o.Undistilled, &o.LastPass, &o.FetchErrors); err != nil {
		return o, fmt.Errorf("read the last pass: %w", err)
	}
	o.NextPassAt, err = s.nextPass(ctx)
	return o, err
}
