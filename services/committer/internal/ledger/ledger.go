// Package ledger is the one way that memories are written. It stamps each change for the retrievers,
// records it in the audit trail, and queues its file and its announcement.
package ledger

import (
	"context"
	"sync"
	"time"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/store/memories"
)

// Ledger writes memories.
type Ledger struct {
	env        service.Env
	unwritten  chan struct{}
	unembedded chan struct{}
	grown      chan struct{}
	// fullFolders holds the folders known to have reached their limit of files.
	fullFolders sync.Map

	proposalsChanged chan struct{}
	mu               sync.Mutex
	// proposing holds the projects that proposalsChanged is about.
	proposing map[string]bool
}

// New returns a Ledger.
func New(env service.Env) *Ledger {
	return &Ledger{
		env: env, unwritten: make(chan struct{}, 1), unembedded: make(chan struct{}, 1), grown: make(chan struct{}, 1),
		proposalsChanged: make(chan struct{}, 1), proposing: map[string]bool{},
	}
}

// Unwritten is signalled after a commit that left a file to write. It has one reader, the git writer.
func (l *Ledger) Unwritten() <-chan struct{} { return l.unwritten }

// Unembedded is signalled after a commit that left a row with no current vector.
func (l *Ledger) Unembedded() <-chan struct{} { return l.unembedded }

// Change is a transaction on one project's memories. It holds that project's counter, so changes never interleave.
type Change struct {
	Tx      *bus.Tx
	Project string
	Now     time.Time
	// Stamp is the counter's value for this change.
	Stamp int64

	ledger      *Ledger
	globalStamp int64
	byPerson    bool
	// watched collects the memories that are revised during Watch.
	watched *[]Revised
}

// Begin starts a change inside a transaction.
func (l *Ledger) Begin(ctx context.Context, tx *bus.Tx, project string) (*Change, error) {
	stamp, err := db.Memories(project).Next(ctx, tx)
	return &Change{Tx: tx, Project: project, Now: l.env.Now().UTC().Truncate(time.Microsecond), Stamp: stamp, ledger: l}, err
}

// Update runs work as one change.
func (l *Ledger) Update(ctx context.Context, project string, work func(*Change) error) error {
	return l.env.Bus.Transact(ctx, func(tx *bus.Tx) error {
		change, err := l.Begin(ctx, tx, project)
		if err != nil {
			return err
		}
		return work(change)
	})
}

// Modify runs work on the latest state of a memory that the caller can see, named by its id or the start of it.
// That may be another project's global memory. It returns the record as work left it.
func (l *Ledger) Modify(ctx context.Context, caller auth.Caller, id string, work func(*Change, *memories.Record) error) (*memories.Record, error) {
	r, err := memories.Find(ctx, l.env.DB, caller.Project, caller.UserID, id)
	if err != nil {
		return nil, err
	}
	err = l.Update(ctx, r.Project, func(c *Change) (err error) {
		if r, err = memories.Find(ctx, c.Tx, caller.Project, caller.UserID, r.ID); err != nil {
			return err
		}
		return work(c, r)
	})
	return r, err
}

// Get returns one of the project's memories by its whole id.
func (c *Change) Get(ctx context.Context, id string) (*memories.Record, error) {
	found, err := memories.Select(ctx, c.Tx, `m.id = $1 AND m.project = $2`, id, c.Project)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, apierr.NotFound("no memory %.80q in project %s", id, c.Project)
	}
	return found[0], nil
}

func (c *Change) signal(channel chan struct{}) {
	c.Tx.AfterCommit(func() { loop.Signal(channel) })
}
