package tiers

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// NewMemory returns a Backend that keeps everything in this process, and loses it on exit.
// It reads the time from now, which is normally [time.Now].
func NewMemory(now func() time.Time) Backend {
	return &memory{
		clock:     now,
		stores:    map[Ref]*openStore{},
		shelves:   map[string]map[string]held{},
		snapshots: map[[2]string][]held{},
	}
}

type memory struct {
	clock func() time.Time

	mu        sync.Mutex
	stores    map[Ref]*openStore
	shelves   map[string]map[string]held // by owner, then ID
	snapshots map[[2]string][]held       // by owner and name
}

type openStore struct {
	owners        map[Tier]string
	snapshotOwner string
	used          time.Time
}

// held is never changed in place, so snapshots may share its slices.
type held struct {
	Record
	vector []byte
	author string // the episodic owner of the store that wrote it
}

// use runs action under the lock, on a store that is still open.
func (m *memory) use(ref Ref, action func(store *openStore, now time.Time)) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	now, store := m.clock(), m.stores[ref]
	if store == nil || now.Sub(store.used) >= StoreIdle {
		return ErrUnknownStore
	}
	if now.Sub(store.used) >= WorkingIdle {
		delete(m.shelves, store.owners[Working])
	}
	store.used = now
	action(store, now)
	return nil
}

// matching yields the live records that the filter selects.
func (m *memory) matching(store *openStore, filter Filter, now time.Time) iter.Seq[held] {
	ids := slices.Compact(slices.Sorted(slices.Values(filter.IDs)))
	return func(yield func(held) bool) {
		for _, tier := range filter.Tiers() {
			for record := range pick(m.shelves[store.owners[tier]], ids) {
				lacksTag := slices.ContainsFunc(filter.Tags, func(tag string) bool { return !slices.Contains(record.Tags, tag) })
				if lacksTag || record.Score < filter.MinScore || record.Expired(now) {
					continue
				}
				if !yield(record) {
					return
				}
			}
		}
	}
}

func pick(shelf map[string]held, ids []string) iter.Seq[held] {
	if len(ids) == 0 {
		return maps.Values(shelf)
	}
	return func(yield func(held) bool) {
		for _, id := range ids {
			if record, ok := shelf[id]; ok && !yield(record) {
				return
			}
		}
	}
}

func (m *memory) put(owner string, record held) {
	if m.shelves[owner] == nil {
		m.shelves[owner] = map[string]held{}
	}
	m.shelves[owner][record.ID] = record
}

func (r Record) clone() Record {
	r.Key, r.Content, r.Tags = bytes.Clone(r.Key), bytes.Clone(r.Content), slices.Clone(r.Tags)
	return r
}

func (m *memory) Init(_ context.Context, space Space) error {
	store := &openStore{owners: map[Tier]string{}, snapshotOwner: space.SnapshotOwner(), used: m.clock()}
	for _, tier := range (Filter{}).Tiers() {
		store.owners[tier] = space.Owner(tier)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stores[space.Ref] = store
	return nil
}

func (m *memory) Store(_ context.Context, ref Ref, records []Record) error {
	return m.use(ref, func(store *openStore, now time.Time) {
		for _, record := range records {
			owner := store.owners[record.Tier]
			next := held{Record: record.clone(), author: store.owners[Episodic]}
			next.CreatedAt, next.UpdatedAt = now, now
			if old, ok := m.shelves[owner][record.ID]; ok && !old.Expired(now) {
				next.CreatedAt = old.CreatedAt
				if old.Text == next.Text {
					next.vector = old.vector
				}
			}
			m.put(owner, next)
		}
	})
}

func (m *memory) Retrieve(_ context.Context, ref Ref, filter Filter, limit int) ([]Record, error) {
	var found []Record
	err := m.use(ref, func(store *openStore, now time.Time) {
		for record := range m.matching(store, filter, now) {
			found = append(found, record.Record)
		}
	})
	order := (Filter{}).Tiers()
	slices.SortFunc(found, func(a, b Record) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), b.UpdatedAt.Compare(a.UpdatedAt),
			slices.Index(order, a.Tier)-slices.Index(order, b.Tier), strings.Compare(a.ID, b.ID))
	})
	found = found[:min(len(found), limit)]
	size := 0
	for i := range found {
		found[i] = found[i].clone()
		if size += len(found[i].Content); size > MaxRetrieveBytes {
			return found[:i+1], err
		}
	}
	return found, err
}

func (m *memory) Scan(_ context.Context, ref Ref, filter Filter, visit func(Digest)) error {
	var digests []Digest
	err := m.use(ref, func(store *openStore, now time.Time) {
		for record := range m.matching(store, filter, now) {
			digests = append(digests, Digest{ID: record.ID, Tier: record.Tier, Text: record.Text, Vector: record.vector})
		}
	})
	for _, digest := range digests {
		visit(digest)
	}
	return err
}

func (m *memory) Index(_ context.Context, ref Ref, digests []Digest) error {
	return m.use(ref, func(store *openStore, _ time.Time) {
		for _, digest := range digests {
			owner := store.owners[digest.Tier]
			if record, ok := m.shelves[owner][digest.ID]; ok && record.Text == digest.Text {
				record.vector = bytes.Clone(digest.Vector)
				m.put(owner, record)
			}
		}
	})
}

func (m *memory) Forget(_ context.Context, ref Ref, filter Filter) (deleted int, err error) {
	err = m.use(ref, func(store *openStore, now time.Time) {
		deleted = m.remove(store, slices.Collect(m.matching(store, filter, now)))
	})
	return deleted, err
}

func (m *memory) remove(store *openStore, records []held) int {
	for _, record := range records {
		delete(m.shelves[store.owners[record.Tier]], record.ID)
	}
	return len(records)
}
