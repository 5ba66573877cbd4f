package tiers

import (
	"context"
	"slices"
	"time"
)

func (m *memory) own(store *openStore, now time.Time) []held {
	var records []held
	for record := range m.matching(store, Filter{}, now) {
		if record.author == store.owners[Episodic] {
			records = append(records, record)
		}
	}
	return records
}

func (m *memory) Save(_ context.Context, ref Ref, name string) (saved int, err error) {
	err = m.use(ref, func(store *openStore, now time.Time) {
		records := m.own(store, now)
		m.snapshots[[2]string{store.snapshotOwner, name}], saved = records, len(records)
	})
	return saved, err
}

func (m *memory) Restore(_ context.Context, ref Ref, name string) (restored int, err error) {
	var known bool
	err = m.use(ref, func(store *openStore, now time.Time) {
		var records []held
		if records, known = m.snapshots[[2]string{store.snapshotOwner, name}]; !known {
			return
		}
		m.remove(store, m.own(store, now))
		for _, record := range records {
			owner := store.owners[record.Tier]
			other, taken := m.shelves[owner][record.ID]
			if !record.Expired(now) && (!taken || other.Expired(now)) {
				m.put(owner, record)
				restored++
			}
		}
	})
	if err == nil && !known {
		return 0, ErrUnknownSnapshot
	}
	return restored, err
}

func (m *memory) Clear(_ context.Context, ref Ref) (deleted int, err error) {
	err = m.use(ref, func(store *openStore, now time.Time) { deleted = m.remove(store, m.own(store, now)) })
	return deleted, err
}

func (m *memory) Teardown(_ context.Context, ref Ref) error {
	return m.use(ref, func(store *openStore, _ time.Time) {
		delete(m.shelves, store.owners[Working])
		delete(m.stores, ref)
	})
}

func (m *memory) Collect(context.Context) (freed int, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := m.clock()
	for ref, store := range m.stores {
		if now.Sub(store.used) >= WorkingIdle {
			freed += len(m.shelves[store.owners[Working]])
			delete(m.shelves, store.owners[Working])
		}
		if now.Sub(store.used) >= StoreIdle {
			delete(m.stores, ref)
		}
	}
	for owner, shelf := range m.shelves {
		for id, record := range shelf {
			if record.Expired(now) {
				delete(shelf, id)
				freed++
			}
		}
		if len(shelf) == 0 {
			delete(m.shelves, owner)
		}
	}
	for key, records := range m.snapshots {
		m.snapshots[key] = slices.DeleteFunc(records, func(record held) bool { return record.Expired(now) })
	}
	return freed, nil
}
