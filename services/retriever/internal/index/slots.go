package index

// Slots numbers documents by their keys, and hands out freed numbers again, so that no index ever needs compacting.
// Its zero value is empty and ready.
type Slots[K comparable] struct {
	// NoReuse makes every slot higher than those before it, for an index that can only be added to.
	NoReuse bool

	byKey map[K]int32
	free  []int32
	taken int32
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
	slot := s.taken
	if last := len(s.free) - 1; last >= 0 && !s.NoReuse {
		slot, s.free = s.free[last], s.free[:last]
	} else {
		s.taken++
	}
	s.byKey[key] = slot
	return int(slot)
}

// Free takes back the slot of a key that has one.
func (s *Slots[K]) Free(key K) {
	s.free = append(s.free, s.byKey[key])
	delete(s.byKey, key)
}

// Len returns how many keys have a slot.
func (s *Slots[K]) Len() int { return len(s.byKey) }

// Bytes estimates the memory that it holds, apart from what the keys point to.
func (s *Slots[K]) Bytes() int { return MapBytes(s.byKey) + SliceBytes(s.free) }
