package kb

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// importChanges brings Postgres in line with the changes that a scan found. Those saved in the work tree are committed
// first, so that what is announced is in git, and a crash in between only leaves a commit to import.
func (f *folder) importChanges(ctx context.Context, s *scanState, now *checkpoint) error {
	if err := f.listUncommitted(ctx, s); err != nil {
		return err
	}
	if err := f.identify(ctx, s); err != nil {
		return err
	}
	// In a replaced clone, a missing file says nothing of what people want.
	keep := s.replaced || s.answer == schema.AnswerKeep
	if !keep && s.answer == "" {
		if err := f.askAboutRemovals(ctx, s); err != nil {
			return err
		}
	}
	removers, err := f.findAuthors(ctx, s)
	if err != nil {
		return err
	}
	if keep {
		if err := f.writeAgain(ctx, s); err != nil {
			return err
		}
	}
	if paths, notes := s.handEdits(); len(paths) > 0 {
		if now.head, err = s.clone.Commit(ctx, paths, handEditMessage(notes)); err != nil {
			return err
		}
	}
	for chunk := range slices.Chunk(slices.Sorted(maps.Keys(s.missing)), importChunk) {
		if err := f.importRemovals(ctx, s, chunk, removers); err != nil {
			return err
		}
	}
	for chunk := range slices.Chunk(s.changed, importChunk) {
		if err := f.importFiles(ctx, s, chunk); err != nil {
			return err
		}
	}
	if r := s.result; r.Added+r.Changed+r.Renamed+r.Removed > 0 {
		f.logger.Info("followed changes to the files", "added", r.Added, "changed", r.Changed, "renamed", r.Renamed, "removed", r.Removed)
	}
	return nil
}

// askAboutRemovals stops at a change that would delete most of the project's memories.
func (f *folder) askAboutRemovals(ctx context.Context, s *scanState) error {
	tooMany := func(gone int) bool { return gone > fewRemovals && 2*gone > s.files() }
	if !tooMany(len(s.missing)) {
		return nil
	}
	reverted, err := f.countReverted(ctx, s)
	if err != nil || !tooMany(len(s.missing)-reverted) {
		return err
	}
	return confirmationNeeded{fmt.Sprintf("%d of the %d memories' files are gone from %s", len(s.missing), s.files(), f.repo.dir)}
}

// pathsCovering returns paths that cover the scan's changes: their folders, or the files themselves while they are few,
// since git then looks at no others.
func (f *folder) pathsCovering(s *scanState) []string {
	const few = 50
	var paths []string
	for _, found := range s.changed {
		paths = append(paths, found.path)
	}
	for _, known := range s.missing {
		paths = append(paths, known.path)
	}
	if len(paths) > 0 && len(paths) <= few {
		return paths
	}
	folders := map[string]bool{f.base: true}
	for _, file := range paths {
		if !strings.HasPrefix(file, f.base+"/") {
			folders[path.Dir(file)] = true
		}
	}
	return slices.Collect(maps.Keys(folders))
}

func (f *folder) listUncommitted(ctx context.Context, s *scanState) error {
	if s.clone == nil {
		return nil
	}
	paths, err := s.clone.Uncommitted(ctx, f.pathsCovering(s)...)
	s.uncommitted = make(map[string]bool, len(paths))
	for _, file := range paths {
		s.uncommitted[file] = true
	}
	return err
}

// findAuthors decides which changes are a person's, and so count as verification. Files also change through commits of
// Cairn's own, when the database is older than the clone. It returns the last person to change each path.
func (f *folder) findAuthors(ctx context.Context, s *scanState) (map[string]string, error) {
	authors := map[string]string{}
	// latest holds how the last commit changed each file, with 0 if that commit was Cairn's.
	latest := map[string]byte{}
	if s.clone != nil {
		commits, err := s.clone.Changes(ctx, f.checkpoint.head, f.pathsCovering(s)...)
		if err != nil {
			return nil, err
		}
		for _, commit := range slices.Backward(commits) {
			own := isOwnCommit(commit.Message)
			for file, status := range commit.Files {
				latest[file] = 0
				if !own {
					latest[file] = status
					authors[file] = oneLine(strings.ToValidUTF8(commit.Author, "?"))
				}
			}
		}
	}
	for _, found := range s.changed {
		status, committed := latest[found.path]
		switch {
		case found.memory.ID == "":
			found.byHand = true
		case !found.exists: // a copy of another repository's files says nothing of who has checked them
			found.byHand = status == 'M' && !s.uncommitted[found.path]
		case s.replaced:
			found.byHand = status != 0 || s.uncommitted[found.path]
		default:
			found.byHand = !committed || authors[found.path] != "" || s.uncommitted[found.path]
		}
		if !s.uncommitted[found.path] {
			found.author = authors[found.path]
		}
	}
	return authors, nil
}

// writeAgain has the writer restore the missing files. In a replaced clone it goes over all of them, older copies
// of Cairn's own included.
func (f *folder) writeAgain(ctx context.Context, s *scanState) error {
	var records []*fileRecord
	var paths, ids []string
	for _, known := range s.missing {
		paths = append(paths, known.path)
	}
	for _, known := range s.known {
		if known.digest != "" && (s.replaced || s.missing[known.memoryID] == known) {
			ids = append(ids, known.memoryID)
		}
	}
	s.changed = slices.DeleteFunc(s.changed, func(found *changedFile) bool {
		older := s.replaced && !found.byHand && found.before.inUse() && found.before.path == found.path
		if older {
			records = append(records, &found.fileRecord)
		}
		return older
	})
	err := f.ledger.Update(ctx, f.project, func(c *ledger.Change) error {
		if err := c.MarkUnwritten(ctx, ids); err != nil {
			return err
		}
		if err := markGone(ctx, c.Tx, f.project, paths...); err != nil {
			return err
		}
		statements := &pgx.Batch{}
		queueFiles(statements, f.project, records)
		return c.Tx.SendBatch(ctx, statements).Close()
	})
	clear(s.missing)
	loop.Signal(f.wake)
	return err
}

// handEdits lists what people have changed in the work tree and not committed.
func (s *scanState) handEdits() (paths []string, notes []note) {
	for _, found := range s.changed {
		verb, count := "Edit", len(paths)
		if s.uncommitted[found.path] {
			paths = append(paths, found.path)
		}
		if !found.before.inUse() {
			verb = "Add"
		} else if found.before.path != found.path {
			verb = "Move"
			if s.uncommitted[found.before.path] {
				paths = append(paths, found.before.path)
			}
		}
		if len(paths) > count {
			notes = append(notes, note{verb: verb, memory: &found.memory})
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.missing)) {
		if file := s.missing[id].path; s.uncommitted[file] {
			paths = append(paths, file)
			removed := &schema.Memory{Type: s.stored[id].memoryType, Title: s.stored[id].title}
			notes = append(notes, note{verb: "Delete", memory: removed})
		}
	}
	return paths, notes
}
