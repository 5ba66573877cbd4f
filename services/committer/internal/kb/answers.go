package kb

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cairn/cairn/internal/protocol/github"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/git"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

var errMergeNotFetched = errors.New("the pull request is merged, but the remote's branch does not hold the merge yet")

// readAnswers rejects the proposals that people have turned down, and ends the round if nothing on its branch still waits.
func (v *review) readAnswers(ctx context.Context) (err error) {
	if err := v.confirmLastPush(ctx); err != nil {
		return err
	}
	if v.offers, err = latestOffers(ctx, v.env.DB, v.project); err != nil || v.round.firstCommit == "" {
		return err
	}
	merged, err := v.clone.Contains(ctx, v.main, v.tip)
	if err != nil {
		return err
	}
	closed := v.pull.Number != 0 && !v.pull.Open()
	switch {
	case v.tip == "" && v.gitHubErr != nil && v.round.pullNumber != 0:
		return v.gitHubErr // Only GitHub knows how much of the branch was answered.
	case merged || closed || v.tip == "":
		if err := v.rejectWhatWasLeft(ctx); err != nil {
			return err
		}
		return v.endRound(ctx)
	}

	branch, err := v.compareBranch(ctx)
	if err != nil {
		return err
	}
	removed := slices.DeleteFunc(v.offered(), branch.stillOffers)
	if err := v.reject(ctx, removed, "it was removed from the proposals"); err != nil {
		return err
	}
	stillWaits := slices.ContainsFunc(v.toOffer(), func(p proposal) bool { return v.offers[p.Path].MemoryID == p.MemoryID })
	if stillWaits || branch.hasOwnWork() {
		return nil
	}
	return v.endRound(ctx) // It was squashed or rebased into the main branch, or decided elsewhere.
}

// confirmLastPush settles whether a push arrived, after a crash or a lost reply.
func (v *review) confirmLastPush(ctx context.Context) error {
	commit, err := unconfirmedCommit(ctx, v.env.DB, v.project)
	if err != nil || commit == "" {
		return err
	}
	for _, tip := range []string{v.tip, v.main} {
		arrived, err := v.clone.Contains(ctx, tip, commit)
		if err != nil {
			return err
		}
		if arrived {
			return v.notePushed(ctx, commit)
		}
	}
	return discardUnconfirmedOffers(ctx, v.env.DB, v.project)
}

func (v *review) notePushed(ctx context.Context, commit string) error {
	v.round.firstCommit = cmp.Or(v.round.firstCommit, commit)
	if err := v.round.save(ctx, v.env.DB); err != nil {
		return err
	}
	return confirmOffers(ctx, v.env.DB, v.project)
}

// rejectWhatWasLeft rejects what an answered round offered and did not bring to the main branch. What was pushed after
// the answer was never seen, and goes into the next round.
func (v *review) rejectWhatWasLeft(ctx context.Context) error {
	if v.pull.Merged() && v.pull.MergeCommit != "" {
		if fetched, err := v.clone.Contains(ctx, v.main, v.pull.MergeCommit); err != nil || !fetched {
			return cmp.Or(err, errMergeNotFetched)
		}
	}
	var left []proposal
	for _, p := range v.offered() {
		late, err := v.cameAfterTheAnswer(ctx, v.offers[p.Path].Commit)
		if err != nil {
			return err
		}
		if !late {
			left = append(left, p)
		}
	}
	return v.reject(ctx, left, "the proposals were answered without it")
}

func (v *review) cameAfterTheAnswer(ctx context.Context, commit string) (bool, error) {
	if answered := v.pull.Head.Commit; answered != "" && !v.pull.Open() {
		follows, err := v.clone.Contains(ctx, commit, answered)
		return follows && commit != answered, err
	}
	// Without GitHub, only a true merge shows how far the branch had got.
	partlyMerged, err := v.clone.Contains(ctx, v.main, v.round.firstCommit)
	if err != nil || !partlyMerged {
		return false, err
	}
	merged, err := v.clone.Contains(ctx, v.main, commit)
	return !merged, err
}

// reject turns proposals down for good, and lists what waits anew.
func (v *review) reject(ctx context.Context, proposals []proposal, reason string) error {
	if len(proposals) == 0 {
		return nil
	}
	err := v.ledger.Update(ctx, v.project, func(c *ledger.Change) error {
		c.ByPerson()
		for _, p := range proposals {
			if err := rejectOne(ctx, c, p.offer, reason); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		v.waiting, err = v.listWaiting(ctx)
	}
	return err
}

// rejectOne leaves alone a proposal that has been decided or replaced in the meantime.
func rejectOne(ctx context.Context, c *ledger.Change, o offer, reason string) error {
	r, err := c.Get(ctx, o.MemoryID)
	switch {
	case err != nil:
		return err
	case o.SuccessorID != "":
		return c.RejectReplacement(ctx, r, o.SuccessorID, actor(""))
	case o.ProposalDigest != "":
		waiting, err := memories.ProposalFor(ctx, c.Tx, r.Project, r.ID)
		if err != nil || waiting == nil || waiting.Digest != o.ProposalDigest {
			return err
		}
		return c.RejectProposal(ctx, r, actor(""))
	case r.Status != schema.StatusProposed:
		return nil
	}
	r.Delete("rejected: " + reason)
	if err := c.SaveSettled(ctx, r, ledger.Cause{Actor: actor(""), Action: memories.Rejected, Detail: reason}); err != nil {
		return err
	}
	// A reviewer who removes a lesson's file may overlook the edit that retires the lesson before it.
	replaced, err := memories.SupersededBy(ctx, c.Tx, r.ID)
	if err != nil {
		return err
	}
	for _, older := range replaced {
		older.Restore(c.Now)
		cause := ledger.Cause{Actor: actor(""), Action: memories.Restored, Detail: "its replacement was rejected"}
		if err := c.Save(ctx, older, cause); err != nil {
			return err
		}
	}
	return nil
}

// endRound closes the pull request if nobody has, and deletes the branch if no person's commit would go with it.
func (v *review) endRound(ctx context.Context) error {
	closedByPerson := v.pull.Number != 0 && !v.pull.Open() && !v.pull.Merged() // They may want to reopen it.
	if v.hasGitHub && (v.pull.Open() || v.gitHubErr != nil && v.round.pullNumber != 0) {
		if err := v.askGitHub(ctx, v.closePull); err != nil {
			return err
		}
	}
	if v.tip != "" && !closedByPerson {
		if err := v.deleteBranch(ctx); err != nil && !errors.Is(err, git.ErrRejected) {
			v.logger.Warn("a finished branch of proposals is left on the remote", "branch", v.round.branch, "error", err)
		}
	}
	if err := errors.Join(v.clone.ForgetBranch(ctx, v.up, v.round.branch), v.round.delete(ctx, v.env.DB)); err != nil {
		return err
	}
	v.round, v.tip, v.offers = nil, "", nil
	v.pull, v.gitHubErr = github.Pull{}, nil
	return nil
}

// closePull asks again first, so that a request which has just been merged is not marked as closed instead.
func (v *review) closePull(ctx context.Context) error {
	if err := v.lookUpPull(ctx); err != nil || !v.pull.Open() {
		return err
	}
	return v.pulls.Close(ctx, v.pull.Number)
}

func (v *review) deleteBranch(ctx context.Context) error {
	unmerged, err := v.clone.Messages(ctx, v.main, v.tip)
	if err != nil || slices.ContainsFunc(unmerged, func(message string) bool { return !isOwnCommit(message) }) {
		return err
	}
	// An amended commit keeps Cairn's trailer, so the files have to be compared as well.
	branch, err := v.compareBranch(ctx)
	if err != nil || len(branch.editedByPeople) > 0 {
		return err
	}
	return v.clone.PushBranch(ctx, v.up, v.round.branch, v.tip, "")
}
