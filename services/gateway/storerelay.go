package gateway

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/pkg/tiers"
)

// storeRelay is one caller's way to the session service. A batch or a result may take several messages.
type storeRelay struct {
	conn   *nats.Conn
	caller auth.Caller
}

func writeEntries(ctx context.Context, store storeRelay, id string, entries []json.RawMessage) (schema.StoredEntries, error) {
	all := schema.StoredEntries{Stored: []json.RawMessage{}, Errors: []string{}}
	if len(entries) > schema.MaxEntries {
		return all, apierr.TooLarge("there are %d entries, over the limit of %d a batch", len(entries), schema.MaxEntries)
	}
	// Every round makes a call, even with no entries, so that an unknown store is always reported.
	for next := 0; ; {
		batch := ops.EntryBatch{First: next}
		for size := 0; next < len(entries) && size+len(entries[next]) <= ops.MaxEntryBytes; next++ {
			batch.Entries, size = append(batch.Entries, entries[next]), size+len(entries[next])
		}
		part, err := ops.StoreEntries.Call(ctx, store.conn, store.caller, ops.About[ops.EntryBatch]{ID: id, Argument: batch})
		if err != nil {
			return all, err
		}
		all.Stored, all.Errors, all.Redacted = append(all.Stored, part.Stored...), append(all.Errors, part.Errors...), all.Redacted+part.Redacted
		for ; next < len(entries) && len(entries[next]) > ops.MaxEntryBytes; next++ {
			all.Errors = append(all.Errors, fmt.Sprintf("entries[%d]: the entry is %d bytes of JSON, over the limit of 1 MiB for content", next, len(entries[next])))
		}
		if next == len(entries) {
			return all, nil
		}
	}
}

func retrieveEntries(ctx context.Context, store storeRelay, id string, query schema.EntryQuery) (schema.FoundEntries, error) {
	all, size := schema.FoundEntries{Entries: []schema.FoundEntry{}}, 0
	for more := true; more; {
		request := ops.EntryPage{EntryQuery: query, Skip: all.Total}
		page, err := ops.RetrieveEntries.Call(ctx, store.conn, store.caller, ops.About[ops.EntryPage]{ID: id, Argument: request})
		if err != nil {
			return all, err
		}
		for _, entry := range page.Entries {
			if size += len(entry.Content); size > tiers.MaxRetrieveBytes {
				all.Truncated = true
				return all, nil
			}
			all.Entries, all.Total = append(all.Entries, entry), all.Total+1
		}
		more = page.Truncated
	}
	return all, nil
}

func forgetEntries(ctx context.Context, store storeRelay, id string, filter schema.EntryFilter) (schema.DeletedEntries, error) {
	return ops.ForgetEntries.Call(ctx, store.conn, store.caller, ops.About[schema.EntryFilter]{ID: id, Argument: filter})
}
