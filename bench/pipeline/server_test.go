// Package pipeline_test measures the path from a published event to a stored memory, with every fsync on.
package pipeline_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/server"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/internal/testkit/evaldata"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/events"
)

func freshSettings(b *testing.B) *config.Settings {
	settings := config.Defaults()
	settings.DataDir = b.TempDir()
	settings.ReposDir, settings.HTTP, settings.NATS = filepath.Join(settings.DataDir, "repos"), "127.0.0.1:0", "127.0.0.1:0"
	return settings
}

// start runs a server in this process until the benchmark ends.
func start(b *testing.B, c server.Config) (server.Info, *client.Client) {
	ctx, cancel := context.WithCancel(context.Background())
	started, ended := make(chan server.Info, 1), make(chan error, 1)
	c.Log, c.Started = io.Discard, func(info server.Info) { started <- info }
	go func() { ended <- server.Run(ctx, c) }()
	select {
	case err := <-ended:
		cancel()
		b.Fatal(err)
		return server.Info{}, nil
	case info := <-started:
		b.Cleanup(func() { cancel(); check(b, <-ended) })
		pooled := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: publishers}}
		return info, testrig.Must(client.New(client.Config{URL: info.URL, Token: info.AdminToken, Project: testrig.Project, HTTPClient: pooled}))
	}
}

// realTurns reads the turns of the lessons set.
func realTurns(b *testing.B) (turns []event.Event) {
	for _, row := range evaldata.Rows[struct{ ID, Prompt, Response string }](b, "lessons") {
		turns = append(turns, servertest.Turn(fmt.Sprint(len(turns)), events.ResponsePersisted{SessionID: row.ID, Prompt: row.Prompt, Text: row.Response}))
	}
	return turns
}

// makeSearchable publishes turns, and returns once none is pending.
func makeSearchable(b *testing.B, cairn *client.Client, turns []event.Event) {
	for batch := range slices.Chunk(turns, 100) {
		check(b, cairn.Publish(b.Context(), batch...))
	}
	for testrig.Must(cairn.Status(b.Context())).Pending > 0 {
		time.Sleep(50 * time.Millisecond)
	}
}

// recorder notes what the pipeline embeds, so that the peer can be given the same tokens.
type recorder struct {
	embedder
	mu    sync.Mutex
	calls []embedCall
}

type embedder = service.Model

type embedCall struct {
	texts     []string
	maxTokens int
}

func (r *recorder) Embed(ctx context.Context, texts []string, maxTokens int) ([][]float32, error) {
	r.mu.Lock()
	r.calls = append(r.calls, embedCall{slices.Clone(texts), maxTokens})
	r.mu.Unlock()
	return r.embedder.Embed(ctx, texts, maxTokens)
}

// take returns the calls since the last take.
func (r *recorder) take() (calls []embedCall) {
	r.mu.Lock()
	defer r.mu.Unlock()
	calls, r.calls = r.calls, nil
	return calls
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

func check(b *testing.B, err error) {
	if err != nil {
		b.Error(err)
	}
}
