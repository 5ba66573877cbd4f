package client_test

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/events"
)

func TestAnEventWaitsUntilCairnItselfAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		status int
		body   string
		kept   int
	}{
		"a sign-in page":          {http.StatusOK, "<html>Sign in</html>", 1},
		"a proxy's size limit":    {http.StatusRequestEntityTooLarge, "<html>Too large</html>", 1},
		"an outage":               {http.StatusServiceUnavailable, `{"detail":"no NATS"}`, 1},
		"Cairn calls it invalid":  {http.StatusUnprocessableEntity, `{"detail":"text is required"}`, 0},
		"Cairn accepts the event": {http.StatusAccepted, `{"accepted":1}`, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("CAIRN_DATA_DIR", t.TempDir())
			t.Setenv("XDG_STATE_HOME", t.TempDir())
			t.Setenv("HOME", t.TempDir())
			var mended atomic.Bool
			var received atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if mended.Load() {
					received.Add(1)
					w.WriteHeader(http.StatusAccepted)
					return
				}
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.body)
			}))
			defer server.Close()
			cairn := must(client.New(client.Config{URL: server.URL, Token: "unused", Project: "shop"}))
			e := must(events.New(events.TypeResponsePersisted, "/agent", "1", []byte(`{"project":"shop","text":"Done."}`)))

			if err := cairn.Publish(t.Context(), e); (err == nil) != (c.status == http.StatusAccepted) {
				t.Errorf("Client.Publish returned %v", err)
			}
			runtime := must(cairn.Runtime(slog.New(slog.DiscardHandler)))
			if err := runtime.Publish(e); err != nil {
				t.Fatal(err)
			}
			if kept := runtime.Close(); kept != c.kept {
				t.Fatalf("%d events were kept, want %d", kept, c.kept)
			}

			mended.Store(true)
			if left := must(cairn.Runtime(slog.New(slog.DiscardHandler))).Close(); left != 0 || int(received.Load()) < c.kept {
				t.Errorf("a later runtime sent %d and left %d", received.Load(), left)
			}
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
