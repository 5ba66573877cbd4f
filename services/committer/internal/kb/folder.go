package kb

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"sync"
	"time"

	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/service"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

const (
	// maxGathering bounds the pause in which a burst's memories gather into one commit.
	maxGathering = 500 * time.Millisecond
	// quietBeforeScan keeps the scan that follows a write out of the next write's way.
	quietBeforeScan = 250 * time.Millisecond
	// After a scan, wait this many times as long as it took, so that unasked scans use about 5% of the time.
	restAfterScan = 20
)

// folder is one project's part of a repository.
type folder struct {
	env     service.Env
	ledger  *ledger.Ledger
	repo    *repository
	logger  *slog.Logger
	project string
	base    string
	wake    chan struct{}

	// The repository's tree lock guards these.
	// checkpoint is nil until it has been read from Postgres.
	checkpoint *checkpoint
	// scanned says that the last scan ended well, so that no person's commit is waiting to be imported.
	scanned bool
	// wantsReadme is set while the folder has no committed memory.
	wantsReadme bool

	// The repository's network lock guards this.
	gitHubPausedUntil time.Time

	// mu guards the rest, which is what the status shows.
	mu            sync.Mutex
	failure       error
	reviewFailure string
	problems      []schema.FileProblem
	scanCost      time.Duration
}

// confirmationNeeded is the error for a change so sweeping that it is not followed until an administrator says how.
type confirmationNeeded struct{ change string }

func (q confirmationNeeded) Error() string {
	return q.change + "\n  Undo it, or run `cairn repo resume --accept` to delete the memories whose files are gone, " +
		"or `--keep` to write them again"
}

func newFolder(env service.Env, l *ledger.Ledger, r *repository, project string) *folder {
	f := &folder{
		env: env, ledger: l, repo: r, logger: env.Logger.With("project", project), project: project,
		base: baseDir(env.Settings, project), wake: make(chan struct{}, 1),
	}
	r.withMutex(func() { r.folders = append(r.folders, f) })
	return f
}

func (f *folder) settings() config.Project { return f.env.Settings.For(f.project) }

func baseDir(settings *config.Settings, project string) string {
	return path.Clean(filepath.ToSlash(settings.For(project).KBBaseDir))
}

func (f *folder) withMutex(work func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	work()
}

// writeLoop writes whenever it is woken, and looks for people's changes once writing falls quiet.
func (f *folder) writeLoop(serving, working context.Context) {
	var quiet <-chan time.Time
	var backoff loop.Backoff
	for {
		select {
		case <-f.wake:
		case <-quiet:
			_, _ = f.scanNow(working, scanOptions{}) // A failure shows in the status.
			continue
		case <-serving.Done():
			_, _ = f.flush(working) // Whatever is left is written at the next start.
			return
		}
		began := time.Now()
		written, err := f.flush(working)
		var rest time.Duration
		f.withMutex(func() { rest = restAfterScan * f.scanCost })
		if err != nil {
			if errors.As(err, new(confirmationNeeded)) { // Each try is a whole scan, and the answer may take days.
				loop.Sleep(serving, min(rest, f.env.Settings.FetchInterval))
			}
			backoff.Wait(serving)
			loop.Signal(f.wake)
			continue
		}
		backoff.Reset()
		if written == 0 {
			continue
		}
		quiet = time.After(max(quietBeforeScan, rest))
		if moreIsWaiting := len(f.wake) > 0; moreIsWaiting {
			loop.Sleep(serving, min(3*time.Since(began), maxGathering))
		}
	}
}

// withTree runs work with the work tree to itself, and keeps its outcome for the status.
func (f *folder) withTree(ctx context.Context, work func() error) error {
	return f.repo.tree.hold(ctx, func() error { return f.report(ctx, work()) })
}

// report logs a failure once, however often it repeats.
func (f *folder) report(ctx context.Context, err error) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	f.withMutex(func() {
		if f.failure == nil || f.failure.Error() != err.Error() {
			f.logger.Warn("writing to git is delayed", "repository", f.repo.dir, "error", err)
		}
		f.failure = err
	})
	return err
}

// unused reports whether the project has neither a file nor a repository to read, so that none should be made for it yet.
func (f *folder) unused(ctx context.Context) (bool, error) {
	_, missing := os.Stat(f.repo.dir)
	canClone := f.repo.remoteSetting() != "" && f.settings().CommitEnabled
	if missing == nil || f.repo.named || canClone {
		return false, nil
	}
	var used bool
	err := f.env.DB.QueryRow(ctx, `SELECT EXISTS (SELECT FROM memories WHERE project = $1 AND path <> '')`, f.project).Scan(&used)
	return !used, err
}

// otherFolders lists the folders that other projects may have in this repository.
func (f *folder) otherFolders() []string {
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
