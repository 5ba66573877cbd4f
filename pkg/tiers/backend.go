package tiers

import (
	"context"
	"errors"
)

var (
	// ErrUnknownStore means that a Ref was never opened, or has been closed.
	ErrUnknownStore = errors.New("unknown memory_id")
	// ErrUnknownSnapshot means that nothing was saved under a name.
	ErrUnknownSnapshot = errors.New("unknown snapshot")
)

// MaxRetrieveBytes is the most content that one retrieval passes on to its caller.
const MaxRetrieveBytes = 64 << 20

// Backend keeps the records of the tiered store. It is safe for concurrent use, and each call is atomic.
//
// A call with a Ref that is not open returns [ErrUnknownStore]. Any other call counts as a use of the
// store; a backend may record uses up to a minute late. An expired record, and the working tier of a store
// unused for [WorkingIdle], is gone for every purpose, whether or not Collect has run.
//
// A store's own records are its working and episodic tiers, and the semantic records that were last
// written from its namespace and scope. Save, Restore and Clear touch nothing else, so that one agent
// cannot undo what another has shared.
type Backend interface {
	// Init opens a store. Its ID is new.
	Init(ctx context.Context, space Space) error

	// Store inserts records, or replaces those with the same tier and ID; no two in a call have both in
	// common. It sets UpdatedAt to now, keeps the CreatedAt of a record that it replaces, and keeps that
	// record's vector if the Text is the same.
	Store(ctx context.Context, ref Ref, records []Record) error

	// Retrieve returns up to limit matching records: the highest score first, then the latest written,
	// then the narrowest tier, then by ID. To bound its memory, it may stop once their contents add up to
	// more than [MaxRetrieveBytes].
	Retrieve(ctx context.Context, ref Ref, filter Filter, limit int) ([]Record, error)

	// Scan calls visit for each matching record, in any order. Visit may keep the digest but not change
	// it, and does not call the backend.
	Scan(ctx context.Context, ref Ref, filter Filter, visit func(Digest)) error

	// Index attaches each digest's vector to its record, unless that is gone or has another Text by now.
	Index(ctx context.Context, ref Ref, digests []Digest) error

	// Forget deletes the matching records and says how many there were.
	Forget(ctx context.Context, ref Ref, filter Filter) (int, error)

	// Save copies the store's own records to a snapshot, replacing any of that name, and says how many.
	// The snapshot belongs to [Space.SnapshotOwner], so it outlasts the store.
	Save(ctx context.Context, ref Ref, name string) (int, error)

	// Restore replaces the store's own records with a snapshot's, and says how many came back. They keep
	// their times, so what has expired stays expired. It returns [ErrUnknownSnapshot] and changes nothing
	// if there is no such snapshot.
	Restore(ctx context.Context, ref Ref, name string) (int, error)

	// Clear deletes the store's own records and says how many there were.
	Clear(ctx context.Context, ref Ref) (int, error)

	// Teardown closes the store and deletes its working tier.
	Teardown(ctx context.Context, ref Ref) error

	// Collect frees expired records, idle working tiers and stores unused for [StoreIdle]. It says how many
	// records it freed, not counting those in snapshots.
	Collect(ctx context.Context) (int, error)
}
