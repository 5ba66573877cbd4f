package ledger

import (
	"context"
	"slices"

	"github.com/cairn/cairn/internal/store/memories"
)

// SaveSettled saves a memory whose conflicts are over, because it was retired or verified, and clears their other sides.
func (c *Change) SaveSettled(ctx context.Context, r *memories.Record, cause Cause) error {
	if len(r.ConflictsWith) == 0 {
		return c.Save(ctx, r, cause)
	}
	others, err := memories.Select(ctx, c.Tx, `m.id = ANY($1) AND m.project = $2`, r.ConflictsWith, r.Project)
	if err != nil {
		return err
	}
	for _, other := range others {
		other.ConflictsWith = slices.DeleteFunc(other.ConflictsWith, func(id string) bool { return id == r.ID })
		if err := c.SaveQuietly(ctx, other); err != nil {
			return err
		}
	}
	r.ConflictsWith = nil
	return c.Save(ctx, r, cause)
}
