package kb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"

	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/git"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

const (
	// batchSize bounds a commit. Git matches every path of a commit against every file, so larger ones gain little.
	batchSize = 1000
	// maxTries bounds how often one batch starts over because people changed its files.
	maxTries = 5
)

// batch is the memories of one commit, and what is to be done for them.
type batch struct {
	records       []*memories.Record
	announcements []announcement
	files         map[string]*fileRecord

	edits []edit
	// written holds the records that the edited files will have.
	written []*fileRecord
	// paths also lists files that are already as they should be, but may not be committed.
	paths []string
	notes []note
	// displaced lists new memories whose path a person's file has taken.
	displaced []*memories.Record
}

// flush commits and announces until nothing that can be written is left. It returns how many memories it dealt with.
func (f *folder) flush(ctx context.Context) (total int, err error) {
	for count := batchSize; count >= batchSize && err == nil; total += count {
		err = f.withTree(ctx, func() (err error) {
			if count, err = f.writeBatch(ctx); err == nil {
				f.withMutex(func() { f.failure = nil })
			}
			return err
		})
	}
	return total, err
}

// writeBatch makes one commit. If it meets a person's change, it imports that and starts over.
func (f *folder) writeBatch(ctx context.Context) (int, error) {
	if unused, err := f.unused(ctx); unused || err != nil {
		return 0, err
	}
	for try := range maxTries {
		clone, now, err := f.locate(ctx)
		if err != nil {
			return 0, err
		}
		if try > 0 || !f.scanned || now != *f.checkpoint {
			if _, err := f.scan(ctx, scanOptions{}); err != nil {
				return 0, err
			}
		}
		b, err := f.loadBatch(ctx)
		if err != nil || len(b.records) == 0 {
			return 0, err
		}
		count, tree := len(b.records), openWorktree(f.repo.dir)
		if err = f.plan(tree, b, try > 0); err == nil {
			err = f.store(ctx, clone, tree, b)
		}
		if !errors.Is(err, errMovedOn) {
			return count, err
		}
	}
	return 0, errMovedOn
}

// loadBatch leaves out the memories whose files wait for a person.
func (f *folder) loadBatch(ctx context.Context) (b *batch, err error) {
	blocked := []string{}
	f.withMutex(func() {
		for _, problem := range f.problems {
			blocked = append(blocked, problem.MemoryID)
		}
	})
	b = &batch{}
	b.records, err = memories.AwaitingGit(ctx, f.env.DB, f.project, blocked, batchSize)
	if err != nil || len(b.records) == 0 {
		return b, err
	}
	var paths []string
	for _, r := range b.records {
		paths = append(paths, r.Path)
	}
	if b.files, err = loadFiles(ctx, f.env.DB, f.project, withText, `path = ANY ($2)`, paths); err != nil {
		return nil, err
	}
	b.announcements, err = loadAnnouncements(ctx, f.env.DB, b.records)
	return b, err
}

// plan decides each file's new bytes. It returns errMovedOn if a person's change must be imported first.
func (f *folder) plan(tree *worktree, b *batch, justScanned bool) error {
	var kept []*memories.Record
	planned := map[string]bool{} // two restored memories can have one path
	for _, r := range b.records {
		if !r.Unwritten {
			kept = append(kept, r)
			continue
		}
		known := b.files[r.Path]
		takenByAnother := planned[r.Path] || (known.inUse() && known.memoryID != r.ID)
		if known != nil && known.memoryID != r.ID {
			known = nil
		}
		onDisk, err := tree.read(r.Path)
		switch {
		case !hasFile(r) && !known.inUse(): // It never reached git, so there is only an event to announce.
			kept = append(kept, r)
		case err != nil && (known.inUse() || tree.checkFolder(path.Dir(r.Path)) != nil): // It cannot be written.
			f.withMutex(func() {
				f.problems = append(f.problems, schema.FileProblem{Path: r.Path, MemoryID: r.ID, Cause: err.Error()})
			})
		case err == nil && !takenByAnother && known.expects(digest(onDisk)):
			kept = append(kept, r)
			planned[r.Path] = true
			b.add(r, known, onDisk)
		case justScanned && !known.inUse(): // The scan has shown that the file there is not this memory's.
			b.displaced = append(b.displaced, r)
		default:
			return errMovedOn
		}
	}
	b.records = kept
	return nil
}

// add plans one memory's file, which is known to be as Cairn last saw it.
func (b *batch) add(r *memories.Record, known *fileRecord, onDisk []byte) {
	next := &fileRecord{path: r.Path, memoryID: r.ID}
	var changed []string
	if known != nil && len(known.text) > 0 {
		next.text, changed = known.text, known.disagreements(r.Memory)
	}
	b.paths = append(b.paths, r.Path)
	existed := known != nil && known.digest != ""
	if existed && hasFile(r) && len(changed) == 0 && digest(onDisk) == known.digest {
		b.written = append(b.written, known)
		return
	}
	var to []byte
	if hasFile(r) {
		to = schema.RenderMarkdown(r.Memory, next.text)
		next.text, next.digest = to, digest(to)
	}
	if digest(onDisk) != next.digest {
		b.edits = append(b.edits, edit{path: r.Path, from: onDisk, to: to})
	}
	b.written = append(b.written, next)
	verb := verbFor(r, existed, changed)
	b.notes = append(b.notes, note{verb: verb, memory: &r.Memory, origin: originOf(r, verb)})
}

// store keeps the order that makes a crash harmless: intent, files, commit, and only then the record and the events.
func (f *folder) store(ctx context.Context, clone *git.Repo, tree *worktree, b *batch) error {
	if len(b.displaced) > 0 {
		if err := f.relocate(ctx, tree, b.displaced, func(*memories.Record) bool { return true }); err != nil {
			return err
		}
		return errMovedOn
	}
	if len(b.edits) > 0 {
		if err := saveIntents(ctx, f.env.DB, f.project, b.written); err != nil {
			return err
		}
	}
	f.addReadme(tree, b)
	if err := tree.apply(b.edits); err != nil {
		return fmt.Errorf("write to %s: %w", f.repo.dir, err)
	}
	now := *f.checkpoint
	if clone != nil {
		var err error
		if now.head, err = clone.Commit(ctx, b.paths, commitMessage(f.project, b.notes, b.announcements)); err != nil {
			return err
		}
	}
	if err := f.record(ctx, b, now); err != nil {
		return err
	}
	if now.head != f.checkpoint.head {
		loop.Signal(f.repo.committed)
	}
	*f.checkpoint = now
	f.wantsReadme = f.wantsReadme && len(b.paths) == 0
	return nil
}

// relocate gives other paths to memories that have no file yet. It asks needed of each one's latest state.
func (f *folder) relocate(ctx context.Context, tree *worktree, records []*memories.Record, needed func(*memories.Record) bool) error {
	return f.ledger.Update(ctx, f.project, func(c *ledger.Change) error {
		for _, stale := range records {
			r, err := c.Get(ctx, stale.ID)
			if err != nil {
				return err
			}
			if !needed(r) {
				continue
			}
			for attempt := 1; ; attempt++ {
				if err := c.AssignPath(ctx, r, attempt); err != nil {
					return err
				}
				if _, err := os.Lstat(tree.abs(r.Path)); err != nil {
					break
				}
			}
			if err := c.SaveQuietly(ctx, r); err != nil {
				return err
			}
		}
		return nil
	})
}
