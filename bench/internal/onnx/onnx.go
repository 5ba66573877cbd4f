// Package onnx drives bench/peers/onnx_encoder.py, the peer of Cairn's encoder.
package onnx

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Peer is ONNX Runtime, on one thread, with the model loaded.
type Peer struct {
	requests *json.Encoder
	answers  *json.Decoder
}

// Request asks for each of Texts to be embedded Repeat times.
type Request struct {
	Texts   []string `json:"texts,omitempty"`
	Repeat  int      `json:"repeat"`
	Vectors bool     `json:"vectors"`
	// MaxTokens cuts each text; 256 by default.
	MaxTokens int `json:"max_tokens,omitempty"`
}

// Result is one text's tokens, median times and, if asked for, vector.
type Result struct {
	IDs       []int32   `json:"ids"`
	Millis    float64   `json:"ms"`
	CPUMillis float64   `json:"cpu_ms"`
	Vector    []float32 `json:"vector"`
}

// Start runs the peer until the test ends. model is "int8" or "fp32".
func Start(t testing.TB, model string) *Peer {
	t.Helper()
	_, source, _, _ := runtime.Caller(0)
	command := exec.Command("bash", filepath.Join(filepath.Dir(source), "../../peers/onnx.sh"), "--model", model)
	command.Stderr = os.Stderr
	requests, err := command.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	answers, err := command.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := command.Start(); err != nil {
		t.Fatalf("start ONNX Runtime: %v", err)
	}
	t.Cleanup(func() {
		requests.Close()
		if err := command.Wait(); err != nil {
			t.Errorf("ONNX Runtime: %v", err)
		}
	})
	peer := &Peer{requests: json.NewEncoder(requests), answers: json.NewDecoder(answers)}
	peer.Run(t, Request{}) // returns once the model is loaded
	return peer
}

// Run returns a result for each text.
func (p *Peer) Run(t testing.TB, request Request) []Result {
	t.Helper()
	if err := p.requests.Encode(request); err != nil {
		t.Fatalf("ask ONNX Runtime: %v", err)
	}
	var answer struct{ Results []Result }
	if err := p.answers.Decode(&answer); err != nil {
		t.Fatalf("read ONNX Runtime's answer: %v", err)
	}
	return answer.Results
}
