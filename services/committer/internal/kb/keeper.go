// Package kb keeps the knowledge repositories and Postgres in step. It writes memories to their files, commits and
// announces them, imports people's changes, and exchanges commits with a remote.
package kb

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

const (
	// drainTime is how long writing may go on after shutdown begins.
	drainTime = 3 * time.Second
	// sweepInterval finds work whose wake-up was lost with a database connection.
	sweepInterval = 30 * time.Second
	firstUpkeep   = 5 * time.Minute
	upkeepEvery   = time.Hour
)

// Keeper looks after every project's knowledge repository.
type Keeper struct {
	env    service.Env
	ledger *ledger.Ledger

	mu sync.Mutex
	// term is nil except during Run.
	term *term
}

// term is one spell as the active committer. Nothing learnt in it outlives it, since another committer may come between.
type term struct {
	// serving ends when the term should, and working when even work in hand must stop.
	serving, working context.Context
	tasks            sync.WaitGroup
	folders          map[string]*folder     // by project
	repositories     map[string]*repository // by folder on disk
}

// New returns a Keeper.
func New(env service.Env, l *ledger.Ledger) *Keeper { return &Keeper{env: env, ledger: l} }

// Run works until ctx ends. Its caller must be the one active committer.
func (k *Keeper) Run(ctx context.Context) error {
	working, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	t := &term{serving: ctx, working: working, folders: map[string]*folder{}, repositories: map[string]*repository{}}
	k.setTerm(t)
	t.tasks.Go(func() { k.upkeep(t) })
	k.dispatch(ctx)

	k.setTerm(nil)
	if errors.Is(context.Cause(ctx), db.ErrLockLost) {
		stop()
	}
	defer time.AfterFunc(drainTime, stop).Stop()
	t.tasks.Wait()
	return nil
}

func (k *Keeper) setTerm(t *term) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.term = t
}

// dispatch wakes the writer of each project that has work. The first round also starts those that have none.
func (k *Keeper) dispatch(ctx context.Context) {
	const waiting = `SELECT project FROM memories WHERE unwritten UNION SELECT project FROM announcements`
	query, named := waiting+` UNION SELECT project FROM kb_folders
		UNION SELECT project FROM memories WHERE status = 'proposed'`, slices.Collect(maps.Keys(k.env.Settings.Projects))
	sweep := time.NewTicker(sweepInterval)
	defer sweep.Stop()
	for backoff := (bus.Backoff{}); ; {
		rows, _ := k.env.DB.Query(ctx, query)
		projects, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil {
			if !backoff.Waited() && ctx.Err() == nil {
				k.env.Logger.Warn("writing to git is paused", "error", err)
			}
			if !backoff.Wait(ctx) {
				return
			}
			continue
		}
		k.mu.Lock()
		for _, project := range append(projects, named...) {
			loop.Signal(k.folderOf(project).wake)
		}
		k.mu.Unlock()
		query, named, backoff = waiting, nil, bus.Backoff{}
		select {
		case <-k.ledger.Unwritten():
		case <-k.ledger.ProposalsChanged():
			k.wakeReviews(k.ledger.TakeProposing())
		case <-sweep.C:
		case <-ctx.Done():
			return
		}
	}
}

// wakeReviews has the branch of proposals brought up to date, in those of the projects that have one.
func (k *Keeper) wakeReviews(projects []string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, project := range projects {
		if k.env.Settings.For(project).ReviewMode == config.ReviewPullRequest {
			loop.Signal(k.folderOf(project).repo.proposed)
		}
	}
}

// folderOf returns a project's folder, and starts its loops on first use. The caller holds mu, during a term.
func (k *Keeper) folderOf(project string) *folder {
	t := k.term
	if f := t.folders[project]; f != nil {
		return f
	}
	dir := repositoryDir(k.env.Settings, project)
	r := t.repositories[dir]
	if r == nil {
		r = newRepository(k.env, dir, project)
		t.repositories[dir] = r
		t.tasks.Go(func() { r.exchangeLoop(t.serving) })
	}
	f := newFolder(k.env, k.ledger, r, project)
	t.folders[project] = f
	t.tasks.Go(func() { f.writeLoop(t.serving, t.working) })
	return f
}

// within runs a request's work on a project's folder, as part of the term.
func within[Out any](ctx context.Context, k *Keeper, project string, work func(context.Context, *folder) (Out, error)) (out Out, err error) {
	k.mu.Lock()
	t := k.term
	if t == nil {
		k.mu.Unlock()
		return out, apierr.Unavailable("the committer is starting or standing by: try again shortly")
	}
	f := k.folderOf(project)
	t.tasks.Add(1)
	k.mu.Unlock()
	defer t.tasks.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.working, cancel)()
	return work(ctx, f)
}

// upkeep maintains one repository at a time, so that it never takes more than one core.
func (k *Keeper) upkeep(t *term) {
	for wait := firstUpkeep; sleep(t.serving, wait); wait = upkeepEvery {
		k.mu.Lock()
		repositories := slices.Collect(maps.Values(t.repositories))
		k.mu.Unlock()
		for _, r := range repositories {
			r.maintain(t.serving)
		}
	}
}

// still runs work while Cairn changes nothing in any repository, as a backup needs.
func (k *Keeper) still(ctx context.Context, work func() error) error {
	var repositories []*repository
	k.mu.Lock()
	if k.term != nil {
		repositories = slices.SortedFunc(maps.Values(k.term.repositories), func(a, b *repository) int { return cmp.Compare(a.dir, b.dir) })
	}
	k.mu.Unlock()
	// The locks whose holders may be slow are taken first, so that writing stops last.
	var locks []mutex
	for _, r := range repositories {
		locks = append(locks, r.packing, r.network)
	}
	for _, r := range repositories {
		locks = append(locks, r.tree)
	}
	for _, lock := range slices.Backward(locks) {
		inner := work
		work = func() error { return lock.hold(ctx, inner) }
	}
	return work()
}

func repositoryDir(settings *config.Settings, project string) string {
	name := cmp.Or(settings.For(project).RepoName, project)
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(settings.ReposDir, name)
}

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// mutex is a lock whose wait can be given up.
type mutex chan struct{}

func (m mutex) hold(ctx context.Context, work func() error) error {
	select {
	case m <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { <-m }()
	return work()
}
