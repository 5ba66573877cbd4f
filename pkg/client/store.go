package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/pkg/tiers"
)

// Store is an open view of the tiered store. It is safe for concurrent use.
type Store struct {
	http *httpcall.Caller
	id   string
}

// OpenStore opens a view of the tiered store.
func (c *Client) OpenStore(ctx context.Context, request schema.OpenStoreRequest) (*Store, error) {
	opened, err := api.OpenStore.Call(ctx, c.http, request)
	if err != nil {
		return nil, err
	}
	return c.Store(opened.MemoryID), nil
}

// Store returns a store that is already open, without contacting the server.
func (c *Client) Store(memoryID string) *Store { return &Store{http: c.http, id: memoryID} }

// ID returns the store's memory_id.
func (s *Store) ID() string { return s.id }

// Store writes a batch in one round trip. A bad entry is reported in the reply, and the others are stored.
func (s *Store) Store(ctx context.Context, entries ...schema.EntryInput) (schema.StoredEntries, error) {
	return api.StoreEntries.AnyBody().Call(ctx, s.http, map[string]any{"entries": append([]schema.EntryInput{}, entries...)}, s.id)
}

// Retrieve returns the entries that a query selects, best first.
func (s *Store) Retrieve(ctx context.Context, query schema.EntryQuery) (schema.FoundEntries, error) {
	return api.RetrieveEntries.Call(ctx, s.http, query, s.id)
}

// Forget deletes the entries that a filter selects, and counts them. A tier with no keys or tags clears that tier.
func (s *Store) Forget(ctx context.Context, filter schema.EntryFilter) (int, error) {
	result, err := api.ForgetEntries.Call(ctx, s.http, filter, s.id)
	return result.Deleted, err
}

// Remember writes one entry, on the working tier unless it names another. A bad entry is an error.
func (s *Store) Remember(ctx context.Context, entry schema.EntryInput) error {
	result, err := s.Store(ctx, entry)
	if err == nil && len(result.Errors) > 0 {
		const status = http.StatusUnprocessableEntity
		return &schema.Problem{Status: status, Title: http.StatusText(status), Detail: strings.TrimPrefix(result.Errors[0], "entries[0]: ")}
	}
	return err
}

// Recall decodes the content under a key into value, and reports whether there was any. An empty tier is the
// working tier. In a value of type any, numbers become json.Number, so that large ones stay exact.
func (s *Store) Recall(ctx context.Context, tier tiers.Tier, key, value any) (found bool, err error) {
	result, err := api.RetrieveEntries.AnyBody().Call(ctx, s.http, map[string]any{"keys": []any{key}, "tier": cmp.Or(tier, tiers.Working)}, s.id)
	if err != nil || len(result.Entries) == 0 {
		return false, err
	}
	decoder := json.NewDecoder(bytes.NewReader(result.Entries[0].Content))
	decoder.UseNumber()
	if err := decoder.Decode(value); err != nil {
		return true, fmt.Errorf("decode the content under %s: %w", result.Entries[0].Key, err)
	}
	return true, nil
}

// Save copies the store's own entries to a snapshot, and counts them.
func (s *Store) Save(ctx context.Context, name string) (int, error) {
	snapshot, err := api.SaveStore.Call(ctx, s.http, api.SnapshotName{Name: name}, s.id)
	return snapshot.Entries, err
}

// Restore replaces the store's own entries with a snapshot's, and counts them.
func (s *Store) Restore(ctx context.Context, name string) (int, error) {
	snapshot, err := api.RestoreStore.Call(ctx, s.http, api.SnapshotName{Name: name}, s.id)
	return snapshot.Entries, err
}

// Clear deletes the store's own entries, and counts them.
func (s *Store) Clear(ctx context.Context) (int, error) {
	result, err := api.ClearStore.Call(ctx, s.http, nil, s.id)
	return result.Deleted, err
}

// Close closes the store, which drops its working tier.
func (s *Store) Close(ctx context.Context) error {
	_, err := api.CloseStore.Call(ctx, s.http, nil, s.id)
	return err
}
