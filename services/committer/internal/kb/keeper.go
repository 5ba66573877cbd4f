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
	// leadership is nil except during Run.
	leadership *leadership
}

// leadership is what the Keeper knows while this committer is the active one. None of it is kept for the next time,
// since another committer may have changed the repositories in between.
type leadership struct {
	// serving ends when shutdown begins. working ends a little later, when even the work in hand must stop.
	serving, working context.Context
	tasks            sync.WaitGroup
	folders          map[string]*folder     // by project
	repositories     map[string]*repository // by directory
}

// New returns a Keeper.
func New(env service.Env, l *ledger.Ledger) *Keeper { return &Keeper{env: env, ledger: l} }

// Run works until ctx ends. Its caller must be the one active committer.
func (k *Keeper) Run(ctx context.Context) error {
	working, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	lead := &leadership{serving: ctx, working: working, folders: map[string]*folder{}, repositories: map[string]*repository{}}
	k.setLeadership(lead)
	lead.tasks.Go(func() { k.upkeep(ctx) })
	k.dispatch(ctx)

	k.setLeadership(nil)
	if errors.Is(context.Cause(ctx), db.ErrLockLost) {
		stop()
	}
	defer time.AfterFunc(drainTime, stop).Stop()
	lead.tasks.Wait()
	return nil
}

func (k *Keeper) setLeadership(lead *leadership) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.leadership = lead
}

// dispatch wakes the writer of each project that has work, until ctx ends. It first starts every known project's.
func (k *Keeper) dispatch(ctx context.Context) {
	const withWork = `SELECT project FROM memories WHERE unwritten UNION SELECT project FROM announcements`
	const known = withWork + ` UNION SELECT project FROM kb_folders UNION SELECT project FROM memories WHERE status = 'proposed'`
	settingsChange := k.env.Settings.NextChange()
	if !k.wakeWriters(ctx, known, k.env.Settings.Named()) {
		return
	}
	sweep := time.NewTicker(sweepInterval)
	defer sweep.Stop()
	for {
		select {
		case <-k.ledger.Unwritten():
		case <-sweep.C:
		case <-k.ledger.ProposalsChanged():
			k.wakeReviews(k.ledger.TakeProposing())
			continue
		case <-settingsChange:
			settingsChange = k.env.Settings.NextChange()
			k.reconfigure()
		case <-ctx.Done():
			return
		}
		k.wakeWriters(ctx, withWork, nil)
	}
}

// wakeWriters wakes the projects that a query lists, and some more. It waits out an outage, and reports false if ctx ends first.
func (k *Keeper) wakeWriters(ctx context.Context, query string, more []string) bool {
	var backoff loop.Backoff
	for {
		rows, _ := k.env.DB.Query(ctx, query)
		projects, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err == nil {
			k.mu.Lock()
			defer k.mu.Unlock()
			for _, project := range append(projects, more...) {
				loop.Signal(k.folderOf(project).wake)
			}
			return true
		}
		if !backoff.Waited() && ctx.Err() == nil {
			k.env.Logger.Warn("writing to git is paused", "error", err)
		}
		if !backoff.Wait(ctx) {
			return false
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

// reconfigure has each repository read its settings again, and exchange with its remote if they call for that.
func (k *Keeper) reconfigure() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, project := range k.env.Settings.Named() {
		k.folderOf(project) // A project that has only just been given a remote is cloned from it.
	}
	sharers := projectsByRepository(k.env.Settings)
	for project, f := range k.leadership.folders {
		changed := f.repo.configure(append(sharers[f.repo.dir], project))
		if changed || f.settings().ReviewMode == config.ReviewPullRequest {
			loop.Signal(f.repo.proposed)
		}
	}
}

// folderOf returns a project's folder, and starts its loops on first use. The caller holds mu, and leadership is set.
func (k *Keeper) folderOf(project string) *folder {
	lead := k.leadership
	if f := lead.folders[project]; f != nil {
		return f
	}
	dir := repositoryDir(k.env.Settings, project)
	r := lead.repositories[dir]
	if r == nil {
		r = newRepository(k.env, dir, project)
		lead.repositories[dir] = r
		lead.tasks.Go(func() { r.exchangeLoop(lead.serving) })
	}
	f := newFolder(k.env, k.ledger, r, project)
	lead.folders[project] = f
	lead.tasks.Go(func() { f.writeLoop(lead.serving, lead.working) })
	return f
}

// withFolder runs a request's work on a project's folder. Run does not return until that work has.
func withFolder[Out any](
	ctx context.Context, k *Keeper, project string, work func(context.Context, *folder) (Out, error),
) (out Out, err error) {
	k.mu.Lock()
	lead := k.leadership
	if lead == nil {
		k.mu.Unlock()
		return out, apierr.Unavailable("the committer is starting or standing by: try again shortly")
	}
	f := k.folderOf(project)
	lead.tasks.Add(1)
	k.mu.Unlock()
	defer lead.tasks.Done()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(lead.working, cancel)()
	return work(ctx, f)
}

// upkeep maintains one repository at a time, so that it never takes more than one core.
func (k *Keeper) upkeep(ctx context.Context) {
	for wait := firstUpkeep; loop.Sleep(ctx, wait); wait = upkeepEvery {
		for _, r := range k.allRepositories() {
			r.maintain(ctx)
		}
	}
}

func (k *Keeper) allRepositories() []*repository {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.leadership == nil {
		return nil
	}
	return slices.Collect(maps.Values(k.leadership.repositories))
}

func repositoryDir(settings *config.Settings, project string) string {
	name := cmp.Or(settings.For(project).RepoName, project)
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(settings.ReposDir, name)
}
