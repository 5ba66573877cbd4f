package kb

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/semaphore"
)

// lock is a mutex whose wait ends with its context.
type lock struct{ *semaphore.Weighted }

func newLock() lock { return lock{semaphore.NewWeighted(1)} }

func (l lock) hold(ctx context.Context, work func() error) error {
	if err := l.Acquire(ctx, 1); err != nil {
		return err
	}
	defer l.Release(1)
	return work()
}

// whileFrozen runs work while Cairn changes nothing in any repository, as a backup needs.
func (k *Keeper) whileFrozen(ctx context.Context, work func() error) error {
	repositories := k.allRepositories()
	slices.SortFunc(repositories, func(a, b *repository) int { return cmp.Compare(a.dir, b.dir) })
	// The locks whose holders may be slow are taken first, so that writing stops last.
	var locks []lock
	for _, r := range repositories {
		locks = append(locks, r.packing, r.network)
	}
	for _, r := range repositories {
		locks = append(locks, r.tree)
	}
	for _, l := range locks {
		if err := l.Acquire(ctx, 1); err != nil {
			return err
		}
		defer l.Release(1)
	}
	return work()
}
