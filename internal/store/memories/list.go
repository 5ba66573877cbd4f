package memories

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/suggest"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	defaultPage = 50
	ownSQL      = `m.project = @project AND ` + VisibleSQL
)

// List returns a page of the project's own memories that a user may see, newest first.
func List(ctx context.Context, q db.Querier, project, userID string, filter schema.MemoryFilter, now time.Time) (schema.MemoryPage, error) {
	page := schema.MemoryPage{Memories: []schema.Memory{}}
	limit := cmp.Or(filter.Limit, defaultPage)
	args := pgx.NamedArgs{"project": project, "user": userID, "now": now, "limit": limit + 1}
	conditions, err := conditionsOf(filter, now, args)
	if err != nil {
		return page, apierr.FromValidation(err)
	}
	hasWords, err := wordsSQL(ctx, q, project, filter.Q, args)
	if err != nil {
		return page, err
	}
	conditions = append(conditions, hasWords)
	if filter.Count {
		count := `SELECT count(*) FROM memories m WHERE ` + strings.Join(conditions, " AND ")
		if err := q.QueryRow(ctx, count, pgx.QueryExecModeDescribeExec, args).Scan(&page.Total); err != nil {
			return page, fmt.Errorf("count memories: %w", err)
		}
	}
	// The plan is made for each call: the best one depends on how rare the filter's values are.
	records, err := Select(ctx, q, strings.Join(conditions, " AND ")+` ORDER BY m.position DESC LIMIT @limit`, pgx.QueryExecModeDescribeExec, args)
	if len(records) > limit {
		records = records[:limit]
		page.NextCursor = strconv.FormatInt(records[limit-1].Position, 36)
	}
	for _, r := range records {
		page.Memories = append(page.Memories, r.View(now))
	}
	return page, err
}

func conditionsOf(filter schema.MemoryFilter, now time.Time, args pgx.NamedArgs) ([]string, error) {
	narrowed, err := NarrowSQL(filter, now, args)
	if err != nil {
		return nil, err
	}
	conditions := []string{ownSQL, narrowed}
	add := func(name, value, condition string) {
		if value != "" {
			conditions = append(conditions, condition)
			args[name] = storable(value)
		}
	}
	add("type", string(filter.Type), `m.type = @type`)
	add("category", strings.ToLower(filter.Category), `m.category = @category`)
	add("status", string(filter.Status), `m.status = @status`)
	add("agent_type", filter.AgentType, `m.agent_type = @agent_type`)
	if filter.Tag != "" {
		conditions = append(conditions, tagsSQL([]string{filter.Tag}, args))
	}
	if filter.Status == "" {
		conditions = append(conditions, `m.status <> 'deleted'`)
	}
	if filter.MinQuality > 0 {
		conditions, args["quality"] = append(conditions, qualitySQL()+` >= @quality::float8 - 1e-9`), filter.MinQuality
	}
	if filter.Cursor != "" {
		position, err := strconv.ParseInt(filter.Cursor, 36, 64)
		if err != nil {
			return nil, fmt.Errorf("cursor %.40q is not a next_cursor", filter.Cursor)
		}
		conditions, args["position"] = append(conditions, `m.position < @position`), position
	}
	return conditions, cmp.Or(
		suggest.OneOf("type", cmp.Or(filter.Type, schema.TypeCue), schema.Types()...),
		suggest.OneOf("status", cmp.Or(filter.Status, schema.StatusActive),
			schema.StatusActive, schema.StatusProposed, schema.StatusSuperseded, schema.StatusStale, schema.StatusWithheld, schema.StatusDeleted))
}

// Stats describes the project's active memories that a user may see, or only those of one agent type.
func Stats(ctx context.Context, q db.Querier, project, userID, agentType string, now time.Time) (schema.Stats, error) {
	sums := `SELECT m.type, m.category, count(*), count(*) FILTER (WHERE m.human_verified), sum(` + qualitySQL() + `),
			sum(m.application_count), sum(m.success_count)
		FROM memories m WHERE ` + ownSQL + ` AND m.status = 'active' AND @agent_type IN ('', m.agent_type) GROUP BY 1, 2`
	stats := schema.Stats{ByType: map[string]int{}, ByCategory: map[string]int{}}
	var kind, category string
	var count, verified, applications, successes, allSuccesses int
	var quality float64
	rows, _ := q.Query(ctx, sums, pgx.NamedArgs{"project": project, "user": userID, "agent_type": agentType, "now": now})
	_, err := pgx.ForEachRow(rows, []any{&kind, &category, &count, &verified, &quality, &applications, &successes}, func() error {
		stats.Total += count
		stats.ByType[kind] += count
		stats.ByCategory[category] += count
		stats.Verified += verified
		stats.MeanQuality += quality
		stats.Applications += applications
		allSuccesses += successes
		return nil
	})
	stats.MeanQuality = tidy(stats.MeanQuality / float64(max(stats.Total, 1)))
	stats.SuccessRate = float64(allSuccesses) / float64(max(stats.Applications, 1))
	return stats, err
}
