package schema

import (
	"encoding/json"

	"github.com/cairn/cairn/pkg/tiers"
)

// MaxEntries bounds the entries of one batch, the keys of a filter and the limit of a query.
const MaxEntries = 10_000

// OpenStoreRequest opens a view of the tiered store.
type OpenStoreRequest struct {
	Namespace string            `json:"namespace,omitempty" doc:"\"default\" if absent"`
	Scope     map[string]string `json:"scope,omitempty" doc:"Stores with the same namespace and scope share an episodic tier"`
	Metadata  json.RawMessage   `json:"metadata,omitempty" doc:"Any JSON object, for the backend"`
}

// OpenedStore names a store that was just opened.
type OpenedStore struct {
	MemoryID  string `json:"memory_id"`
	Namespace string `json:"namespace"`
}

// EntryInput is an entry to store.
type EntryInput struct {
	Key     any        `json:"key" doc:"A string or a JSON object; member order does not matter"`
	Content any        `json:"content" doc:"Any JSON value"`
	Tier    tiers.Tier `json:"tier,omitempty" doc:"working (the default), episodic or semantic"`
	Tags    []string   `json:"tags,omitempty"`
	Source  string     `json:"source,omitempty"`
	Score   *float64   `json:"score,omitempty" doc:"1 by default"`
	TTL     int64      `json:"ttl,omitempty" doc:"Seconds from this write; 0 is for ever"`
}

// StoredEntries says what became of a batch of entries.
type StoredEntries struct {
	Stored   []json.RawMessage `json:"stored" doc:"The keys that were stored"`
	Errors   []string          `json:"errors" doc:"One for each bad entry, starting with its place in the batch"`
	Redacted int               `json:"redacted,omitempty" doc:"How many were stored without a secret that they held"`
}

// EntryFilter selects entries. Its parts combine with "and".
type EntryFilter struct {
	Keys []json.RawMessage `json:"keys,omitempty" doc:"Any of these keys"`
	Tags []string          `json:"tags,omitempty" doc:"All of these tags"`
	Tier tiers.Tier        `json:"tier,omitempty" doc:"Every tier if absent"`
}

// EntryQuery asks for entries.
type EntryQuery struct {
	EntryFilter
	MinScore float64 `json:"min_score,omitempty" doc:"The least score of an entry; not its similarity"`
	Query    string  `json:"query,omitempty" doc:"Ranks by similarity to this text instead of by score"`
	Limit    int     `json:"limit,omitempty" doc:"10 by default"`
}

// FoundEntry is an entry that a query selected.
type FoundEntry struct {
	tiers.Entry
	Similarity *float64 `json:"similarity,omitempty" doc:"To the query, if there was one: about 0 for unrelated, up to 1"`
}

// FoundEntries is the reply to an EntryQuery, best first.
type FoundEntries struct {
	Entries   []FoundEntry `json:"entries"`
	Total     int          `json:"total" doc:"How many are returned"`
	Truncated bool         `json:"truncated,omitempty" doc:"More were selected than one reply can hold"`
}

// DeletedEntries counts what forget or clear removed.
type DeletedEntries struct {
	Deleted int `json:"deleted"`
}

// StoreSnapshot describes a snapshot that was saved or restored.
type StoreSnapshot struct {
	Name    string `json:"name"`
	Entries int    `json:"entries"`
}
