package index

// Slots numbers documents by their keys, and hands out freed numbers again, so that no index ever needs compacting.
// Its zero value is empty and ready.
type Slots[K comparable] struct {
	byKey map[K]int32
	free  []int32
}

// Find returns key's slot.
func (s *Slots[K]) Find(key K) (slot int, found bool) {
	number, found := s.byKey[key]
	return int(number), found
}

// Take gives a slot to a key that has none.
func (s *Slots[K]) Take(key K) int {
	if s.byKey == nil {
		s.byKey = map[K]int32{}
	}
	slot := int32(len(s.byKey))
	if last := len(s.free) - 1; last >= 0 {
		slot, s.free = s.free[last], s.free[:last]
	}
	s.byKey[key] = slot
	return int(slot)
}

// Free takes back the slot of a key that has one.
func (s *Slots[K]) Free(key K) {
	s.free = append(s.free, s.byKey[key])
	delete(s.byKey, key)
}
