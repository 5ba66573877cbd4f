package api

import (
	"encoding/json"
	"net/http"

	"github.com/cairn/cairn/pkg/schema"
)

// The tiered store.
var (
	OpenStore = Route[schema.OpenStoreRequest, schema.OpenedStore]{
		ID: "open-store", Method: http.MethodPost, Path: "/stores",
		Summary: "Open a view of the tiered store",
	}
	StoreEntries = Route[EntryBatch, schema.StoredEntries]{
		ID: "store-entries", Method: http.MethodPost, Path: "/stores/{memory_id}/store",
		Summary: "Store entries, and report each bad one",
	}
	RetrieveEntries = Route[schema.EntryQuery, schema.FoundEntries]{
		ID: "retrieve-entries", Method: http.MethodPost, Path: "/stores/{memory_id}/retrieve",
		Summary: "Find entries by key, tag, tier, score or similarity",
	}
	ForgetEntries = Route[schema.EntryFilter, schema.DeletedEntries]{
		ID: "forget-entries", Method: http.MethodPost, Path: "/stores/{memory_id}/forget",
		Summary: "Delete entries by key, tag or tier",
	}
	SaveStore = Route[SnapshotName, schema.StoreSnapshot]{
		ID: "save-store", Method: http.MethodPost, Path: "/stores/{memory_id}/save",
		Summary: "Copy the store's own entries to a snapshot",
	}
	RestoreStore = Route[SnapshotName, schema.StoreSnapshot]{
		ID: "restore-store", Method: http.MethodPost, Path: "/stores/{memory_id}/restore",
		Summary: "Replace the store's own entries with a snapshot's",
	}
	ClearStore = Route[None, schema.DeletedEntries]{
		ID: "clear-store", Method: http.MethodPost, Path: "/stores/{memory_id}/clear",
		Summary: "Delete the store's own entries",
	}
	CloseStore = Route[None, Empty]{
		ID: "close-store", Method: http.MethodPost, Path: "/stores/{memory_id}/close",
		Summary: "Close the store, and drop its working tier",
	}
)

// EntryBatch holds its entries undecoded, so that a bad one does not spoil the others.
type EntryBatch struct {
	Entries []json.RawMessage `json:"entries"`
}

// SnapshotName names a snapshot of a store.
type SnapshotName struct {
	Name string `json:"name"`
}
