package index

import "sort"

// Top keeps the items with the highest scores, best first. Of equal scores the earlier stays ahead.
type Top[T any] struct {
	Items  []T
	scores []float32
	limit  int
}

// NewTop returns a Top that keeps limit items. It suits limits of up to a few hundred.
func NewTop[T any](limit int) *Top[T] {
	return &Top[T]{Items: make([]T, 0, limit), scores: make([]float32, 0, limit), limit: limit}
}

// Admits reports whether an item with this score would be kept, so that costlier checks can come after it.
func (t *Top[T]) Admits(score float32) bool {
	return len(t.scores) < t.limit || t.limit > 0 && score > t.scores[t.limit-1]
}

// Add keeps item if it is among the best so far.
func (t *Top[T]) Add(item T, score float32) {
	if !t.Admits(score) {
		return
	}
	at := sort.Search(len(t.scores), func(i int) bool { return t.scores[i] < score })
	if len(t.scores) < t.limit {
		t.Items, t.scores = append(t.Items, item), append(t.scores, score)
	}
	copy(t.Items[at+1:], t.Items[at:])
	copy(t.scores[at+1:], t.scores[at:])
	t.Items[at], t.scores[at] = item, score
}
