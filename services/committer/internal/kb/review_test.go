package kb

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/protocol/github"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

func TestMergingApprovesWithEditsAndRejectsWhatWasRemoved(t *testing.T) {
	for _, method := range []string{"merge", "squash", "rebase"} {
		t.Run(method, func(t *testing.T) {
			r := newReviewRig(t)
			kept, edited := r.add("Kept"), r.add("Edited")
			first := r.pull()
			removed := r.add("Removed")
			pull := r.pull()
			want(t, "the pull request", pull.Number, first.Number)
			wantIn(t, pull.Body, "### Add gotcha: Removed\n\n> The lesson.\n\n**Why:** An agent concluded it.")
			want(t, "main before the merge", r.filesOn("main"), "knowledge/README.md")

			branch := r.checkOut(pull.Head)
			branch.Replace(edited.Path, "The lesson.", "A better lesson.")
			branch.Remove(removed.Path)
			branch.Publish("Review")
			r.hub.Merge(pull.Number, method)
			r.wantNothingOpen()
			want(t, "the kept one is verified", r.wantStatus(kept, schema.StatusActive).HumanVerified, false)
			if m := r.wantStatus(edited, schema.StatusActive); m.Content != "A better lesson." || !m.HumanVerified {
				t.Fatalf("the edited one is %+v", m.Memory)
			}
			r.wantStatus(removed, schema.StatusDeleted)
			stored, _ := r.announced()
			want(t, "stored", fmt.Sprint(len(stored), stored[0].Action, stored[1].Action), fmt.Sprint(2, "created", "created"))
		})
	}
}

func TestARevertRetractsAWholeMerge(t *testing.T) {
	r := newReviewRig(t)
	r.addMany(fewRemovals + 2)
	pull := r.pull()
	r.hub.Merge(pull.Number, "merge")
	r.sync()
	want(t, "active", r.active(), fewRemovals+2)
	want(t, "branches left", r.hub.Remote.Git("branch", "--list", pull.Head), "")

	main := r.checkOut("main")
	main.Git("revert", "--no-edit", "--mainline=1", "HEAD")
	main.Git("push", "origin", "main")
	r.wantNothingOpen()
	want(t, "active after the revert", r.active(), 0)
}

func TestClosingRejectsOnlyWhatThePullRequestShowed(t *testing.T) {
	r := newReviewRig(t)
	shown := r.add("Shown")
	closed := r.pull()
	r.hub.Close(closed.Number)
	r.hub.Down.Store(true)
	late := r.add("Late")
	wantIn(t, r.trySync().Proposals.Error, "502")
	wantIn(t, r.filesOn(closed.Head), late.Path)
	r.wantStatus(shown, schema.StatusProposed)

	r.hub.Down.Store(false)
	next := r.pull()
	r.wantStatus(shown, schema.StatusDeleted)
	r.wantStatus(late, schema.StatusProposed)
	want(t, "the next branch", r.filesOn(next.Head), "knowledge/README.md "+late.Path)

	r.hub.Merge(closed.Number, "merge") // Someone reopens it.
	r.sync()
	r.wantStatus(shown, schema.StatusActive)
}

func TestAPersonsCommitsOnTheBranchAreKept(t *testing.T) {
	r := newReviewRig(t)
	edited, moved, removed := r.add("Edited"), r.add("Moved"), r.add("Removed")
	pull := r.pull()
	branch := r.checkOut(pull.Head)
	branch.Replace(edited.Path, "The lesson.", "A person's text.")
	branch.Git("mv", moved.Path, "knowledge/elsewhere.md")
	branch.Remove(removed.Path)
	branch.Write("knowledge/own.md", "# Written on the branch\n")
	branch.Publish("Review")
	theirs := branch.Git("rev-parse", "HEAD")

	r.edit(edited.ID, func(m *memories.Record) { m.Content = "Cairn's second text." })
	later := r.add("Later")
	body := r.pull().Body
	r.wantStatus(removed, schema.StatusDeleted)
	r.wantStatus(moved, schema.StatusProposed)
	want(t, "the description names the removed one", strings.Contains(body, "Removed"), false)
	want(t, "the commit before Cairn's", r.checkOut(pull.Head).Git("rev-parse", "HEAD~"), theirs)
	want(t, "what Cairn's commit changed", branch.Git("diff", "--name-only", theirs), later.Path)

	r.hub.Merge(pull.Number, "squash")
	r.wantNothingOpen()
	want(t, "content", r.wantStatus(edited, schema.StatusActive).Content, "A person's text.")
	want(t, "path", r.wantStatus(moved, schema.StatusActive).Path, "knowledge/elsewhere.md")
	want(t, "active", r.active(), 4)
	r.hub.Remote.Git("merge-base", "--is-ancestor", theirs, pull.Head)
}

func TestTheBranchAloneWorksWithAnyRemote(t *testing.T) {
	r := newReviewRig(t, withoutGitHub)
	first := r.add("Squashed")
	branch := r.sync().Branch
	main := r.checkOut("main")
	main.Git("merge", "--squash", "origin/"+branch)
	main.Publish("Take the proposals")
	r.wantNothingOpen()
	r.wantStatus(first, schema.StatusActive)

	seen := r.add("Seen")
	branch = r.sync().Branch
	main = r.checkOut("main")
	unseen := r.add("Pushed during the review")
	r.sync()
	main.Git("merge", "origin/"+branch)
	main.Git("push", "origin", "main", ":"+branch)
	branch = r.sync().Branch
	r.wantStatus(seen, schema.StatusActive)
	r.wantStatus(unseen, schema.StatusProposed)

	main.Git("push", "origin", ":"+branch)
	r.wantNothingOpen()
	r.wantStatus(unseen, schema.StatusDeleted)
}

func TestRevisionsAndRetirementsAreEditsOnTheBranch(t *testing.T) {
	r := newReviewRig(t)
	ms := r.addMany(3)
	r.hub.Merge(r.pull().Number, "merge")
	r.sync()
	revised, stale, spared := ms[0], ms[1], ms[2]
	r.edit(revised.ID, func(m *memories.Record) { m.Content = "A revised lesson." })
	r.edit(stale.ID, func(m *memories.Record) { m.MarkStale("the code no longer has cart.go") })
	retire := func(m *memories.Record) { m.Retire("taken back"); m.QuoteInStatus("words of a session") }
	r.edit(spared.ID, retire)
	pull := r.pull()
	wantIn(t, pull.Body, "**Why:** the code no longer has cart.go.")
	branch := r.checkOut(pull.Head)
	want(t, "a session's words are shown", strings.Contains(pull.Body+branch.Git("log", "--patch"), "words of a session"), false)
	want(t, "content meanwhile", r.get(revised.ID).Content, "The lesson.")
	branch.Git("checkout", "origin/main", "--", spared.Path)
	branch.Publish("Keep that one")

	// A sighting changes the line next to the status on the main branch.
	r.edit(stale.ID, func(m *memories.Record) { m.Confidence, m.Basis = 0.67, schema.BasisStated })
	r.sync()
	r.sync()
	r.hub.Merge(pull.Number, "squash")
	r.edit(spared.ID, retire)
	r.wantNothingOpen()
	if m := r.get(revised.ID); m.Content != "A revised lesson." || m.HumanVerified {
		t.Fatalf("the revised one is %+v", m.Memory)
	}
	want(t, "confidence", r.wantStatus(stale, schema.StatusStale).Confidence, 0.67)
	r.wantStatus(spared, schema.StatusActive)
}

func TestAnOldLessonGoesOnlyWithItsReplacement(t *testing.T) {
	r := newReviewRig(t)
	old := r.approved("Old")
	replace := func(title string) (*memories.Record, int, string) {
		newer := r.add(title)
		r.edit(old.ID, func(m *memories.Record) { m.Supersede(newer) })
		pull := r.pull()
		wantIn(t, pull.Body, "### Supersede gotcha: Old")
		return newer, pull.Number, pull.Head
	}
	rejected, number, head := replace("Rejected")
	branch := r.checkOut(head)
	branch.Remove(rejected.Path)
	branch.Publish("Not this one")
	r.hub.Merge(number, "merge")
	r.wantNothingOpen()
	r.wantStatus(old, schema.StatusActive)

	newer, number, _ := replace("Newer")
	r.hub.Merge(number, "squash")
	r.wantNothingOpen()
	want(t, "its successor", r.wantStatus(old, schema.StatusSuperseded).SupersededBy, newer.ID)
}

func TestWhatIsDecidedInCairnLeavesThePullRequest(t *testing.T) {
	r := newReviewRig(t)
	verified, deleted, last := r.add("Verified"), r.add("Deleted"), r.add("Last")
	pull := r.pull()
	verify := func(m *memories.Record) { m.Verify(r.Now()) }
	r.decide(verified, memories.Verified, verify)
	r.decide(deleted, memories.Deleted, func(m *memories.Record) { m.Delete("no") })
	r.sync()
	want(t, "title", r.pull().Title, "Add gotcha: Last")
	want(t, "what it changes", r.hub.Remote.Git("diff", "--name-only", "main..."+pull.Head), last.Path)

	r.decide(last, memories.Verified, verify)
	r.hub.Merge(pull.Number, "merge")
	r.wantNothingOpen()
	want(t, "verified, though also merged", r.get(last.ID).HumanVerified, true)

	only := r.add("Only")
	r.pull()
	r.decide(only, memories.Verified, verify)
	r.wantNothingOpen()
}

func TestACrashAfterAPushOrAfterOpeningRepeatsNeither(t *testing.T) {
	r := newReviewRig(t)
	m := r.add("Once")
	before := r.pull()
	testrig.Must(r.DB.Exec(t.Context(), `UPDATE kb_offers SET pushed = false;
		UPDATE kb_rounds SET first_commit = '', pull_number = 0, pull_url = '', described = ''`))
	want(t, "the pull request", r.pull(), before)

	r.hub.Remote.Write("hooks/pre-receive", "#!/bin/sh\nexit 1\n")
	r.check(os.Chmod(filepath.Join(r.hub.Remote.Dir, "hooks/pre-receive"), 0o755))
	refused := r.add("Refused at first")
	wantIn(t, r.trySync().Proposals.Error, "git push")
	r.hub.Remote.Remove("hooks/pre-receive")
	r.hub.Merge(r.pull().Number, "rebase")
	r.sync()
	r.wantStatus(m, schema.StatusActive)
	r.wantStatus(refused, schema.StatusActive)
}

func TestProposalsAreOfferedUnaskedAndWithdrawnWhenTheModeEnds(t *testing.T) {
	r := newReviewRig(t)
	r.start()
	m := r.add("Unasked")
	testrig.Eventually(t, "a pull request is opened", func() bool { return len(r.hub.Open()) == 1 })
	r.stop()
	r.Settings.ReviewMode = config.ReviewBefore
	r.trySync()
	want(t, "open pull requests", len(r.hub.Open()), 0)
	r.wantStatus(m, schema.StatusProposed)
}

func TestADescriptionHoldsEveryLessonAsPlainText(t *testing.T) {
	want(t, "text", asText("Ask @ops, fixes #12 <img>\n[x](https://a.example) `a<b @c`", 200),
		"Ask @\u200bops, fixes #\u200b12 &lt;img> \\[x](https:\u200b//a.example) `a<b @c`")
	want(t, "an open span", asText("a ` <b>", 200), "a \\` &lt;b>")

	var offered []proposal
	for i := range maxOffers {
		r := lessonTitled(fmt.Sprintf("Lesson %d of many.", i))
		r.Content = strings.Repeat("A long lesson. ", 200)
		r.Evidence = []schema.Evidence{{UserID: "ana", Branch: "retry", Commit: "0123456789abcdef", Quote: "private words"}}
		offered = append(offered, proposal{record: r})
	}
	_, body := describePull("shop", offered, 3)
	want(t, "lessons", strings.Count(body, "**Why:** An agent concluded it (ana, on retry, at 01234567)."), maxOffers)
	want(t, "it fits, and quotes nobody", len([]rune(body)) <= github.MaxBodyChars && !strings.Contains(body, "private"), true)
	wantIn(t, body, "3 more will follow")
}
