package kb

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/protocol/github"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/git"
)

// gitHubTimeout bounds each call to GitHub, during which the repository's exchange waits.
const gitHubTimeout = 30 * time.Second

// review is one pass over a project's branch of proposals. It has two halves, with the pull of the main branch between:
//
//  1. beginReview asks GitHub about the pull request, and fetches the branch.
//  2. finish reads people's answers (answers.go), brings the branch up to date (offers.go), and then the pull request.
//
// In that order, a merge that GitHub reports, or that came before the branch was deleted, has been imported by the time
// that whatever is left of the round counts as rejected. Approval itself is part of the import (merged.go).
type review struct {
	*folder
	clone *git.Repo
	up    *git.Upstream
	// round is nil while none is open.
	round *round

	pulls     github.Pulls
	hasGitHub bool
	// pull has the number 0 if there is none, or if gitHubErr says why it is not known.
	pull      github.Pull
	gitHubErr error

	// tip and main are the last commits of the two branches on the remote. The tip of a missing branch is "".
	tip, main string
	// waiting is what awaits review, and offers what the branch was given, by path.
	waiting []proposal
	offers  map[string]offer
}

var errNoRemote = errors.New("review_mode is pull_request, but the repository has no remote to push a branch to\n" +
	"  Set remote. Until then, proposals wait in `cairn review`")

// beginReview returns nil if there is nothing to do. The caller holds the network lock.
func (f *folder) beginReview(ctx context.Context) (*review, error) {
	open, err := loadRound(ctx, f.env.DB, f.project)
	if err != nil || open == nil && f.settings().ReviewMode != config.ReviewPullRequest {
		return nil, err
	}
	v := &review{folder: f, round: open}
	if v.clone, v.up, err = f.repo.findUpstream(ctx); err != nil {
		return nil, err
	}
	if v.up == nil && f.repo.remoteSetting() == "" {
		return nil, errNoRemote
	} else if v.up == nil {
		return nil, nil // The clone is not as Cairn left it, which its writer reports.
	}
	api := github.Client{BaseURL: f.settings().GitHub.APIURL, Token: f.settings().GitHub.Token}
	v.pulls, v.hasGitHub = api.PullsOf(v.up.URL)
	if open == nil {
		return v, nil
	}
	if open.remoteURL != v.up.URL {
		v.round = nil
		return v, open.delete(ctx, f.env.DB)
	}
	if v.hasGitHub {
		v.gitHubErr = v.askGitHub(ctx, v.lookUpPull)
	}
	v.tip, err = v.clone.FetchBranch(ctx, v.up, open.branch)
	return v, err
}

// lookUpPull searches by branch while the number is unknown, since a crash may have come between creating and noting it.
func (v *review) lookUpPull(ctx context.Context) (err error) {
	if v.round.pullNumber == 0 {
		v.pull, err = v.pulls.Find(ctx, v.round.branch)
	} else {
		v.pull, err = v.pulls.Get(ctx, v.round.pullNumber)
	}
	return err
}

// askGitHub makes one call, unless GitHub has asked for a pause that is not over.
func (v *review) askGitHub(ctx context.Context, call func(context.Context) error) error {
	if wait := v.gitHubPausedUntil.Sub(v.env.Now()); wait > 0 {
		return &github.RateLimitError{Wait: wait}
	}
	ctx, cancel := context.WithTimeout(ctx, gitHubTimeout)
	defer cancel()
	err := call(ctx)
	if limit, ok := errors.AsType[*github.RateLimitError](err); ok {
		v.gitHubPausedUntil = v.env.Now().Add(limit.Wait)
	}
	if err != nil {
		return fmt.Errorf("the pull request: %w", err)
	}
	return nil
}

// finish does nothing while the main branch is not fully imported, since a merged file could then pass for a removed one.
func (v *review) finish(ctx context.Context) (err error) {
	var imported bool
	err = v.repo.tree.hold(ctx, func() error { imported = v.scanned; return nil })
	if err != nil || !imported || v.repo.awaitsAnswer() {
		return err
	}
	if v.main, err = v.clone.RemoteTip(ctx, v.up); err != nil {
		return err
	}
	if v.waiting, err = v.listWaiting(ctx); err != nil {
		return err
	}
	if v.round != nil {
		if err := v.readAnswers(ctx); err != nil {
			return err
		}
	}
	if v.round == nil && len(v.toOffer()) == 0 {
		return nil
	}
	err = v.updateBranch(ctx)
	if errors.Is(err, git.ErrRejected) { // A person has just pushed, so look again.
		loop.Signal(v.repo.proposed)
		return nil
	}
	if err != nil || v.round == nil {
		return err
	}
	return v.updatePull(ctx)
}

// updatePull opens the pull request, or rewrites its description if that has changed.
func (v *review) updatePull(ctx context.Context) error {
	offered := v.offered()
	if !v.hasGitHub || v.gitHubErr != nil || v.tip == "" || v.pull.Number == 0 && len(offered) == 0 {
		return v.gitHubErr
	}
	title, body := describePull(v.project, offered, len(v.waiting)-len(offered))
	described := digest([]byte(title + body))
	err := v.askGitHub(ctx, func(ctx context.Context) (err error) {
		switch {
		case v.pull.Number == 0:
			v.pull, err = v.pulls.Create(ctx, v.round.branch, v.up.Branch, title, body)
		case described != v.round.described:
			err = v.pulls.Describe(ctx, v.pull.Number, title, body)
		}
		return err
	})
	if err != nil || described == v.round.described && v.pull.Number == v.round.pullNumber {
		return err
	}
	v.round.pullNumber, v.round.pullURL, v.round.described = v.pull.Number, v.pull.URL, described
	return v.round.save(ctx, v.env.DB)
}

// reportReview keeps the outcome of a pass for the status, and logs a failure once however often it repeats.
func (f *folder) reportReview(ctx context.Context, err error) {
	cause := describeError(ctx, err)
	f.withMutex(func() {
		if cause != "" && cause != f.reviewFailure {
			f.logger.Warn("the branch of proposals is not up to date", "error", err)
		}
		f.reviewFailure = cause
	})
}

// proposalStatus is nil unless the project reviews by pull request.
func (f *folder) proposalStatus(ctx context.Context) (*schema.ProposalStatus, error) {
	if f.settings().ReviewMode != config.ReviewPullRequest {
		return nil, nil
	}
	status := &schema.ProposalStatus{}
	f.withMutex(func() { status.Error = f.env.Redactors.For(f.project).Text(f.reviewFailure) })
	open, err := loadRound(ctx, f.env.DB, f.project)
	if open != nil && open.firstCommit != "" {
		status.Branch, status.PullRequest = open.branch, open.pullURL
	}
	return status, err
}
