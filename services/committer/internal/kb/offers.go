package kb

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/git"
)

// branchState compares the branch of proposals with the main branch and with what Cairn offered.
type branchState struct {
	// onBranch and onMain hold what each has changed since they parted.
	onBranch, onMain map[string]git.Version
	// texts holds the memory files among onBranch.
	texts map[string][]byte
	// editedByPeople holds the paths at which the branch has something that Cairn did not put there and main lacks.
	editedByPeople map[string]bool
	// ids holds the ids that the branch's files state, wherever people have moved them.
	ids    map[string]bool
	offers map[string]offer
}

func (v *review) compareBranch(ctx context.Context) (b branchState, err error) {
	b = branchState{editedByPeople: map[string]bool{}, ids: map[string]bool{}, offers: v.offers}
	if v.tip == "" {
		return b, nil
	}
	base, err := v.clone.MergeBase(ctx, v.main, v.tip)
	if err != nil {
		return b, err
	}
	if b.onBranch, err = v.clone.Diff(ctx, base, v.tip); err != nil {
		return b, err
	}
	if b.onMain, err = v.clone.Diff(ctx, base, v.main); err != nil {
		return b, err
	}
	files := slices.DeleteFunc(slices.Collect(maps.Keys(b.onBranch)), func(file string) bool { return !isMemoryFile(path.Base(file)) })
	if b.texts, err = v.clone.ReadFiles(ctx, v.tip, files); err != nil {
		return b, err
	}
	for file, version := range b.onBranch {
		o, offered := v.offers[file]
		asOffered := offered && bytes.Equal(b.texts[file], o.Text)
		if !asOffered && version != b.onMain[file] {
			b.editedByPeople[file] = true
		}
		if m, err := schema.ParseMarkdown(file, b.texts[file]); err == nil {
			b.ids[m.ID] = true
		}
	}
	return b, nil
}

// stillOffers reports whether merging the branch would carry out a proposal, with or without edits.
func (b branchState) stillOffers(p proposal) bool {
	_, changed := b.onBranch[p.Path]
	return changed || b.ids[p.MemoryID]
}

// hasOwnWork reports whether people have put something of their own on the branch, apart from edits of proposals.
func (b branchState) hasOwnWork() bool {
	for file := range b.editedByPeople {
		if _, offered := b.offers[file]; !offered {
			return true
		}
	}
	return false
}

// branchUpdate is one commit to the branch.
type branchUpdate struct {
	// files holds new texts, with nil for no file.
	files map[string][]byte
	// offers are the proposals among files, in their new versions, and notes describe them.
	offers []offer
	notes  []note
	// finished lists offers that no longer wait, and of which the branch holds nothing of Cairn's.
	finished []string
}

// updateBranch adds, updates and withdraws proposals in one commit on top of the branch. It never changes a file that a
// person has changed there.
func (v *review) updateBranch(ctx context.Context) error {
	if v.main == "" {
		if err := v.startMainBranch(ctx); err != nil || v.main == "" {
			return err
		}
	}
	if err := v.avoidTakenPaths(ctx); err != nil {
		return err
	}
	branch, err := v.compareBranch(ctx)
	if err != nil {
		return err
	}
	update, err := v.planUpdate(ctx, branch)
	if err != nil {
		return err
	}
	if err := deleteOffers(ctx, v.env.DB, v.project, update.finished); err != nil {
		return err
	}
	draft := git.Draft{From: cmp.Or(v.tip, v.main), Files: update.files, Message: proposalMessage(v.project, update.notes)}
	draft.Parents = []string{draft.From}
	if branch.needsMain(update) && branch.canTakeMain() {
		draft.From, draft.Carried, draft.Parents = v.main, branch.onBranch, []string{v.tip, v.main}
	} else if len(update.files) == 0 {
		return nil
	}
	return v.pushUpdate(ctx, draft, update.offers)
}

// needsMain reports whether the main branch has changed a file that this one changes, so that merging could conflict.
func (b branchState) needsMain(update branchUpdate) bool {
	for file, version := range b.onMain {
		_, updated := update.files[file]
		if own, changed := b.onBranch[file]; updated || changed && own != version {
			return true
		}
	}
	return false
}

// canTakeMain is false while a person's edit is in that conflict, which is theirs to settle.
func (b branchState) canTakeMain() bool {
	for file := range b.editedByPeople {
		if _, alsoOnMain := b.onMain[file]; alsoOnMain {
			return false
		}
	}
	return true
}

func (v *review) planUpdate(ctx context.Context, branch branchState) (branchUpdate, error) {
	update := branchUpdate{files: map[string][]byte{}}
	wanted := v.toOffer()
	paths := slices.Collect(maps.Keys(v.offers))
	for _, p := range wanted {
		paths = append(paths, p.Path)
	}
	onMain, err := v.clone.ReadFiles(ctx, v.main, paths)
	if err != nil {
		return update, err
	}
	canTakeMain := branch.canTakeMain()
	mayWrite := func(file string) bool {
		_, changedOnMain := branch.onMain[file]
		return !branch.editedByPeople[file] && (canTakeMain || !changedOnMain)
	}

	outdated := maps.Clone(v.offers)
	for _, p := range wanted {
		last := v.offers[p.Path]
		text, ok := p.render(onMain[p.Path], last.Text)
		if !ok {
			continue
		}
		delete(outdated, p.Path)
		_, atItsPath := branch.onBranch[p.Path]
		moved := !atItsPath && branch.ids[p.MemoryID]
		upToDate := p.sameProposal(last) && bytes.Equal(text, last.Text)
		if upToDate || moved || !mayWrite(p.Path) {
			continue
		}
		p.Text = text
		update.files[p.Path] = text
		update.offers = append(update.offers, p.offer)
		update.notes = append(update.notes, p.note())
	}
	for _, file := range slices.Sorted(maps.Keys(outdated)) {
		version, changed := branch.onBranch[file]
		switch {
		case !changed || version == branch.onMain[file]:
			update.finished = append(update.finished, file)
		case mayWrite(file):
			update.files[file] = onMain[file]
			update.notes = append(update.notes, note{verb: "Withdraw", memory: &schema.Memory{Type: "proposal", Title: path.Base(file)}})
		}
	}
	return update, nil
}

// pushUpdate records the round and its offers before the push, and confirms them after it.
func (v *review) pushUpdate(ctx context.Context, draft git.Draft, offers []offer) error {
	commit, err := v.clone.Build(ctx, draft)
	if err != nil {
		return err
	}
	if v.round == nil {
		v.round = newRound(v.project, v.up.URL, v.env.Now())
		if err := v.round.save(ctx, v.env.DB); err != nil {
			return err
		}
	}
	if err := saveOffers(ctx, v.env.DB, v.project, commit, offers); err != nil {
		return err
	}
	if err := v.clone.PushBranch(ctx, v.up, v.round.branch, v.tip, commit); err != nil {
		return err
	}
	v.tip = commit
	if err := v.notePushed(ctx, commit); err != nil {
		return err
	}
	v.offers, err = latestOffers(ctx, v.env.DB, v.project)
	return err
}

// avoidTakenPaths gives another path to each new memory whose own has been taken on the main branch.
func (v *review) avoidTakenPaths(ctx context.Context) error {
	tree := openWorktree(v.repo.dir)
	var displaced []*memories.Record
	for _, p := range v.waiting {
		if _, err := os.Lstat(tree.abs(p.Path)); err == nil && p.isNew() {
			displaced = append(displaced, p.record)
		}
	}
	if len(displaced) == 0 {
		return nil
	}
	// One that has been approved since it was listed is at its own path.
	err := v.relocate(ctx, tree, displaced, func(r *memories.Record) bool { return r.Unapproved && !r.Unwritten })
	if err == nil {
		v.waiting, err = v.listWaiting(ctx)
	}
	return err
}

// startMainBranch gives an empty remote its first commit, the README, so that there is something to branch from.
func (v *review) startMainBranch(ctx context.Context) error {
	err := v.repo.tree.hold(ctx, func() error {
		tree, file := openWorktree(v.repo.dir), path.Join(v.base, readmeName)
		if text, err := tree.read(file); err != nil {
			return err
		} else if text == nil {
			if err := tree.apply([]edit{{path: file, to: []byte(readme)}}); err != nil {
				return err
			}
		}
		defer loop.Signal(v.wake) // The writer notes the new commit.
		_, err := v.clone.Commit(ctx, []string{file}, "Start the knowledge folder\n\n"+ownTrailer+v.project+"\n")
		return err
	})
	if err != nil {
		return err
	}
	v.repo.push(ctx, syncCounts{}) // Its failure shows in the status.
	v.main, err = v.clone.RemoteTip(ctx, v.up)
	return err
}
