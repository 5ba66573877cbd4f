package history

import (
	"cmp"
	"context"
	"slices"

	"github.com/cairn/cairn/pkg/schema"
)

// Scan searches a history of any size, by reading every turn that the person may see. It outlines as many at a time as
// fit in maxBytes, with the query's words alone. Each such part judges by itself how rare a word is.
func Scan(ctx context.Context, store Store, q *Query, maxBytes int) ([]schema.HistoryResult, error) {
	best := []schema.HistoryResult{}
	part := outlineFor(q)
	finishPart := func() error {
		found, err := part.SearchOutline(ctx, store, q)
		best = append(best, found...)
		slices.SortStableFunc(best, func(a, b schema.HistoryResult) int { return cmp.Compare(b.Score, a.Score) })
		best = best[:min(len(best), q.Limit)]
		part = outlineFor(q)
		return err
	}
	err := store.eachVisible(ctx, q, func(c *Change) error {
		part.Put(c.Turn)
		if part.Bytes() < maxBytes {
			return nil
		}
		return finishPart()
	})
	if err == nil {
		err = finishPart()
	}
	return best, err
}

func outlineFor(q *Query) *Log {
	l := &Log{}
	l.cutToOutline()
	l.outline.only = q.words()
	return l
}
