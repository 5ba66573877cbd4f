package recall

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/testkit/embedtest"
	"github.com/cairn/cairn/internal/testkit/memoriestest"
	"github.com/cairn/cairn/internal/testkit/target"
	"github.com/cairn/cairn/pkg/schema"
)

// BenchmarkTargetIndex times a search without its embedding. It reports the index's size, which should be at most
// 2,048 bytes a memory beyond its title and content, and the share of an exact search's top three that the first pass
// keeps, which should be 0.98.
func BenchmarkTargetIndex(b *testing.B) {
	model := embedtest.Model(b)
	corpus := memoriestest.Load(b, model)
	var queries []*Query
	for _, text := range corpus.Queries[:300] {
		query := NewQuery(&schema.CueRequest{Query: text})
		embedded, err := model.Query(b.Context(), text)
		if err != nil {
			b.Fatal(err)
		}
		query.Texts[0].Vector = vectors.Quantize(embedded, nil)
		queries = append(queries, query)
	}
	for _, size := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			idx, textBytes, before := &ProjectIndex{}, 0, liveBytes()
			var adding time.Duration
			for n := range size {
				record := corpus.Memory("bench", n)
				textBytes += len(record.Title) + len(record.Content)
				start := time.Now()
				if err := idx.Put(record); err != nil {
					b.Fatal(err)
				}
				adding += time.Since(start)
			}
			held := liveBytes() - before
			options := CueOptions{Audience: Audience{Project: "bench", Now: time.Now()}, Limit: 3}
			for b.Loop() {
				for _, query := range queries {
					Cues([]*ProjectIndex{idx}, query, options)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*len(queries)), "µs/search")
			target.AtMost(b, float64(held-textBytes)/float64(size), "B/memory", 2048)
			b.ReportMetric(float64(adding.Microseconds())/float64(size), "µs/add")
			target.AtLeast(b, keptOfExact(idx, queries, options), "top3-kept", 0.98)
		})
	}
}

func keptOfExact(idx *ProjectIndex, queries []*Query, options CueOptions) float64 {
	var kept, all float64
	for _, query := range queries {
		options.exact = false
		quick := Cues([]*ProjectIndex{idx}, query, options)
		options.exact = true
		for _, exact := range Cues([]*ProjectIndex{idx}, query, options) {
			if all++; slices.ContainsFunc(quick, func(c schema.Cue) bool { return c.ID == exact.ID }) {
				kept++
			}
		}
	}
	return kept / all
}

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The first leaves what pools hold.
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
