//go:build eval

// Package evalset reads the retrieval evaluation sets from $CAIRN_SHARED, and keeps their vectors in the user's cache
// folder, so that trying another ranking costs no embedding. Delete cairn/eval there after changing the encoder.
package evalset

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/internal/testkit/embedtest"
	"github.com/cairn/cairn/internal/testkit/evaldata"
)

// Collection is one store, and the queries put to it.
type Collection struct {
	Docs []struct {
		ID, Group, Text, Role string
		Time                  time.Time
	}
	Queries []struct {
		Text             string
		Time             time.Time
		Relevant, Groups []string
	}
}

// Load reads a set.
func Load(t testing.TB, name string) []Collection {
	t.Helper()
	return evaldata.Rows[Collection](t, name)
}

// Model is the real model behind a cache on disk. It is not safe for concurrent use.
type Model struct {
	t     testing.TB
	model embed.Embedder
	known map[[sha256.Size]byte][]float32
}

// OpenModel returns the model with the cache of that name, which is saved when the test ends.
func OpenModel(t testing.TB, name string) *Model {
	t.Helper()
	folder, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(folder, "cairn", "eval", name+".gob")
	m := &Model{t: t, model: embedtest.Model(t), known: map[[sha256.Size]byte][]float32{}}
	if saved, err := os.ReadFile(path); err == nil {
		_ = gob.NewDecoder(bytes.NewReader(saved)).Decode(&m.known) // A damaged cache is only slower.
	}
	before := len(m.known)
	t.Cleanup(func() {
		var encoded bytes.Buffer
		if len(m.known) > before && gob.NewEncoder(&encoded).Encode(m.known) == nil && os.MkdirAll(filepath.Dir(path), 0o755) == nil {
			_ = os.WriteFile(path, encoded.Bytes(), 0o644)
		}
	})
	return m
}

// Embed embeds the texts that are not in the cache.
func (m *Model) Embed(ctx context.Context, texts []string, maxTokens int) (embedded [][]float32, err error) {
	for _, text := range texts {
		key := sha256.Sum256(fmt.Append(nil, m.model.Model(), maxTokens, text))
		if m.known[key] == nil {
			fresh, err := m.model.Embed(ctx, []string{text}, maxTokens)
			if err != nil {
				return nil, err
			}
			m.known[key] = fresh[0]
		}
		embedded = append(embedded, m.known[key])
	}
	return embedded, nil
}

// Query returns the vector of a query.
func (m *Model) Query(text string) vectors.Vector {
	embedded, err := m.Embed(m.t.Context(), []string{text}, 0)
	if err != nil {
		m.t.Fatal(err)
	}
	return vectors.Quantize(embedded[0], nil)
}

// Mean averages what it is given.
type Mean struct{ sum, count float64 }

// Add counts a value.
func (m *Mean) Add(value float64) { m.sum, m.count = m.sum+value, m.count+1 }

// Count counts a hit as 1 and a miss as 0.
func (m *Mean) Count(hit bool) {
	if m.count++; hit {
		m.sum++
	}
}

// Value returns the mean so far.
func (m Mean) Value() float64 { return m.sum / m.count }

func (m Mean) String() string { return fmt.Sprintf("%.3f", m.Value()) }
