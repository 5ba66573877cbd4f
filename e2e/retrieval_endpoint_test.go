package e2e_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/server"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

// reversedEndpoint serves the real model's vectors backwards, so that they mean nothing beside the built-in ones.
func reversedEndpoint(t *testing.T) string {
	model := testrig.Model(t)
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		embedded, _ := model.Embed(r.Context(), request.Input, 0)
		var data []map[string]any
		for i, vector := range embedded {
			slices.Reverse(vector)
			data = append(data, map[string]any{"index": i, "embedding": vector})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
	}))
	t.Cleanup(endpoint.Close)
	return endpoint.URL
}

func TestRetrievalSurvivesAChangeOfModel(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	const lesson = "Puppies and kittens must be vaccinated before adoption."
	testrig.Must(s.Client.CreateMemory(t.Context(), schema.NewMemory{Type: schema.TypeConvention, Category: "general", Title: lesson, Content: lesson}))
	s.Publish(servertest.Turn("turn-1", events.ResponsePersisted{Prompt: "why is the checkout page slow?"}))
	s.Stop()

	settings, started := *s.Settings, make(chan server.Info, 1)
	settings.Embeddings = config.Embeddings{BaseURL: reversedEndpoint(t), Model: "reversed"}
	s.Go(func(ctx context.Context) error {
		defer close(started)
		return server.Run(ctx, server.Config{Settings: &settings, Log: t.Output(), NoFsync: true, Started: func(info server.Info) { started <- info }})
	})
	s.URL = (<-started).URL
	c := s.ClientFor(s.AdminToken, testrig.Project)
	testrig.Eventually(t, "everything is embedded again", func() bool {
		status := testrig.Must(c.Status(t.Context()))
		return status.Model != "" && status.Pending == 0
	})

	// Neither query shares a word with what it should find.
	if got := testrig.Must(c.Cues(t.Context(), schema.CueRequest{Query: "do young dogs need shots when rehomed?"})); len(got.Cues) != 1 {
		t.Errorf("cues: %+v", got)
	}
	if got := testrig.Must(c.SearchHistory(t.Context(), schema.HistoryRequest{Query: "sluggish shopping cart website"})); len(got.Results) != 1 {
		t.Errorf("history: %+v", got)
	}
}
