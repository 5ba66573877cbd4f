package review

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

const defaultQueue = 20

// OpenDoubtSQL is true of an audit row, as a, in which a witness took a memory back and that no person has answered since.
const OpenDoubtSQL = `a.action = '` + string(memories.Doubted) + `' AND NOT EXISTS (
	SELECT FROM audit later WHERE later.memory_id = a.memory_id AND later.id > a.id
	AND later.action IN ('` + string(memories.Verified) + `', '` + string(memories.Edited) + `'))`

const selectQueue = `WITH flagged (id, reason) AS (
		SELECT v.memory_id, 'reported' FROM votes v WHERE v.project = @project AND ` + OpenReportSQL + `
		UNION SELECT id, status FROM memories WHERE project = @project AND status IN ('withheld', 'stale')
		UNION SELECT id, 'conflicting' FROM memories WHERE project = @project AND conflicts_with <> '{}'
		UNION SELECT a.memory_id, 'doubted' FROM audit a WHERE a.project = @project AND ` + OpenDoubtSQL + `)
	SELECT m.id, array_agg(f.reason ORDER BY f.reason), count(*) OVER ()
	FROM flagged f JOIN memories m USING (id) LEFT JOIN use_counts u ON u.memory_id = m.id
	WHERE m.status NOT IN ('deleted', 'superseded') AND ` + memories.VisibleSQL + `
	GROUP BY m.id, u.times_used ORDER BY coalesce(u.times_used, 0) DESC, m.position LIMIT @limit`

// Queue returns the memories that await a reviewer, the most served first: 20 unless limit says otherwise.
func Queue(ctx context.Context, q db.Querier, caller auth.Caller, limit int, now time.Time) (queue schema.ReviewQueue, err error) {
	args := argsOf(caller)
	args["limit"] = min(cmp.Or(limit, defaultQueue), maxListed)
	rows, _ := q.Query(ctx, selectQueue, args)
	queue.Items, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (item schema.ReviewItem, err error) {
		err = row.Scan(&item.Memory.ID, &item.Reasons, &queue.Total)
		return item, err
	})
	if err != nil {
		return queue, fmt.Errorf("read the review queue: %w", err)
	}
	for i := range queue.Items {
		item := &queue.Items[i]
		r, err := memories.Find(ctx, q, caller.Project, caller.UserID, item.Memory.ID)
		if err != nil {
			return queue, err
		}
		item.Memory = r.ViewFrom(caller.Project, now)
		if item.Reports, err = reportsOn(ctx, q, caller, r.ID); err != nil {
			return queue, err
		}
		if item.Conflicts, err = visible(ctx, q, caller, `m.id = ANY(@value)`, r.ConflictsWith, now); err != nil {
			return queue, err
		}
	}
	return queue, nil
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
