package search_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/testkit/target"
	"github.com/cairn/cairn/internal/testkit/testrig"
)

// BenchmarkTargetAgainstMem0 compares median searches of the same 10,000 memories for the same queries; mem0's should
// take 20 times as long. It runs on one thread, without its language model, reranker or a Qdrant server.
func BenchmarkTargetAgainstMem0(b *testing.B) {
	const size = 10_000
	s := newStore(b, size)
	queries := s.nextQueries(100)
	ours := percentile(s.timeCues(queries, 0), 0.5)

	memories := make([]map[string]any, size)
	for n := range memories {
		record := s.corpus.Memory(testrig.Project, n)
		whole := testrig.Must(vectors.Decode(record.Vector))[0]
		vector := make([]float32, len(whole.Values))
		for i, x := range whole.Values {
			vector[i] = float32(x) * whole.Scale
		}
		memories[n] = map[string]any{"text": record.Content, "vector": vector}
	}
	command := exec.CommandContext(b.Context(), "sh", "../peers/mem0.sh")
	command.Stdin, command.Stderr = bytes.NewReader(testrig.Must(json.Marshal(map[string]any{"memories": memories, "queries": queries}))), os.Stderr
	output, err := command.Output()
	if err != nil {
		b.Fatalf("run mem0: %v", err)
	}
	var peer struct {
		Millis []float64 `json:"ms"`
	}
	if err := json.Unmarshal(output[max(0, bytes.LastIndexByte(output, '{')):], &peer); err != nil || len(peer.Millis) != len(queries) {
		b.Fatalf("read mem0's times from %q: %v", output, err)
	}
	theirs := percentile(peer.Millis, 0.5)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours, "cue-ms")
	b.ReportMetric(theirs, "mem0-ms")
	target.AtLeast(b, theirs/ours, "mem0/cue", 20)
}
