package search_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/cairn/cairn/bench/internal/onnx"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/target"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
)

// BenchmarkTargetCue compares a whole cue with ONNX Runtime's embedding of the same query alone. The two take turns, so
// that noise falls on both. The ratio should be at most 1.5 with 10,000 memories, and 2.5 with 100,000.
func BenchmarkTargetCue(b *testing.B) {
	mostTimesOnnx := map[int]float64{10_000: 1.5, 100_000: 2.5}
	for _, size := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			s, peer := newStore(b, size), onnx.Start(b, "int8")
			var ours, theirs []float64
			for range 20 {
				queries := s.nextQueries(25)
				ours = append(ours, s.timeCues(queries, 0)...)
				for _, result := range peer.Run(b, onnx.Request{Texts: queries, Repeat: 1}) {
					theirs = append(theirs, result.Millis)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(percentile(ours, 0.5), "cue-ms")
			b.ReportMetric(percentile(theirs, 0.5), "onnx-ms")
			target.AtMost(b, percentile(ours, 0.5)/percentile(theirs, 0.5), "cue/onnx", mostTimesOnnx[size])
			b.ReportMetric(float64(s.answered)/float64(s.asked), "answered")
			b.ReportMetric(s.loadTime.Seconds(), "first-load-s")
		})
	}
}

// BenchmarkTargetCueDuringImport compares the 99th percentile while an import into the same project keeps the classifier
// busy with the idle median. The ratio should be at most 5.
func BenchmarkTargetCueDuringImport(b *testing.B) {
	const pause, turns = 20 * time.Millisecond, 4000
	s := newStore(b, 10_000)
	idle := s.timeCues(s.nextQueries(300), pause)
	for first := 0; first < turns; first += 500 {
		var batch []event.Event
		for n := first; n < first+500; n++ {
			turn := events.ResponsePersisted{SessionID: fmt.Sprint(n / 10), Prompt: s.corpus.Sentences[n%len(s.corpus.Sentences)]}
			for paragraph := range 5 {
				turn.Text += s.corpus.Memory(testrig.Project, 1_000_000+5*n+paragraph).Content + "\n\n"
			}
			batch = append(batch, servertest.Turn(fmt.Sprint(n), turn))
		}
		if err := s.Client.Publish(b.Context(), batch...); err != nil {
			b.Fatal(err)
		}
	}
	busy := s.timeCues(s.nextQueries(700), pause)
	if queues := testrig.Must(s.Client.Status(b.Context())).Queues; queues["classifier"] == 0 {
		b.Fatalf("the classifier ran out of work before the measurement ended: %v", queues)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(percentile(idle, 0.5), "idle-p50-ms")
	b.ReportMetric(percentile(busy, 0.5), "busy-p50-ms")
	b.ReportMetric(percentile(busy, 0.99), "busy-p99-ms")
	target.AtMost(b, percentile(busy, 0.99)/percentile(idle, 0.5), "p99/idle", 5)
}
