package distiller

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/distiller/internal/outcome"
	"github.com/cairn/cairn/services/distiller/internal/rules"
)

// run is a row of the runs table, without its log.
type run struct {
	Key, Project, Source, EventID string
	Passed, Read                  bool
	Time                          time.Time
	Report                        events.RunCompleted
	Failures                      []finding
	Likeness, LessonKey           string
	Rule                          *rules.Lesson
	Outcome                       outcome.Kind
	Fix                           []schema.Change
}

// finding is a failure as it is stored.
type finding struct {
	Signatures []string `json:"signatures"`
	Title      string   `json:"title"`
	Detail     string   `json:"detail"`
	Test       string   `json:"test,omitempty"`
}

// selectRuns reads the rows that match a condition, which may end in ORDER BY and LIMIT.
func selectRuns(ctx context.Context, q db.Querier, condition string, args ...any) ([]*run, error) {
	rows, _ := q.Query(ctx, `SELECT key, project, source, event_id, passed, read, time, report, failures, likeness, lesson_key, rule, outcome, fix
		FROM runs WHERE `+condition, args...)
	runs, err := pgx.CollectRows(rows, pgx.RowToAddrOfStructByPos[run])
	if err != nil {
		return nil, fmt.Errorf("read runs: %w", err)
	}
	return runs, nil
}

func (r *run) log(ctx context.Context, q db.Querier) (io.Reader, error) {
	var compressed []byte
	if err := q.QueryRow(ctx, `SELECT log FROM runs WHERE key = $1`, r.Key).Scan(&compressed); err != nil {
		return nil, fmt.Errorf("read the log of run %s: %w", r.Report.RunID, err)
	}
	return decompress(compressed), nil
}

// signatures gives those of all the run's failures, the likeliest cause's first.
func (r *run) signatures() []string {
	var all []string
	for _, f := range r.Failures {
		all = append(all, f.Signatures...)
	}
	return all
}

// job names the run's job for people.
func (r *run) job() string { return cmp.Or(strings.TrimSpace(r.Report.Job), r.Report.Workflow) }

// joinLane moves a source's runs from one lane to another. Earlier versions kept a webhook's runs by their title,
// and a failure that was open then should still find its fix.
func joinLane(ctx context.Context, q db.Querier, origin bus.Origin, from, to string) error {
	const move = `UPDATE runs SET lane = $4 WHERE project = $1 AND source = $2 AND lane = $3 AND lane <> $4`
	if _, err := q.Exec(ctx, move, origin.Project, origin.Source, from, to); err != nil {
		return fmt.Errorf("keep a workflow's runs together: %w", err)
	}
	return nil
}

// expire drops the logs of a project's distilled runs that arrived before a time, and those runs if they passed.
func expire(ctx context.Context, q db.Querier, project string, before time.Time) error {
	const drop = `WITH gone AS (DELETE FROM runs WHERE project = $1 AND arrived_at < $2 AND distilled AND log IS NOT NULL AND passed)
		UPDATE runs SET log = NULL WHERE project = $1 AND arrived_at < $2 AND distilled AND log IS NOT NULL AND NOT passed`
	if _, err := q.Exec(ctx, drop, project, before); err != nil {
		return fmt.Errorf("drop old logs: %w", err)
	}
	return nil
}

func selectStrings(ctx context.Context, q db.Querier, query string, args ...any) ([]string, error) {
	rows, _ := q.Query(ctx, query, args...)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
