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

const (
	// gatherProposals is how long a burst of proposals may gather into one commit on their branch.
	gatherProposals = time.Second
	// pushTries is how often one attempt tries, while others keep pushing first.
	pushTries = 3
	// maxRacePause bounds the random pause before the next attempt after that.
	maxRacePause = 2 * time.Second
)

// syncCounts adds up what the scans of one exchange found, by project.
type syncCounts map[string]schema.RepoSync

// exchangeLoop pushes after each commit, and syncs every fetch_interval and when proposals change.
// The errors that it ignores only say that ctx has ended. The others are kept for the status.
func (r *repository) exchangeLoop(ctx context.Context) {
	interval := r.env.Settings.FetchInterval
	// The first look comes soon, and at a random moment so that many repositories do not all look at once.
	due := time.NewTimer(min(interval, time.Second+rand.N(4*time.Second)))
	defer due.Stop()
	var gathered, pushAgain <-chan time.Time
	for {
		select {
		case <-r.committed:
			_ = r.pushNow(ctx, syncCounts{})
		case <-r.outrun:
			pushAgain = time.After(rand.N(maxRacePause))
		case <-pushAgain:
			_ = r.pushNow(ctx, syncCounts{})
		case <-r.proposed:
			if gathered == nil {
				gathered = time.After(gatherProposals)
			}
		case <-gathered:
			gathered = nil
			_, _ = r.sync(ctx, scanOptions{})
		case <-due.C:
			_, _ = r.sync(ctx, scanOptions{})
			due.Reset(interval)
		case <-ctx.Done():
			return
		}
	}
}

// sync takes in people's changes from the work tree and the remote, pushes, and tends the branches of proposals.
// What goes wrong is kept for the status.
func (r *repository) sync(ctx context.Context, options scanOptions) (syncCounts, error) {
	found := syncCounts{}
	return found, r.network.hold(ctx, func() error {
		r.upstreamOf = "" // People may have changed the clone's remotes.
		r.scanAll(ctx, options, found)
		var reviews []*review
		for _, f := range r.allFolders() {
			if v, err := f.beginReview(ctx); err != nil {
				f.reportReview(ctx, err)
			} else if v != nil {
				reviews = append(reviews, v)
			}
		}
		err := r.pull(ctx, options, found)
		r.reportPull(ctx, err)
		r.push(ctx, found)
		if err == nil {
			for _, v := range reviews {
				v.reportReview(ctx, v.finish(ctx))
			}
		}
		return ctx.Err()
	})
}

// reportPull keeps the outcome for the status, and logs a failure once however often it repeats.
func (r *repository) reportPull(ctx context.Context, err error) {
	cause := describeError(ctx, err)
	r.withMutex(func() {
		if cause != "" && cause != r.exchange.FetchError {
			r.env.Logger.Warn("cannot take in the remote's changes", "repository", r.dir, "error", err)
		}
		r.exchange.FetchError = cause
	})
}

func describeError(ctx context.Context, err error) string {
	if err == nil || ctx.Err() != nil {
		return ""
	}
	return err.Error()
}

func (r *repository) scanAll(ctx context.Context, options scanOptions, found syncCounts) {
	_ = r.tree.hold(ctx, func() error { r.scanFolders(ctx, options, found); return nil }) // it fails only as ctx ends
}

// scanFolders is scanAll for a caller that holds the tree lock.
func (r *repository) scanFolders(ctx context.Context, options scanOptions, found syncCounts) {
	for _, f := range r.allFolders() {
		result, err := f.scan(ctx, options)
		if f.report(ctx, err) != nil {
			loop.Signal(f.wake) // its writer tries again until it is mended
		}
		sum := found[f.project]
		sum.Added += result.Added
		sum.Changed += result.Changed
		sum.Renamed += result.Renamed
		sum.Removed += result.Removed
		sum.FilesRead += result.FilesRead
		found[f.project] = sum
	}
}

// findUpstream returns a nil upstream if there is no remote, or while the clone is not as Cairn left it.
func (r *repository) findUpstream(ctx context.Context) (clone *git.Repo, up *git.Upstream, err error) {
	var id, branch string
	err = r.tree.hold(ctx, func() error {
		clone, id = r.opened(), r.cloneID
		if clone == nil {
			return nil
		}
		branch, _ = clone.Branch(ctx) // the writer reports why there is none
		for _, f := range r.allFolders() {
			if f.settings().CommitEnabled && f.checkpoint != nil && f.checkpoint.recorded && f.checkpoint.branch != branch {
				branch = ""
			}
		}
		return nil
	})
	if err != nil || branch == "" {
		return nil, nil, err
	}
	if r.upstreamOf != id+branch {
		if r.upstream, err = clone.Upstream(ctx, r.remoteSetting(), r.env.Settings.PushTimeout); err != nil {
			return nil, nil, err
		}
		r.upstreamOf = id + branch
		r.withMutex(func() {
			r.exchange.URL = ""
			if r.upstream != nil {
				r.exchange.URL = r.upstream.URL
			}
		})
	}
	return clone, r.upstream, nil
}

// pull fetches without the tree lock, so that writing never waits for the network.
func (r *repository) pull(ctx context.Context, options scanOptions, found syncCounts) error {
	clone, up, err := r.findUpstream(ctx)
	if up == nil {
		return err
	}
	tip, err := clone.Fetch(ctx, up)
	if err != nil {
		return err
	}
	now := r.env.Now().UTC()
	r.withMutex(func() { r.exchange.FetchedAt = &now })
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
				r.scanFolders(ctx, options, found)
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
	r.withMutex(func() {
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
			ids, err := forgetFiles(ctx, c.Tx, f.project, paths)
			if err != nil {
				return err
			}
			return c.MarkUnwritten(ctx, ids)
		})
		if err != nil {
			return err
		}
		f.scanned = false
		loop.Signal(f.wake)
	}
	return nil
}
