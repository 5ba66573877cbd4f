package kb

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/git"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// tally adds up what the scans of one exchange found, by project.
type tally map[string]schema.RepoSync

// exchangeLoop pushes after each commit, and looks for people's changes every fetch_interval.
func (r *repository) exchangeLoop(ctx context.Context) {
	interval := r.env.Settings.FetchInterval
	// The first look comes soon, and at a random moment so that many repositories do not all look at once.
	due := time.NewTimer(min(interval, time.Second+rand.N(4*time.Second)))
	defer due.Stop()
	for {
		select {
		case <-r.committed:
			_ = r.network.hold(ctx, func() error { r.push(ctx, tally{}); return nil }) // it fails only as ctx ends
		case <-due.C:
			_, _ = r.sync(ctx, scanOptions{}) // as above
			due.Reset(interval)
		case <-ctx.Done():
			return
		}
	}
}

// sync takes in people's changes from the work tree and the remote, and pushes. What goes wrong is kept for the status.
func (r *repository) sync(ctx context.Context, options scanOptions) (tally, error) {
	found := tally{}
	return found, r.network.hold(ctx, func() error {
		r.upstreamOf = "" // people may have changed the clone's remotes
		r.scanAll(ctx, options, found)
		err := r.pull(ctx, options, found)
		r.locked(func() {
			if cause := describeError(ctx, err); cause != r.exchange.FetchError {
				if r.exchange.FetchError = cause; cause != "" {
					r.env.Logger.Warn("cannot take in the remote's changes", "repository", r.dir, "error", err)
				}
			}
		})
		r.push(ctx, found)
		return ctx.Err()
	})
}

func describeError(ctx context.Context, err error) string {
	if err == nil || ctx.Err() != nil {
		return ""
	}
	return err.Error()
}

func (r *repository) scanAll(ctx context.Context, options scanOptions, found tally) {
	_ = r.tree.hold(ctx, func() error { r.scanHeld(ctx, options, found); return nil }) // it fails only as ctx ends
}

func (r *repository) scanHeld(ctx context.Context, options scanOptions, found tally) {
	for _, f := range r.allFolders() {
		result, err := f.scan(ctx, options)
		if f.report(ctx, err) != nil {
			loop.Signal(f.wake) // its writer tries again until it is mended
		}
		sum := found[f.project]
		sum.Added, sum.Changed, sum.Renamed = sum.Added+result.Added, sum.Changed+result.Changed, sum.Renamed+result.Renamed
		sum.Removed, sum.FilesRead = sum.Removed+result.Removed, sum.FilesRead+result.FilesRead
		found[f.project] = sum
	}
}

// findUpstream returns a nil upstream if there is no remote, or while the clone is not as Cairn left it.
func (r *repository) findUpstream(ctx context.Context) (clone *git.Repo, up *git.Upstream, err error) {
	var id, branch string
	err = r.tree.hold(ctx, func() error {
		if clone, id = r.opened(), r.cloneID; clone == nil {
			return nil
		}
		branch, _ = clone.Branch(ctx) // the writer reports why there is none
		for _, f := range r.allFolders() {
			if f.settings.CommitEnabled && f.place != nil && f.place.recorded && f.place.branch != branch {
				branch = ""
			}
		}
		return nil
	})
	if err != nil || branch == "" {
		return nil, nil, err
	}
	if r.upstreamOf != id+branch {
		if r.upstream, err = clone.Upstream(ctx, r.remote, r.env.Settings.PushTimeout); err != nil {
			return nil, nil, err
		}
		r.upstreamOf = id + branch
		r.locked(func() {
			if r.exchange.URL = ""; r.upstream != nil {
				r.exchange.URL = r.upstream.URL
			}
		})
	}
	return clone, r.upstream, nil
}

// pull fetches without the tree lock, so that writing never waits for the network.
func (r *repository) pull(ctx context.Context, options scanOptions, found tally) error {
	clone, up, err := r.findUpstream(ctx)
	if up == nil {
		return err
	}
	tip, err := clone.Fetch(ctx, up)
	if err != nil {
		return err
	}
	now := r.env.Now().UTC()
	r.locked(func() { r.exchange.FetchedAt = &now })
	upToDate := tip == ""
	if !upToDate {
		if upToDate, err = clone.Holds(ctx, up, tip); err != nil {
			return err
		}
	}
	if !upToDate {
		err = r.tree.hold(ctx, func() error {
			err := clone.Integrate(ctx, up, git.Rebase{
				Tip: tip, FollowRewrite: options.answer != "", Yields: isOwnCommit,
				Displaced: func(paths []string) error { return r.release(ctx, paths) },
			})
			if err == nil {
				r.scanHeld(ctx, options, found)
			}
			return err
		})
	}
	if r.noteRewrite(errors.Is(err, git.ErrRewritten)) {
		return nil
	}
	return err
}

func (r *repository) noteRewrite(rewritten bool) bool {
	r.locked(func() {
		if rewritten && !r.rewritten {
			r.env.Logger.Warn("the remote's history was rewritten; see `cairn repo status`", "repository", r.dir)
		}
		r.rewritten = rewritten
	})
	return rewritten
}

// release gives up paths at which the remote has a file of its own. Their memories are then written elsewhere.
func (r *repository) release(ctx context.Context, paths []string) error {
	for _, f := range r.allFolders() {
		err := f.ledger.Update(ctx, f.project, func(c *ledger.Change) error {
			_, err := c.Tx.Exec(ctx, `WITH released AS (DELETE FROM kb_files WHERE project = $1 AND path = ANY ($2) RETURNING memory_id)
				UPDATE memories SET unwritten = true WHERE id IN (SELECT memory_id FROM released)`, f.project, paths)
			return err
		})
		if err != nil {
			return err
		}
		f.scanned = false
		loop.Signal(f.wake)
	}
	return nil
}

// push makes one attempt: if the remote is ahead, it pulls and tries once more.
func (r *repository) push(ctx context.Context, found tally) {
	clone, up, err := r.findUpstream(ctx)
	if err != nil || up == nil {
		return // the next sync reports any error
	}
	unpushed, err := clone.Unpushed(ctx, up)
	r.locked(func() { r.exchange.Unpushed = unpushed })
	if err != nil || unpushed == 0 || !r.mayPush() {
		return
	}
	if err = clone.Push(ctx, up); errors.Is(err, git.ErrRejected) {
		r.scanAll(ctx, scanOptions{}, found)
		if err = r.pull(ctx, scanOptions{}, found); err == nil {
			if !r.mayPush() {
				return
			}
			err = clone.Push(ctx, up)
		}
	}
	if ctx.Err() != nil || r.noteRewrite(errors.Is(err, git.ErrRewritten)) {
		return
	}
	r.locked(func() {
		defer r.reportPushState()
		status := &r.exchange
		if err == nil {
			status.Unpushed, status.PushFailures, status.PushError = 0, 0, ""
			return
		}
		status.PushFailures++
		status.PushError, status.PushSuspended = err.Error(), status.PushFailures >= r.env.Settings.PushMaxConsecutiveFailures
		if status.PushSuspended {
			r.env.Logger.Error("pushing is suspended until `cairn repo resume`", "repository", r.dir, "failures", status.PushFailures, "error", err)
		} else {
			r.env.Logger.Warn("push failed", "repository", r.dir, "failures", status.PushFailures, "error", err)
		}
	})
}

// mayPush is false while a question is open, so that a doubtful change spreads no further.
func (r *repository) mayPush() (may bool) {
	r.locked(func() { may = r.pushEnabled && !r.exchange.PushSuspended && !r.rewritten })
	for _, f := range r.allFolders() {
		f.locked(func() { may = may && !errors.As(f.failure, new(question)) })
	}
	return may
}

// reportPushState updates the metrics. The caller holds the lock.
func (r *repository) reportPushState() {
	suspended := 0.0
	if r.exchange.PushSuspended {
		suspended = 1
	}
	r.env.Bus.Metrics.PushFailures.WithLabelValues(r.dir).Set(float64(r.exchange.PushFailures))
	r.env.Bus.Metrics.PushSuspended.WithLabelValues(r.dir).Set(suspended)
}
