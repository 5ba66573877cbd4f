package ledger

import (
	"context"
	"slices"

	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

// A conflict is listed on both of its sides. While one side is retired, only that side remembers it, in FormerConflicts.

// SaveSettled saves a memory that may have been retired, which ends its conflicts until it is served again.
// Those of an active memory stay open: only a reviewer's verdict closes them.
func (c *Change) SaveSettled(ctx context.Context, r *memories.Record, cause Cause) error {
	if r.Status != schema.StatusActive {
		r.FormerConflicts = withIDs(r.FormerConflicts, r.ConflictsWith...)
		if err := c.CloseConflicts(ctx, r); err != nil {
			return err
		}
	}
	return c.Save(ctx, r, cause)
}

// CloseConflicts clears all of r's conflicts and saves their other sides. It does not save r.
func (c *Change) CloseConflicts(ctx context.Context, r *memories.Record) error {
	others, err := c.getAll(ctx, r.ConflictsWith)
	if err != nil {
		return err
	}
	for _, other := range others {
		other.ConflictsWith = withoutID(other.ConflictsWith, r.ID)
		if err := c.SaveQuietly(ctx, other); err != nil {
			return err
		}
	}
	r.ConflictsWith = nil
	return nil
}

// SupersedeOpponent retires the other side of one of winner's conflicts. It does not save winner.
func (c *Change) SupersedeOpponent(ctx context.Context, winner, loser *memories.Record, cause Cause) error {
	winner.ConflictsWith = withoutID(winner.ConflictsWith, loser.ID)
	loser.FormerConflicts = withIDs(loser.FormerConflicts, winner.ID) // a proposal's conflicts are listed on its side alone
	loser.Supersede(winner)
	return c.SaveSettled(ctx, loser, cause)
}

// reopenConflicts makes r's former conflicts present ones, and saves their other sides. It does not save r.
func (c *Change) reopenConflicts(ctx context.Context, r *memories.Record) error {
	others, err := c.getAll(ctx, r.FormerConflicts)
	if err != nil {
		return err
	}
	r.FormerConflicts = nil
	for _, other := range others {
		if retired(other) {
			other.FormerConflicts = withIDs(other.FormerConflicts, r.ID)
		} else {
			other.ConflictsWith = withIDs(other.ConflictsWith, r.ID)
			r.ConflictsWith = withIDs(r.ConflictsWith, other.ID)
		}
		if err := c.SaveQuietly(ctx, other); err != nil {
			return err
		}
	}
	return nil
}

func retired(r *memories.Record) bool {
	return r.Status == schema.StatusDeleted || r.Status == schema.StatusSuperseded || r.Status == schema.StatusStale
}

// getAll returns those of the project's memories that have the ids.
func (c *Change) getAll(ctx context.Context, ids []string) ([]*memories.Record, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return memories.Select(ctx, c.Tx, `m.id = ANY($1) AND m.project = $2`, ids, c.Project)
}

func withIDs(ids []string, more ...string) []string {
	for _, id := range more {
		if !slices.Contains(ids, id) {
			ids = append(slices.Clip(ids), id)
		}
	}
	return ids
}

func withoutID(ids []string, id string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(each string) bool { return each == id })
}
