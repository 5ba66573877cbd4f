package pipeline_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

// BenchmarkTargetSize reports what real turns and served cues take up, for sizing a deployment.
func BenchmarkTargetSize(b *testing.B) {
	const cues = 500
	s, turns := servertest.Start(b), realTurns(b)
	makeSearchable(b, s.Client, turns)
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the first only moves pooled buffers aside
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	before := heap()
	testrig.Must(s.Client.SearchHistory(b.Context(), schema.HistoryRequest{Query: "the failing test"}))
	b.ReportMetric((heap()-before)/float64(len(turns)), "heap-B/turn")

	title := testrig.Must(s.Client.Memories(b.Context(), schema.MemoryFilter{Limit: 1})).Memories[0].Title
	for n := range cues {
		testrig.Must(s.Client.Cues(b.Context(), schema.CueRequest{Query: title, SessionID: fmt.Sprint(n)}))
	}
	bytesPer := func(row string, tables ...string) float64 {
		size := s.Count(`SELECT sum(pg_total_relation_size(name::regclass))::bigint FROM unnest($1::text[]) name`, tables)
		return float64(size) / float64(s.Count(`SELECT count(*) FROM `+row))
	}
	b.ReportMetric(bytesPer("history", "history", "inbox"), "disk-B/turn")
	b.ReportMetric(bytesPer("memories", "memories", "evidence", "audit", "kb_files"), "disk-B/memory")
	b.ReportMetric(bytesPer("retrievals", "retrievals"), "disk-B/cue")
	b.ReportMetric(float64(s.Count(`SELECT count(*) FROM memories`))/float64(len(turns)), "memories/turn")
}
