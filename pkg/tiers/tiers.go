// Package tiers defines the tiered key-value store that agents keep their own state in: the [Backend]
// interface, and an in-memory implementation. Package tierstest holds the suite that a backend must pass.
//
// A backend only keeps records. The session service validates, redacts, identifies keys and ranks by similarity.
package tiers

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"
)

// Tier says who an entry belongs to and how long it lasts.
type Tier string

// The three tiers.
const (
	Working  Tier = "working"  // one open store; dropped when that is closed or idle
	Episodic Tier = "episodic" // a namespace and scope, across stores
	Semantic Tier = "semantic" // a namespace, for every agent in the project
)

// Valid reports whether t is one of the three tiers.
func (t Tier) Valid() bool { return t == Working || t == Episodic || t == Semantic }

const (
	// WorkingIdle is how long a store may go unused before its working tier is dropped.
	WorkingIdle = 24 * time.Hour
	// StoreIdle is how long a store may go unused before it is closed.
	StoreIdle = 30 * 24 * time.Hour
)

// Entry is a value in the store, as its users see it.
type Entry struct {
	Key       json.RawMessage `json:"key" doc:"A string or a JSON object"`
	Content   json.RawMessage `json:"content" doc:"Any JSON value"`
	Tier      Tier            `json:"tier"`
	Tags      []string        `json:"tags"`
	Source    string          `json:"source"`
	Score     float64         `json:"score"`
	TTL       int64           `json:"ttl" doc:"Seconds since the last write; 0 is for ever"`
	CreatedAt time.Time       `json:"created_at"`
	UpdatedAt time.Time       `json:"updated_at"`
}

// Expired reports whether the entry's time to live has run out at now.
func (e Entry) Expired(now time.Time) bool {
	return e.TTL > 0 && !now.Before(e.UpdatedAt.Add(time.Duration(e.TTL)*time.Second))
}

// Record is an entry as a backend holds it.
type Record struct {
	Entry
	// ID identifies the key. It is short ASCII, and equal for equal keys.
	ID string
	// Text is what a similarity search reads of the entry.
	Text string
}

// Digest is the part of a record that a similarity search needs.
type Digest struct {
	ID   string
	Tier Tier
	Text string
	// Vector is what Backend.Index attached, or empty. Backends do not interpret it.
	Vector []byte
}

// Filter selects records. Its parts combine with "and", and the zero Filter selects everything.
type Filter struct {
	IDs      []string // any of these
	Tags     []string // all of these
	Tier     Tier
	MinScore float64
}

// Tiers lists the tiers that the filter covers, narrowest first.
func (f Filter) Tiers() []Tier {
	if f.Tier != "" {
		return []Tier{f.Tier}
	}
	return []Tier{Working, Episodic, Semantic}
}

// Ref names an open store. Under another project or user, the same ID is unknown.
type Ref struct {
	Project string
	User    string
	ID      string
}

// Space is an open store: one agent's view of the three tiers.
type Space struct {
	Ref
	Namespace string
	Scope     map[string]string
	Metadata  json.RawMessage
}

// Owner names the set of entries that the space sees in a tier. Spaces that share a tier get the
// same name, so a backend can key its records by owner and ID. Names are the same in every release.
func (s Space) Owner(tier Tier) string {
	switch tier {
	case Working:
		return s.name(string(tier), s.User, s.ID)
	case Episodic:
		return s.name(string(tier), s.scopePairs()...)
	default:
		return s.name(string(tier))
	}
}

// SnapshotOwner names the set of snapshots that the space sees: those of its user, namespace and scope.
func (s Space) SnapshotOwner() string {
	return s.name("snapshot", append(s.scopePairs(), s.User)...)
}

func (s Space) scopePairs() []string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(s.Scope)) {
		pairs = append(pairs, key, s.Scope[key])
	}
	return pairs
}

func (s Space) name(kind string, parts ...string) string {
	var joined []byte
	for _, part := range append([]string{kind, s.Namespace}, parts...) {
		joined = append(strconv.AppendInt(joined, int64(len(part)), 10), ':')
		joined = append(joined, part...)
	}
	sum := sha256.Sum256(joined)
	return s.Project + "/" + hex.EncodeToString(sum[:16])
}
