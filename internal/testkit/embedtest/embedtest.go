// Package embedtest gives tests the real embedding model.
package embedtest

import (
	"context"
	"os"
	"sync"
	"testing"

	"github.com/cairn/cairn/internal/model/embed"
)

var load = sync.OnceValues(func() (embed.Embedder, error) {
	return embed.Load(context.Background(), config())
})

func config() embed.Config { return embed.Config{ModelDir: os.Getenv("CAIRN_MODEL_DIR")} }

// Model returns the built-in model, loaded once for the process. The first use
// on a machine downloads it.
func Model(t testing.TB) embed.Embedder {
	t.Helper()
	model, err := load()
	if err != nil {
		t.Fatalf("load the embedding model: %v", err)
	}
	return model
}

// Dir returns a folder that holds the built-in model, for a model_dir setting.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := embed.Fetch(context.Background(), config())
	if err != nil {
		t.Fatalf("fetch the embedding model: %v", err)
	}
	return dir
}
