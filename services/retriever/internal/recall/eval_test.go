//go:build eval

package recall

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/retriever/internal/evalset"
)

type cueSet struct {
	evalset.Collection
	records []*memories.Record
	queries []*Query
}

type cueFigures struct{ First, TopThree, Silence, CuesPerAnswer evalset.Mean }

func loadCueSet(t *testing.T, name string) *cueSet {
	set, model := &cueSet{Collection: evalset.Load(t, name)[0]}, evalset.OpenModel(t, name)
	for _, doc := range set.Docs {
		title := []rune(strings.Join(strings.Fields(doc.Text), " "))
		memory := schema.Memory{ID: doc.ID, Title: string(title[:min(80, len(title))]), Content: doc.Text, Confidence: 0.9, HumanVerified: true}
		stored, err := vectors.ForMemory(t.Context(), model, memory.Title, memory.Content)
		if err != nil {
			t.Fatal(err)
		}
		set.records = append(set.records, &memories.Record{Memory: memory, Vector: stored})
	}
	for _, q := range set.Queries {
		query := NewQuery(&schema.CueRequest{Query: q.Text})
		for i := range query.Texts {
			query.Texts[i].Vector = model.Query(query.Texts[i].Text)
		}
		set.queries = append(set.queries, query)
	}
	return set
}

// score puts every step-th query, from the first given, to the index that indexFor gives for it.
func (set *cueSet) score(first, step int, indexFor func(query int) *ProjectIndex) (f cueFigures) {
	for i := first; i < len(set.queries); i += step {
		cues, relevant := Cues([]*ProjectIndex{indexFor(i)}, set.queries[i], CueOptions{Limit: 3}), set.Queries[i].Relevant
		if len(relevant) == 0 {
			f.Silence.Count(len(cues) == 0)
			continue
		}
		at := slices.IndexFunc(cues, func(c schema.Cue) bool { return slices.Contains(relevant, c.ID) })
		f.First.Count(at == 0)
		f.TopThree.Count(at >= 0)
		f.CuesPerAnswer.Add(float64(len(cues)))
	}
	return f
}

// TestEvalFirstPass uses 46,000 real texts, where the benchmark's memories are put together from fewer sentences.
func TestEvalFirstPass(t *testing.T) {
	idx, model := &ProjectIndex{}, evalset.OpenModel(t, "longmemeval")
	var queries []*Query
	for i, c := range evalset.Load(t, "longmemeval") {
		for j, doc := range c.Docs {
			prompt, text := "", doc.Text
			if doc.Role == "user" {
				prompt, text = text, ""
			}
			stored, err := vectors.ForTurn(t.Context(), model, prompt, text)
			if err != nil {
				t.Fatal(err)
			}
			memory := schema.Memory{ID: fmt.Sprint(i, j), Content: clip.Start(doc.Text, 400), Confidence: 0.9, HumanVerified: true}
			if err := idx.Put(&memories.Record{Memory: memory, Vector: stored, LessonTime: time.Unix(int64(idx.Len()), 0)}); err != nil {
				t.Fatal(err)
			}
		}
		query := NewQuery(&schema.CueRequest{Query: c.Queries[0].Text})
		query.Texts[0].Vector = model.Query(query.Texts[0].Text)
		queries = append(queries, query)
	}
	kept := keptOfExact(idx, queries, CueOptions{Limit: 3})
	if t.Logf("%d memories: kept %.3f of the exact top three", idx.Len(), kept); kept < 0.98 {
		t.Error("want 0.98")
	}
}

func TestEvalCues(t *testing.T) {
	for name, least := range map[string][3]float64{"cues": {0.68, 0.80, 0.88}, "stackfaq": {0.89, 0.93, 0.30}} {
		set := loadCueSet(t, name)
		idx := indexOf(t, set.records...)
		whole := func(int) *ProjectIndex { return idx }
		got := set.score(0, 1, whole)
		t.Logf("%s: %+v\n  even queries %v\n  odd queries  %v", name, got, set.score(0, 2, whole), set.score(1, 2, whole))
		if got.First.Value() < least[0] || got.TopThree.Value() < least[1] || got.Silence.Value() < least[2] {
			t.Errorf("%s fell below %v", name, least)
		}

		// Each query meets a store of its first answer alone, or of what came closest if it has none.
		t.Logf("  store of one %v", set.score(0, 1, func(i int) *ProjectIndex {
			wanted := set.Queries[i].Relevant
			if asks := set.queries[i].Texts; len(wanted) == 0 && len(asks) > 0 {
				wanted = []string{newSearch(&asks[0], []*ProjectIndex{idx}, new(Audience).filter()).gather(1)[0].entry().id}
			}
			at := slices.IndexFunc(set.records, func(r *memories.Record) bool { return slices.Contains(wanted, r.ID) })
			return indexOf(t, set.records[max(at, 0)])
		}))

		for _, query := range set.queries {
			for i := range query.Texts {
				query.Texts[i].Vector = vectors.Vector{}
			}
		}
		t.Logf("  by keyword   %v", set.score(0, 1, whole))
	}
}
