package review

import (
	"context"
	"fmt"

	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/memories"
)

// openDoubtSQL is true of an audit row, as a, in which a witness took a memory back and that no person has answered since.
const openDoubtSQL = `a.action = '` + string(memories.Doubted) + `' AND NOT EXISTS (
	SELECT FROM audit later WHERE later.memory_id = a.memory_id AND later.id > a.id
	AND later.action IN ('` + string(memories.Verified) + `', '` + string(memories.Edited) + `',
		'` + string(memories.DoubtWithdrawn) + `'))`

// Doubted reports whether a witness has taken a memory back, and no person has answered since.
func Doubted(ctx context.Context, q db.Querier, memoryID string) (doubted bool, err error) {
	err = q.QueryRow(ctx, `SELECT EXISTS (SELECT FROM audit a WHERE a.memory_id = $1 AND `+openDoubtSQL+`)`, memoryID).Scan(&doubted)
	if err != nil {
		return false, fmt.Errorf("look for doubts of %s: %w", memoryID, err)
	}
	return doubted, nil
}

// WithdrawnUnchallenged reports whether it was actor who last deleted a memory, and whether every report that it was wrong
// had been answered by then. Otherwise bringing it back would overrule someone.
func WithdrawnUnchallenged(ctx context.Context, q db.Querier, memoryID, actor string) (withdrawn bool, err error) {
	const last = ` FROM audit WHERE memory_id = $1 AND action = ANY`
	const check = `SELECT coalesce((SELECT actor = $2` + last + `($3) ORDER BY id DESC LIMIT 1), false)
		AND coalesce((SELECT action <> $5` + last + `($4) ORDER BY id DESC LIMIT 1), true)`
	deletions := []memories.Action{memories.Deleted}
	verdicts := []memories.Action{memories.Withheld, memories.Verified, memories.Restored}
	if err := q.QueryRow(ctx, check, memoryID, actor, deletions, verdicts, memories.Withheld).Scan(&withdrawn); err != nil {
		return false, fmt.Errorf("read who deleted %s: %w", memoryID, err)
	}
	return withdrawn, nil
}
