package retriever

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// heldShare is the part of retriever_max_bytes that indexes may fill. The rest is for what has been evicted or decoded,
// which Go's collector lets grow to the size of all that is in use.
const heldShare = 0.6

// budget holds a mirror for each index that has been asked about lately, and evicts the least recently used to keep its limit.
type budget struct {
	limit int
	gauge prometheus.Gauge

	mu      sync.Mutex
	held    int
	entries map[indexKey]*budgetEntry
}

// indexKey names a project's memories, or its history.
type indexKey struct {
	project string
	history bool
}

type budgetEntry struct {
	mirror interface{ isLoading() bool }
	usedAt time.Time
	bytes  int
}

// entryBytes is what an empty mirror costs, so that asking about projects that do not exist is bounded too.
const entryBytes = 1 << 10

func newBudget(maxBytes int64, gauge prometheus.Gauge) *budget {
	return &budget{limit: int(heldShare * float64(maxBytes)), gauge: gauge, entries: map[indexKey]*budgetEntry{}}
}

// share returns a part of what indexes may fill, in bytes.
func (b *budget) share(part float64) int { return int(part * float64(b.limit)) }

// use returns an index's mirror, which it creates if it holds none.
func use[T any](b *budget, key indexKey, now time.Time, create func() *mirror[T]) *mirror[T] {
	b.mu.Lock()
	defer b.mu.Unlock()
	entry := b.entries[key]
	if entry == nil {
		m := create()
		entry = &budgetEntry{mirror: m, usedAt: now}
		m.resized = func(bytes int) { b.resize(key, entry, bytes) }
		b.entries[key] = entry
		b.count(entry, 0)
	}
	entry.usedAt = now
	return entry.mirror.(*mirror[T])
}

// peek returns an index's mirror, or nil, without counting as a use.
func peek[T any](b *budget, key indexKey) *mirror[T] {
	b.mu.Lock()
	defer b.mu.Unlock()
	if entry := b.entries[key]; entry != nil {
		return entry.mirror.(*mirror[T])
	}
	return nil
}

func (b *budget) resize(key indexKey, entry *budgetEntry, bytes int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.entries[key] == entry { // and it has not been evicted
		b.count(entry, bytes)
	}
}

// count records an index's size, and evicts others until all fit. An index that is too large by itself is still held,
// since its project must be served. The caller holds mu.
func (b *budget) count(entry *budgetEntry, bytes int) {
	bytes += entryBytes
	b.add(bytes - entry.bytes)
	entry.bytes = bytes
	if b.held <= b.limit {
		return
	}
	// Going a little below the limit spares a sort for each row of a load.
	target := b.limit - b.limit/100
	byAge := slices.SortedFunc(maps.Keys(b.entries), func(x, y indexKey) int { return b.entries[x].usedAt.Compare(b.entries[y].usedAt) })
	for _, key := range byAge {
		if other := b.entries[key]; b.held > target && other != entry && !other.mirror.isLoading() {
			b.remove(key)
		}
	}
}

func (b *budget) add(bytes int) {
	b.held += bytes
	b.gauge.Set(float64(b.held))
}

// countShared counts an index that is never evicted.
func (b *budget) countShared() (resized func(bytes int)) {
	entry := &budgetEntry{}
	return func(bytes int) {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.count(entry, bytes)
	}
}

// evict drops the indexes that are no longer wanted. A request that has one in hand keeps it until it is answered.
func (b *budget) evict(unwanted func(key indexKey, usedAt time.Time) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for key, entry := range b.entries {
		if unwanted(key, entry.usedAt) {
			b.remove(key)
		}
	}
}

func (b *budget) remove(key indexKey) {
	b.add(-b.entries[key].bytes)
	delete(b.entries, key)
}
