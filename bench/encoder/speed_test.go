// Package encoder_test compares Cairn's encoder with ONNX Runtime.
package encoder_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cairn/cairn/bench/internal/onnx"
	"github.com/cairn/cairn/internal/model/encoder"
	"github.com/cairn/cairn/internal/testkit/embedtest"
	"github.com/cairn/cairn/internal/testkit/target"
)

func load(t testing.TB, options encoder.Options) *encoder.Model {
	t.Helper()
	model, err := encoder.Load(embedtest.Dir(t), options)
	if err != nil {
		t.Fatal(err)
	}
	return model
}

// textOf returns a text of exactly that many tokens.
func textOf(tokens int) string {
	words := strings.Fields("the build fails when two tests write to one folder so give each its own and clean up after")
	return strings.Join(slices.Repeat(words, tokens)[:tokens-2], " ")
}

func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

func threadMillis(t testing.TB) float64 {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &now); err != nil {
		t.Fatal(err)
	}
	return float64(now.Nano()) / 1e6
}

// BenchmarkTargetEncoder reports Cairn's time over ONNX Runtime's (target: 1.1).
// They take turns, so both meet the same noise. Only Cairn's time includes
// tokenizing and pooling. On a busy machine, read cpu-x-onnx.
func BenchmarkTargetEncoder(b *testing.B) {
	const repeat = 5
	peer, model := onnx.Start(b, "int8"), load(b, encoder.Options{})
	workspace, vector := model.NewWorkspace(), make([]float32, model.Dimensions())
	for _, tokens := range []int{16, 128, 256} {
		b.Run(fmt.Sprintf("%s/tokens=%d", model.Kernels(), tokens), func(b *testing.B) {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			text := textOf(tokens)
			var wall, cpu, peerWall, peerCPU []float64
			for b.Loop() {
				result := peer.Run(b, onnx.Request{Texts: []string{text}, Repeat: repeat})[0]
				if len(result.IDs) != tokens {
					b.Fatalf("the text has %d tokens", len(result.IDs))
				}
				peerWall, peerCPU = append(peerWall, result.Millis), append(peerCPU, result.CPUMillis)
				for range repeat {
					cpuStart, start := threadMillis(b), time.Now()
					if err := workspace.Encode(vector, text, 0, nil); err != nil {
						b.Fatal(err)
					}
					wall, cpu = append(wall, 1000*time.Since(start).Seconds()), append(cpu, threadMillis(b)-cpuStart)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(wall), "cairn-ms")
			b.ReportMetric(median(peerWall), "onnx-ms")
			target.AtMost(b, median(wall)/median(peerWall), "x-onnx", 1.1)
			b.ReportMetric(median(cpu), "cairn-cpu-ms")
			b.ReportMetric(median(cpu)/median(peerCPU), "cpu-x-onnx")
		})
	}
}
