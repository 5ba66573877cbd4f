package embed_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cairn/cairn/internal/model/embed"
)

// smallEndpoint takes 10 texts of 300 bytes at most. It answers in reverse
// order, with the vector (1, length).
func smallEndpoint(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Model string
		Input []string
	}
	if r.URL.Path != "/v1/embeddings" || r.Header.Get("Authorization") != "Bearer test-key" ||
		json.NewDecoder(r.Body).Decode(&request) != nil || request.Model != "small" {
		http.NotFound(w, r)
		return
	}
	var data []map[string]any
	for i, text := range slices.Backward(request.Input) {
		if len(request.Input) > 10 || text == "" || strings.Contains(text, "\ufffd") {
			http.Error(w, "bad input", http.StatusBadRequest)
			return
		}
		if len(text) > 300 {
			http.Error(w, "input is too large to process", http.StatusInternalServerError)
			return
		}
		data = append(data, map[string]any{"index": i, "embedding": []int{1, len(text)}})
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
}

func remote(t *testing.T, handler http.HandlerFunc) *embed.Service {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return embed.New(embed.Config{BaseURL: server.URL + "/v1/", Model: "small", APIKey: "test-key"})
}

func TestEndpointGetsTextsWithinItsLimits(t *testing.T) {
	texts, lengths := []string{"", strings.Repeat("数", 1000)}, []int{1, 255}
	for length := 1; length < 80; length++ {
		texts, lengths = append(texts, strings.Repeat("a", length)), append(lengths, length)
	}
	vectors, err := remote(t, smallEndpoint).Embed(t.Context(), texts, 0)
	if err != nil || len(vectors) != len(texts) {
		t.Fatalf("%d vectors: %v", len(vectors), err)
	}
	for i, v := range vectors {
		if math.Round(float64(v[1]/v[0])) != float64(lengths[i]) || math.Abs(float64(dot(v, v))-1) > 1e-5 {
			t.Errorf("vector %d is %v, want the direction (1, %d)", i, v, lengths[i])
		}
	}
}

func TestEndpointRecoversFromAnOutage(t *testing.T) {
	var down atomic.Bool
	service := remote(t, func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			http.Error(w, "quota exceeded for test-key", http.StatusTooManyRequests)
			return
		}
		smallEndpoint(w, r)
	})
	if !service.Expected() {
		t.Error("an endpoint is not expected")
	}
	start(t, service)
	for range 2 {
		waitFor(t, "the endpoint", service.Ready)
		if _, err := service.Query(t.Context(), "text"); err != nil {
			t.Fatal(err)
		}
		down.Store(true)
		_, err := service.Query(t.Context(), "text")
		if !errors.Is(err, embed.ErrUnavailable) || !strings.Contains(err.Error(), "quota exceeded for [key]") {
			t.Errorf("got %v", err)
		}
		if service.Ready() || service.Expected() {
			t.Error("a failing endpoint is ready or expected")
		}
		down.Store(false)
	}
}

func TestNonsenseFromAnEndpointIsAnOutage(t *testing.T) {
	for answer, want := range map[string]string{
		`<html>`:      "invalid character",
		`{"data":[]}`: "0 embeddings for 2",
		`{"data":[{"index":0,"embedding":[1]},{"index":0,"embedding":[1]}]}`: "repeated index",
		`{"data":[{"embedding":[1]},{"embedding":[0]}]}`:                     "zero",
		`{"data":[{"embedding":[1]},{"embedding":[1,2]}]}`:                   "another length",
	} {
		service := remote(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) })
		_, err := service.Embed(t.Context(), []string{"a", "b"}, 0)
		if !errors.Is(err, embed.ErrUnavailable) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", answer, err)
		}
	}
}

func TestARefusedTextHoldsUpNoOther(t *testing.T) {
	service := remote(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if bytes.Contains(body, []byte("banned")) {
			http.Error(w, "against the content policy", http.StatusBadRequest)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		smallEndpoint(w, r)
	})
	start(t, service)
	waitFor(t, "the endpoint", service.Ready)
	vectors, err := service.Embed(t.Context(), []string{"a", strings.Repeat("banned ", 40), "b"}, 0)
	if err != nil || len(vectors) != 3 || !slices.Equal(vectors[1], []float32{0, 0}) || vectors[0][0] == 0 || vectors[2][0] == 0 {
		t.Errorf("got %v, %v", vectors, err)
	}
	if _, err := service.Query(t.Context(), "banned"); err == nil || errors.Is(err, embed.ErrUnavailable) || !service.Ready() {
		t.Errorf("a refused query gave %v, and ready is %v", err, service.Ready())
	}
}

func TestRefusingEveryTextIsAnOutage(t *testing.T) {
	service := remote(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no such model", http.StatusBadRequest) })
	if _, err := service.Embed(t.Context(), []string{"a", "b"}, 0); !errors.Is(err, embed.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}
