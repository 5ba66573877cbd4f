package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/suggest"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

const defaultQueue = 20

// reasons lists why a memory can await a reviewer.
func reasons() []string {
	return []string{
		schema.ReviewReported, schema.ReviewWithheld, schema.ReviewConflicting, schema.ReviewDoubted,
		schema.ReviewStale, schema.ReviewProposed, schema.ReviewNew,
	}
}

// withQueued gives each memory that awaits a reviewer, with its reasons. A memory is new only if there is no other reason.
const withQueued = `WITH flagged (id, reason) AS (
		SELECT v.memory_id, '` + schema.ReviewReported + `' FROM votes v WHERE v.project = @project AND ` + OpenReportSQL + `
		UNION SELECT id, status FROM memories WHERE project = @project AND status IN ('withheld', 'stale')
		UNION SELECT id, status FROM memories WHERE project = @project AND status = 'proposed'
		UNION SELECT memory_id, '` + schema.ReviewProposed + `' FROM proposals WHERE project = @project AND NOT rejected
		UNION SELECT id, '` + schema.ReviewConflicting + `' FROM memories WHERE project = @project AND conflicts_with <> '{}'
		UNION SELECT a.memory_id, '` + schema.ReviewDoubted + `' FROM audit a WHERE a.project = @project AND ` + openDoubtSQL + `
	), queued (id, reasons) AS (
		SELECT id, array_agg(reason ORDER BY reason) FROM flagged GROUP BY id
		UNION ALL SELECT id, ARRAY['` + schema.ReviewNew + `'] FROM memories
		WHERE project = @project AND status = 'active' AND NOT human_verified AND id NOT IN (SELECT id FROM flagged)
			AND (scope = 'project' OR scope = 'global' AND @curates_global)
	) `

const (
	fromQueued = ` FROM queued q JOIN memories m USING (id) LEFT JOIN use_counts u ON u.memory_id = m.id
		WHERE m.status NOT IN ('deleted', 'superseded') AND ` + memories.VisibleSQL + ` AND `
	// mostUsefulFirst starts with what someone has challenged. After that come the memories that reach the most agents, or would.
	// An imported rule was written by a person, so it needs a look less than what an agent came up with.
	mostUsefulFirst = ` ORDER BY q.reasons && @challenges DESC, coalesce(u.times_used, 0) DESC,
		m.always DESC, m.tentative, m.source = 'import', m.sightings DESC, m.confidence DESC, m.position`
)

// Filter selects a part of the queue.
type Filter struct {
	// MemoryFilter gives the limit, which is 20 by default, and what memories.NarrowSQL reads.
	schema.MemoryFilter
	// Reason keeps the memories that await a reviewer for that reason.
	Reason string
	Offset int
}

// Queue returns the memories that await a reviewer, those on which a decision is most useful first.
func Queue(ctx context.Context, q db.Querier, caller auth.Caller, filter Filter, now time.Time) (schema.ReviewQueue, error) {
	args := argsOf(caller)
	args["curates_global"] = caller.Can(auth.WriteGlobal)
	args["challenges"] = []string{schema.ReviewReported, schema.ReviewWithheld, schema.ReviewConflicting, schema.ReviewDoubted}
	args["reason"] = filter.Reason
	args["limit"] = min(cmp.Or(filter.Limit, defaultQueue), maxListed)
	args["offset"] = filter.Offset
	narrowed, err := memories.NarrowSQL(filter.MemoryFilter, now, args)
	if err = cmp.Or(err, suggest.OneOf("reason", cmp.Or(filter.Reason, schema.ReviewNew), reasons()...)); err != nil {
		return schema.ReviewQueue{}, apierr.FromValidation(err)
	}

	queue, err := countQueued(ctx, q, narrowed, filter.Reason, args)
	if err != nil {
		return queue, fmt.Errorf("count the review queue: %w", err)
	}
	page := withQueued + `SELECT m.id, q.reasons` + fromQueued + narrowed + ` AND (@reason = '' OR @reason = ANY(q.reasons))` +
		mostUsefulFirst + ` LIMIT @limit OFFSET @offset`
	err = collect(ctx, q, page, args, &queue.Items, func(row pgx.CollectableRow) (item schema.ReviewItem, err error) {
		err = row.Scan(&item.Memory.ID, &item.Reasons)
		return item, err
	})
	if err != nil {
		return queue, fmt.Errorf("read the review queue: %w", err)
	}
	return queue, fillItems(ctx, q, caller, queue.Items, now)
}

// countQueued counts the queue by reason, and totals the part of it that has one reason, or with none all of it.
func countQueued(ctx context.Context, q db.Querier, narrowed, reason string, args pgx.NamedArgs) (schema.ReviewQueue, error) {
	queue := schema.ReviewQueue{ByReason: map[string]int{}}
	var combination []string
	var count int
	rows, _ := q.Query(ctx, withQueued+`SELECT q.reasons, count(*)`+fromQueued+narrowed+` GROUP BY q.reasons`, args)
	_, err := pgx.ForEachRow(rows, []any{&combination, &count}, func() error {
		for _, each := range combination {
			queue.ByReason[each] += count
		}
		if reason == "" || slices.Contains(combination, reason) {
			queue.Total += count
		}
		return nil
	})
	return queue, err
}

// fillItems gives items that hold only an id and reasons their memories, reports and conflicts.
func fillItems(ctx context.Context, q db.Querier, caller auth.Caller, items []schema.ReviewItem, now time.Time) error {
	var ids []string
	for _, item := range items {
		ids = append(ids, item.Memory.ID)
	}
	found, err := visible(ctx, q, caller, `m.id = ANY(@value)`, ids, now)
	if err != nil {
		return err
	}
	for _, m := range found {
		item := &items[slices.Index(ids, m.ID)]
		item.Memory, item.Reports, item.Conflicts = m, []schema.Vote{}, []schema.Memory{}
		if slices.Contains(item.Reasons, schema.ReviewReported) {
			if item.Reports, err = reportsOn(ctx, q, caller, m.ID); err != nil {
				return err
			}
		}
		if slices.Contains(item.Reasons, schema.ReviewProposed) {
			if err := addProposal(ctx, q, item, now); err != nil {
				return err
			}
		}
		if len(m.ConflictsWith) > 0 {
			if item.Conflicts, err = visible(ctx, q, caller, `m.id = ANY(@value)`, m.ConflictsWith, now); err != nil {
				return err
			}
		}
	}
	return nil
}

// visible returns the memories that the caller may see and that meet a condition on @value, newest first.
func visible(ctx context.Context, q db.Querier, caller auth.Caller, condition string, value any, now time.Time) ([]schema.Memory, error) {
	args := argsOf(caller)
	args["value"], args["limit"] = value, maxListed
	found := []schema.Memory{}
	err := memories.Each(ctx, q, func(r *memories.Record) error {
		found = append(found, r.ViewFrom(caller.Project, now))
		return nil
	}, condition+` AND `+memories.VisibleSQL+` ORDER BY m.position DESC LIMIT @limit`, args)
	return found, err
}
