package encoder_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/internal/testkit/embedtest"
)

// queryMillis returns the sorted times of queries that arrive now and then.
func queryMillis(b *testing.B, model embed.Embedder) []float64 {
	times, text := make([]float64, 200), textOf(16)
	for i := range times {
		time.Sleep(5 * time.Millisecond)
		start := time.Now()
		if _, err := model.Query(b.Context(), text); err != nil {
			b.Fatal(err)
		}
		times[i] = 1000 * time.Since(start).Seconds()
	}
	slices.Sort(times)
	return times
}

// BenchmarkQueryDuringImport reports the 99th percentile of a query's time while
// long texts fill every core, over the idle median.
func BenchmarkQueryDuringImport(b *testing.B) {
	model, texts := embedtest.Model(b), slices.Repeat([]string{textOf(256)}, 64)
	for b.Loop() {
		idle := median(queryMillis(b, model))
		ctx, stop := context.WithCancel(b.Context())
		var importer sync.WaitGroup
		importer.Go(func() {
			for ctx.Err() == nil {
				if _, err := model.Embed(ctx, texts, 0); err != nil && ctx.Err() == nil {
					b.Error(err)
					return
				}
			}
		})
		busy := queryMillis(b, model)
		stop()
		importer.Wait()
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(idle, "idle-ms")
		b.ReportMetric(busy[len(busy)*99/100]/idle, "p99-x-idle")
	}
}
