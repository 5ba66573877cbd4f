package kb

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/git"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

const (
	// maxGathering bounds the pause in which a burst's memories gather into one commit.
	maxGathering = 500 * time.Millisecond
	// quietBeforeScan keeps the scan that follows a write out of the next write's way.
	quietBeforeScan = 250 * time.Millisecond
	// scanRest is how many times its own length a scan is followed by rest, unless something calls for another.
	scanRest = 20
)

// folder is one project's part of a repository.
type folder struct {
	env      service.Env
	ledger   *ledger.Ledger
	repo     *repository
	logger   *slog.Logger
	project  string
	settings config.Project
	base     string
	wake     chan struct{}

	// The repository's tree lock guards these.
	// place is nil until it has been read from Postgres.
	place *place
	// scanned says that the last scan ended well, so that no person's commit is waiting to be imported.
	scanned bool
	// wantsReadme is set while the folder has no committed memory.
	wantsReadme bool

	// The repository's network lock guards this.
	gitHubPausedUntil time.Time

	mu            sync.Mutex
	failure       error
	reviewFailure string
	problems      []schema.FileProblem
	scanCost      time.Duration
}

// place is where a project's files stand.
type place struct {
	cloneID, branch, head string
	// recorded is false before the project's first scan.
	recorded bool
}

// question is a change that is not followed until an administrator says how.
type question struct{ change string }

func (q question) Error() string {
	return q.change + "\n  Undo it, or run `cairn repo resume --accept` to delete the memories whose files are gone, or `--keep` to write them again"
}

func newFolder(env service.Env, l *ledger.Ledger, r *repository, project string) *folder {
	f := &folder{
		env: env, ledger: l, repo: r, logger: env.Logger.With("project", project), project: project,
		settings: env.Settings.For(project), base: baseDir(env.Settings, project), wake: make(chan struct{}, 1),
	}
	r.locked(func() { r.folders = append(r.folders, f) })
	return f
}

func baseDir(settings *config.Settings, project string) string {
	return path.Clean(filepath.ToSlash(settings.For(project).KBBaseDir))
}

func (f *folder) locked(work func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	work()
}

// writeLoop writes whenever it is woken, and looks for people's changes once writing falls quiet.
func (f *folder) writeLoop(serving, working context.Context) {
	var quiet <-chan time.Time
	for backoff := (bus.Backoff{}); ; {
		select {
		case <-f.wake:
		case <-quiet:
			_, _ = f.scanNow(working, scanOptions{}) // reported in the status
			continue
		case <-serving.Done():
			_, _ = f.flush(working) // whatever is left is written at the next start
			return
		}
		began := time.Now()
		written, err := f.flush(working)
		var rest time.Duration
		f.locked(func() { rest = scanRest * f.scanCost })
		if err != nil {
			if errors.As(err, new(question)) {
				sleep(serving, min(rest, f.env.Settings.FetchInterval))
			}
			backoff.Wait(serving)
			loop.Signal(f.wake)
			continue
		}
		backoff = bus.Backoff{}
		if written > 0 {
			quiet = time.After(max(quietBeforeScan, rest))
		}
		if written > 0 && len(f.wake) > 0 {
			sleep(serving, min(3*time.Since(began), maxGathering))
		}
	}
}

// exclusively runs work with the work tree to itself, and keeps its outcome for the status.
func (f *folder) exclusively(ctx context.Context, work func() error) error {
	return f.repo.tree.hold(ctx, func() error { return f.report(ctx, work()) })
}

// report logs a failure once, however often it repeats.
func (f *folder) report(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	f.locked(func() {
		if f.failure == nil || f.failure.Error() != err.Error() {
			f.logger.Warn("writing to git is delayed", "repository", f.repo.dir, "error", err)
		}
		f.failure = err
	})
	return err
}

// idle reports whether the project has neither a file nor a repository to read, so that none should be made for it yet.
func (f *folder) idle(ctx context.Context) (bool, error) {
	if _, err := os.Stat(f.repo.dir); err == nil || f.repo.named || (f.repo.remote != "" && f.settings.CommitEnabled) {
		return false, nil
	}
	var used bool
	err := f.env.DB.QueryRow(ctx, `SELECT EXISTS (SELECT FROM memories WHERE project = $1 AND path <> '')`, f.project).Scan(&used)
	return !used, err
}

// locate opens the repository and says where it stands now. The clone is nil if commits are off.
func (f *folder) locate(ctx context.Context) (clone *git.Repo, now place, err error) {
	if f.place == nil {
		if f.place, err = f.loadPlace(ctx); err != nil {
			return nil, now, err
		}
		loop.Signal(f.repo.committed) // the last committer may have left commits to push
	}
	now.recorded = true
	if !f.settings.CommitEnabled {
		return nil, now, f.repo.openPlain()
	}
	if clone, now.cloneID, err = f.repo.open(ctx); err != nil {
		return nil, now, err
	}
	if now.branch, err = clone.Branch(ctx); err != nil {
		return nil, now, err
	}
	now.head, err = clone.Head(ctx)
	return clone, now, err
}

func (f *folder) loadPlace(ctx context.Context) (*place, error) {
	rows, _ := f.env.DB.Query(ctx, `SELECT project, clone_id, branch, head FROM kb_folders`)
	var project string
	var own, row place
	_, err := pgx.ForEachRow(rows, []any{&project, &row.cloneID, &row.branch, &row.head}, func() error {
		if project == f.project {
			own, own.recorded = row, true
		} else if repositoryDir(f.env.Settings, project) == f.repo.dir && baseDir(f.env.Settings, project) == f.base {
			return fmt.Errorf("project %s already keeps its files in %s of %s\n  Give each project its own kb_base_dir", project, f.base, f.repo.dir)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &own, nil
}

const savePlace = `INSERT INTO kb_folders (project, clone_id, branch, head) VALUES ($1, $2, $3, $4)
	ON CONFLICT (project) DO UPDATE SET clone_id = $2, branch = $3, head = $4`

// neighbours lists the folders that other projects may have in this repository.
func (f *folder) neighbours() []string {
	var others []string
	for project := range f.env.Settings.Projects {
		if project != f.project && repositoryDir(f.env.Settings, project) == f.repo.dir {
			others = append(others, baseDir(f.env.Settings, project))
		}
	}
	for _, other := range f.repo.allFolders() {
		others = append(others, other.base)
	}
	return others
}
