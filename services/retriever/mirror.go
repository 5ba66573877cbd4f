package retriever

import (
	"context"
	"fmt"
	"sync"
)

// loader runs loads for as long as the service does, so that a request that gives up does not end one.
type loader struct {
	ctx     context.Context
	running sync.WaitGroup
}

// loadFunc reads the rows stamped later than since, and passes each to apply with its stamp. Since is 0 the first time.
type loadFunc[T any] func(ctx context.Context, since int64, apply func(stamp int64, change func(*T))) error

// mirror keeps an index in step with the rows that one counter stamps.
type mirror[T any] struct {
	loader *loader
	load   loadFunc[T]
	// size measures the index, and resized is told the result after each change.
	size    func(*T) int
	resized func(bytes int)

	// RWMutex guards index. It is taken for one row at a time, so a search never waits for a whole load.
	sync.RWMutex
	index T

	state   sync.Mutex
	stamp   int64 // Every change up to it is in the index.
	whole   bool  // The first load has ended.
	loading *loading
}

type loading struct {
	done chan struct{}
	err  error
}

// catchUp returns once the index holds every change up to target.
func (m *mirror[T]) catchUp(ctx context.Context, target int64) error {
	for {
		m.state.Lock()
		if m.stamp >= target {
			m.whole = m.whole || m.loading == nil
			m.state.Unlock()
			return nil
		}
		if m.loading == nil {
			m.loading = &loading{done: make(chan struct{})}
			since := m.stamp
			m.loader.running.Go(func() { m.loadSince(since, target) })
		}
		current := m.loading
		m.state.Unlock()
		select {
		case <-current.done:
			if current.err != nil {
				return current.err
			}
		case <-ctx.Done():
			return fmt.Errorf("wait for the index to load: %w", ctx.Err())
		}
	}
}

func (m *mirror[T]) loadSince(since, target int64) {
	if !m.isWhole() { // A first load that failed may have left rows which have since been retired.
		var empty T
		m.change(func(index *T) { *index = empty })
	}
	// Stamps commit in order, so a read that sees one has seen all before it.
	err := m.load(m.loader.ctx, since, func(stamp int64, change func(*T)) {
		target = max(target, stamp)
		m.change(change)
	})
	m.change(func(*T) {}) // Indexes that were loading beside this one could not be evicted then, and may be now.
	m.state.Lock()
	defer m.state.Unlock()
	if err == nil {
		m.stamp, m.whole = target, true
	} else if since == 0 {
		m.whole = false
	}
	m.loading.err = err
	close(m.loading.done)
	m.loading = nil
}

func (m *mirror[T]) change(change func(*T)) {
	m.Lock()
	defer m.Unlock()
	change(&m.index)
	m.resized(m.size(&m.index))
}

// isWhole reports whether the index is fit to answer from, even if it is behind.
func (m *mirror[T]) isWhole() bool {
	m.state.Lock()
	defer m.state.Unlock()
	return m.whole
}

func (m *mirror[T]) isLoading() bool {
	m.state.Lock()
	defer m.state.Unlock()
	return m.loading != nil
}
