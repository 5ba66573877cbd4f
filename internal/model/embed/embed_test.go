package embed_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/internal/testkit/embedtest"
)

func dot(a, b []float32) (sum float32) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

func start(t *testing.T, service *embed.Service) {
	done := make(chan error)
	go func() { done <- service.Run(t.Context()) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
}

func waitFor(t *testing.T, what string, condition func() bool) {
	t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for poll := time.Tick(5 * time.Millisecond); !condition(); <-poll {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s", what)
		}
	}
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

func TestEmbedOfNothingAndCancelled(t *testing.T) {
	model := embedtest.Model(t)
	if vectors, err := model.Embed(t.Context(), nil, 0); err != nil || len(vectors) != 0 {
		t.Errorf("no texts gave %v, %v", vectors, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := model.Embed(ctx, slices.Repeat([]string{"text"}, 100), 0); !errors.Is(err, context.Canceled) {
		t.Errorf("Embed gave %v", err)
	}
	if _, err := model.Query(ctx, "text"); !errors.Is(err, context.Canceled) {
		t.Errorf("Query gave %v", err)
	}
}

func TestServiceOutlastsAFailingMirror(t *testing.T) {
	source := embedtest.Dir(t)
	if !embed.New(embed.Config{ModelDir: source}).Expected() {
		t.Error("a model on disk is not expected")
	}
	var up atomic.Bool
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !up.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		http.ServeFile(w, r, filepath.Join(source, path.Base(r.URL.Path)))
	}))
	t.Cleanup(mirror.Close)
	t.Setenv("HF_ENDPOINT", mirror.URL)
	service := embed.New(embed.Config{ModelDir: t.TempDir()})
	start(t, service)

	waitFor(t, "the failure to be reported", func() bool {
		_, err := service.Query(t.Context(), "text")
		return errors.Is(err, embed.ErrUnavailable) && strings.Contains(err.Error(), "502")
	})
	if service.Ready() || service.Expected() {
		t.Error("a missing model is ready or expected")
	}
	up.Store(true)
	waitFor(t, "the model", service.Ready)
	if vector, err := service.Query(t.Context(), "text"); err != nil || len(vector) != 384 || !service.Expected() {
		t.Errorf("got %d dimensions, %v", len(vector), err)
	}
}
