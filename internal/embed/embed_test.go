package embed_test

import (
	"slices"
	"testing"

	"github.com/cairn/cairn/internal/embed/embedtest"
)

func dot(a, b []float32) (sum float32) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func TestQueryIsNearestItsAnswer(t *testing.T) {
	model := embedtest.Model(t)
	texts := []string{"Money is kept in integer cents.", "The deploy script needs a VPN.", "How do we store prices?"}
	vectors, err := model.Embed(t.Context(), texts, 0)
	if err != nil {
		t.Fatal(err)
	}
	query, err := model.Query(t.Context(), texts[2])
	if err != nil {
		t.Fatal(err)
	}
	if near, far := dot(query, vectors[0]), dot(query, vectors[1]); near < far+0.15 {
		t.Errorf("cosine to the answer is %.2f, and to another text %.2f", near, far)
	}
	if !slices.Equal(query, vectors[2]) {
		t.Error("Query and Embed disagree on one text")
	}
}
