package a2e

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/pkg/tiers"
)

// target is the store that a request is for.
type target struct {
	MemoryID string `json:"memory_id"`
}

func (t target) memoryID() string { return t.MemoryID }

func decodeTargeted(message []byte, request interface{ memoryID() string }) error {
	if err := decode(message, request); err != nil {
		return err
	}
	if request.memoryID() == "" {
		return refusal{codeNotFound, "memory_id is missing: memory/init/req gives one"}
	}
	return nil
}

func (c *conversation) open(ctx context.Context, message []byte) (fields, error) {
	var request schema.OpenStoreRequest
	if err := decode(message, &request); err != nil {
		return nil, err
	}
	if len(c.opened) >= maxOpenStores {
		return nil, refusal{"memory_full", fmt.Sprintf("one connection may open %d stores", maxOpenStores)}
	}
	opened, err := c.store.Open(ctx, request)
	if err != nil {
		return nil, err
	}
	c.opened[opened.MemoryID] = c.store
	return fields{"memory_id": opened.MemoryID, "namespace": opened.Namespace, "success": true}, nil
}

func (c *conversation) storeEntries(ctx context.Context, message []byte) (fields, error) {
	var request struct {
		target
		Entries []json.RawMessage `json:"entries"`
	}
	if err := decodeTargeted(message, &request); err != nil {
		return nil, err
	}
	result, err := c.store.Store(ctx, request.MemoryID, mapped(request.Entries, entryFromWire))
	return fields{"stored": mapped(result.Stored, keyToWire), "errors": append([]string{}, result.Errors...)}, err
}

func (c *conversation) retrieve(ctx context.Context, message []byte) (fields, error) {
	var request struct {
		target
		schema.EntryQuery
	}
	if err := decodeTargeted(message, &request); err != nil {
		return nil, err
	}
	request.Keys = mapped(request.Keys, keyFromWire)
	found, err := c.store.Retrieve(ctx, request.MemoryID, request.EntryQuery)
	entries := mapped(found.Entries, func(entry schema.FoundEntry) fields { return entryToWire(entry.Entry) })
	return fields{"entries": entries, "total": len(entries), "truncated": found.Truncated}, err
}

func (c *conversation) forget(ctx context.Context, message []byte) (fields, error) {
	request := struct {
		target
		schema.EntryFilter
	}{EntryFilter: schema.EntryFilter{Tier: tiers.Episodic}}
	if err := decodeTargeted(message, &request); err != nil {
		return nil, err
	}
	// The client sends "episodic" when it was given no tier, so that alone is no sign that clearing it was meant.
	namesTier := request.Tier != tiers.Episodic && request.Tier != ""
	if len(request.Keys) == 0 && len(request.Tags) == 0 && !namesTier {
		return nil, refusal{codeSchema, "forget needs keys or tags, or the working or semantic tier; nothing was deleted"}
	}
	request.Keys = mapped(request.Keys, keyFromWire)
	result, err := c.store.Forget(ctx, request.MemoryID, request.EntryFilter)
	return fields{"deleted": result.Deleted}, err
}
