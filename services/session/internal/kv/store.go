// Package kv is the tiered store above its backend: it validates, redacts, identifies keys and ranks by similarity.
package kv

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/domain/redact"
	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/pkg/tiers"
)

const (
	defaultLimit     = 10
	maxScopeParts    = 32
	maxMetadataBytes = 64 << 10
)

// Store serves the operations of the tiered store.
type Store struct {
	backend  tiers.Backend
	embedder embed.Embedder
	backlog  *backlog
}

// New returns a store. Call [Store.Run] to have entries embedded ahead of the searches that need them.
func New(backend tiers.Backend, embedder embed.Embedder) *Store {
	return &Store{backend: backend, embedder: embedder, backlog: newBacklog()}
}

// Call says who is asking, for which store, and how their project redacts.
type Call struct {
	tiers.Ref
	Redactor *redact.Redactor
}

// explain turns a backend's errors into ones for the caller.
func (c Call) explain(err error) error {
	if errors.Is(err, tiers.ErrUnknownStore) {
		return apierr.NotFound("unknown memory_id %.80q: it is closed, or was not opened by this user in this project", c.ID)
	}
	return err
}

// Open opens a store under a new ID, ignoring the call's.
func (s *Store) Open(ctx context.Context, call Call, request schema.OpenStoreRequest) (schema.OpenedStore, error) {
	call.ID = "mem_" + strings.ToLower(rand.Text())
	request.Namespace = cmp.Or(request.Namespace, "default")
	space, err := newSpace(call, request)
	if err != nil {
		return schema.OpenedStore{}, apierr.Invalid("%v", err)
	}
	return schema.OpenedStore{MemoryID: call.ID, Namespace: request.Namespace}, s.backend.Init(ctx, space)
}

func newSpace(call Call, request schema.OpenStoreRequest) (space tiers.Space, err error) {
	if err := checkName("namespace", request.Namespace); err != nil {
		return space, err
	}
	if len(request.Scope) > maxScopeParts {
		return space, fmt.Errorf("scope has %d members, over the limit of %d", len(request.Scope), maxScopeParts)
	}
	space = tiers.Space{Ref: call.Ref, Namespace: disguise(request.Namespace, call.Redactor), Scope: map[string]string{}, Metadata: []byte("{}")}
	for name, value := range request.Scope {
		if err := cmp.Or(checkName("a name in scope", name), checkName("a value in scope", value)); err != nil {
			return space, err
		}
		space.Scope[disguise(name, call.Redactor)] = disguise(value, call.Redactor)
	}
	if len(request.Metadata) == 0 || string(request.Metadata) == "null" {
		return space, nil
	}
	metadata, err := checkValue("metadata", request.Metadata, maxMetadataBytes, "64 KiB")
	if err != nil {
		return space, err
	} else if !bytes.HasPrefix(metadata, []byte("{")) {
		return space, errors.New("metadata must be a JSON object")
	}
	space.Metadata, _, err = call.Redactor.JSON(metadata)
	return space, err
}

// Store writes the good entries of a batch and reports the others, numbering them from first.
// Of two entries with one key and tier, the later wins.
func (s *Store) Store(ctx context.Context, call Call, entries []json.RawMessage, first int) (schema.StoredEntries, error) {
	result := schema.StoredEntries{Stored: []json.RawMessage{}, Errors: []string{}}
	records, places := make([]tiers.Record, 0, len(entries)), map[slot]int{}
	for i, raw := range entries {
		record, err := parseEntry(raw)
		if err != nil {
			result.Errors = append(result.Errors, fmt.Sprintf("entries[%d]: %s", first+i, call.Redactor.Text(err.Error())))
			continue
		}
		if redactRecord(&record, call.Redactor) {
			result.Redacted++
		}
		record.Text = searchText(record.Key, record.Content, record.Tags)
		result.Stored = append(result.Stored, record.Key)
		if place, repeated := places[slot{record.Tier, record.ID}]; repeated {
			records[place] = record
			continue
		}
		places[slot{record.Tier, record.ID}], records = len(records), append(records, record)
	}
	if err := s.backend.Store(ctx, call.Ref, records); err != nil {
		return schema.StoredEntries{}, call.explain(err)
	}
	for _, record := range records {
		s.backlog.add(call.Ref, tiers.Digest{ID: record.ID, Tier: record.Tier, Text: record.Text})
	}
	return result, nil
}

// slot is where a record sits in a store.
type slot struct {
	tier tiers.Tier
	id   string
}

func (c Call) filter(given schema.EntryFilter) (tiers.Filter, error) {
	err := checkTags(given.Tags)
	if err == nil && given.Tier != "" {
		err = checkTier(given.Tier)
	}
	if err != nil {
		return tiers.Filter{}, apierr.Invalid("%v", err)
	}
	if len(given.Keys) > schema.MaxEntries {
		return tiers.Filter{}, apierr.TooLarge("there are %d keys, over the limit of %d", len(given.Keys), schema.MaxEntries)
	}
	filter := tiers.Filter{Tier: given.Tier, Tags: redactTags(given.Tags, c.Redactor)}
	for i, key := range given.Keys {
		_, id, err := identify(key)
		if err != nil {
			return filter, apierr.Invalid("keys[%d]: %v", i, err)
		}
		filter.IDs = append(filter.IDs, id)
	}
	return filter, nil
}

// Retrieve returns the entries that a query selects, best first.
func (s *Store) Retrieve(ctx context.Context, call Call, query schema.EntryQuery) ([]schema.FoundEntry, error) {
	filter, err := call.filter(query.EntryFilter)
	if err != nil {
		return nil, err
	}
	if query.Limit < 0 || query.Limit > schema.MaxEntries {
		return nil, apierr.Invalid("limit is %d: give 1 to %d", query.Limit, schema.MaxEntries)
	}
	filter.MinScore = query.MinScore
	limit := cmp.Or(query.Limit, defaultLimit)
	if text := strings.TrimSpace(query.Query); text != "" {
		found, err := s.search(ctx, call.Ref, filter, call.Redactor.Text(text), limit)
		return found, call.explain(err)
	}
	records, err := s.backend.Retrieve(ctx, call.Ref, filter, limit)
	found := make([]schema.FoundEntry, len(records))
	for i, record := range records {
		found[i] = present(record, nil)
	}
	return found, call.explain(err)
}

func present(record tiers.Record, similarity *float64) schema.FoundEntry {
	record.Tags = append([]string{}, record.Tags...)
	record.CreatedAt, record.UpdatedAt = record.CreatedAt.UTC(), record.UpdatedAt.UTC()
	return schema.FoundEntry{Entry: record.Entry, Similarity: similarity}
}

// Forget deletes the entries that a filter selects. An empty filter is refused.
func (s *Store) Forget(ctx context.Context, call Call, given schema.EntryFilter) (schema.DeletedEntries, error) {
	if len(given.Keys) == 0 && len(given.Tags) == 0 && given.Tier == "" {
		return schema.DeletedEntries{}, apierr.Invalid("forget needs keys, tags or a tier; nothing was deleted")
	}
	filter, err := call.filter(given)
	if err != nil {
		return schema.DeletedEntries{}, err
	}
	deleted, err := s.backend.Forget(ctx, call.Ref, filter)
	return schema.DeletedEntries{Deleted: deleted}, call.explain(err)
}

// Save copies the store's own entries to a named snapshot.
func (s *Store) Save(ctx context.Context, call Call, name string) (schema.StoreSnapshot, error) {
	return call.snapshot(ctx, name, s.backend.Save)
}

// Restore replaces the store's own entries with a snapshot's.
func (s *Store) Restore(ctx context.Context, call Call, name string) (schema.StoreSnapshot, error) {
	return call.snapshot(ctx, name, s.backend.Restore)
}

func (c Call) snapshot(ctx context.Context, name string, operation func(context.Context, tiers.Ref, string) (int, error)) (schema.StoreSnapshot, error) {
	if name == "" {
		return schema.StoreSnapshot{}, apierr.Invalid("name is required")
	} else if err := checkName("name", name); err != nil {
		return schema.StoreSnapshot{}, apierr.Invalid("%v", err)
	}
	name = disguise(name, c.Redactor)
	entries, err := operation(ctx, c.Ref, name)
	if errors.Is(err, tiers.ErrUnknownSnapshot) {
		err = apierr.NotFound("unknown snapshot %q: nothing was saved under that name in this namespace and scope", name)
	}
	return schema.StoreSnapshot{Name: name, Entries: entries}, c.explain(err)
}

// Clear deletes the store's own entries.
func (s *Store) Clear(ctx context.Context, call Call) (schema.DeletedEntries, error) {
	deleted, err := s.backend.Clear(ctx, call.Ref)
	return schema.DeletedEntries{Deleted: deleted}, call.explain(err)
}

// Close closes the store and drops its working tier.
func (s *Store) Close(ctx context.Context, call Call) error {
	return call.explain(s.backend.Teardown(ctx, call.Ref))
}
