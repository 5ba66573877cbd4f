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

// follow brings Postgres in line with the changes that a scan found. Those saved in the work tree are committed
// first, so that what is announced is in git, and a crash in between only leaves a commit to import.
func (f *folder) follow(ctx context.Context, s *survey, now *place) error {
	if err := f.listUncommitted(ctx, s); err != nil {
		return err
	}
	if err := f.identify(ctx, s); err != nil {
		return err
	}
	keep := s.replaced || s.answer == schema.AnswerKeep
	if !keep && s.answer == "" {
		if err := f.askAboutRemovals(ctx, s); err != nil {
			return err
		}
	}
	removers, err := f.attribute(ctx, s)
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
	for chunk := range slices.Chunk(slices.Sorted(maps.Keys(s.vacated)), importChunk) {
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
func (f *folder) askAboutRemovals(ctx context.Context, s *survey) error {
	tooMany := func(gone int) bool { return gone > fewRemovals && 2*gone > s.files() }
	if !tooMany(len(s.vacated)) {
		return nil
	}
	reverted, err := f.countReverted(ctx, s)
	if err != nil || !tooMany(len(s.vacated)-reverted) {
		return err
	}
	return question{fmt.Sprintf("%d of the %d memories' files are gone from %s", len(s.vacated), s.files(), f.repo.dir)}
}

// scope returns paths that cover the survey's files: the files themselves while they are few, since git then looks at no others.
func (f *folder) scope(s *survey) []string {
	const few = 50
	var paths []string
	for _, found := range s.changed {
		paths = append(paths, found.path)
	}
	for _, known := range s.vacated {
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

func (f *folder) listUncommitted(ctx context.Context, s *survey) error {
	if s.clone == nil {
		return nil
	}
	paths, err := s.clone.Uncommitted(ctx, f.scope(s)...)
	s.uncommitted = make(map[string]bool, len(paths))
	for _, file := range paths {
		s.uncommitted[file] = true
	}
	return err
}

// attribute decides which changes are a person's, and so count as verification. Files also change through commits of
// Cairn's own, when the database is older than the clone. It returns the last person to change each path.
func (f *folder) attribute(ctx context.Context, s *survey) (map[string]string, error) {
	authors := map[string]string{}
	// latest holds how the last commit changed each file, with 0 if that commit was Cairn's.
	latest := map[string]byte{}
	if s.clone != nil {
		commits, err := s.clone.Changes(ctx, f.place.head, f.scope(s)...)
		if err != nil {
			return nil, err
		}
		for _, commit := range slices.Backward(commits) {
			own := isOwnCommit(commit.Message)
			for file, status := range commit.Files {
				if latest[file] = 0; !own {
					latest[file], authors[file] = status, oneLine(strings.ToValidUTF8(commit.Author, "?"))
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
func (f *folder) writeAgain(ctx context.Context, s *survey) error {
	var records []*fileRecord
	var paths []string
	for _, known := range s.vacated {
		paths = append(paths, known.path)
	}
	s.changed = slices.DeleteFunc(s.changed, func(found *finding) bool {
		older := s.replaced && !found.byHand && found.before.inUse() && found.before.path == found.path
		if older {
			records = append(records, &found.fileRecord)
		}
		return older
	})
	err := f.ledger.Update(ctx, f.project, func(c *ledger.Change) error {
		statements := &pgx.Batch{}
		statements.Queue(`UPDATE memories SET unwritten = true WHERE id IN
			(SELECT memory_id FROM kb_files WHERE project = $1 AND digest <> '' AND ($3 OR path = ANY ($2)))`, f.project, paths, s.replaced)
		statements.Queue(`UPDATE kb_files SET digest = '', intended = '{}', stamp = 0 WHERE project = $1 AND path = ANY ($2)`, f.project, paths)
		queueFiles(statements, f.project, records)
		return c.Tx.SendBatch(ctx, statements).Close()
	})
	clear(s.vacated)
	loop.Signal(f.wake)
	return err
}

// handEdits lists what people have changed in the work tree and not committed.
func (s *survey) handEdits() (paths []string, notes []note) {
	for _, found := range s.changed {
		verb, count := "Edit", len(paths)
		if s.uncommitted[found.path] {
			paths = append(paths, found.path)
		}
		if !found.before.inUse() {
			verb = "Add"
		} else if found.before.path != found.path {
			if verb = "Move"; s.uncommitted[found.before.path] {
				paths = append(paths, found.before.path)
			}
		}
		if len(paths) > count {
			notes = append(notes, note{verb: verb, memory: &found.memory})
		}
	}
	for _, id := range slices.Sorted(maps.Keys(s.vacated)) {
		if file := s.vacated[id].path; s.uncommitted[file] {
			paths = append(paths, file)
			removed := &schema.Memory{Type: s.stored[id].memoryType, Title: s.stored[id].title}
			notes = append(notes, note{verb: "Delete", memory: removed})
		}
	}
	return paths, notes
}
