package index

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cairn/cairn/internal/model/vectors"
)

func TestMeasureMatchesThePortableVersion(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for _, dimensions := range []int{1, 8, 13, 384, 1536, 20000} {
		query := make([]int8, dimensions)
		for i := range query {
			query[i] = int8(random.Int())
		}
		costs, _ := costTables(query)
		group := make([]byte, len(costs))
		for i := range group {
			group[i] = byte(random.Int())
		}
		var got, want [groupSlots]uint16
		if measure(&got, group, costs) != measurePortable(&want, group, costs) || got != want {
			t.Errorf("%d dimensions: got %v, want %v", dimensions, got, want)
		}
	}
}

func TestNearFindsWhatAVectorWasMadeFrom(t *testing.T) {
	t.Parallel()
	random, table := rand.New(rand.NewPCG(3, 4)), &Table{}
	noisy := func(base []int8) vectors.Vector {
		v := make([]float32, 100)
		for i := range v {
			v[i] = float32(base[i]) + 30*float32(random.NormFloat64())
		}
		return vectors.Quantize(v, nil)
	}
	for slot := range 1000 {
		table.Set(slot, noisy(make([]int8, 100)))
	}
	for slot := 0; slot < 1000; slot += 37 {
		query, anyone := noisy(table.Get(slot).Values), func(int) bool { return true }
		if got := table.Near(query, 5, anyone); !slices.Contains(got, slot) || len(got) < 5 || len(got) > 10 {
			t.Errorf("near %d: %v", slot, got)
		}
		table.Set(slot, vectors.Vector{})
		if got := table.Near(query, 5, anyone); slices.Contains(got, slot) {
			t.Errorf("%d was found after it was cleared", slot)
		}
	}
}

func TestTopAgreesWithSorting(t *testing.T) {
	t.Parallel()
	random, top := rand.New(rand.NewPCG(5, 6)), NewTop[int](20)
	scores, order := make([]float32, 500), make([]int, 500)
	for i := range scores {
		scores[i], order[i] = float32(random.IntN(50)), i
		top.Add(i, scores[i])
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	if !slices.Equal(top.Items, order[:20]) {
		t.Errorf("got %v, want %v", top.Items, order[:20])
	}
}
