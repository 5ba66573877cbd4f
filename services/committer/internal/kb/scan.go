package kb

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/git"
)

// fewRemovals is how many memories may go at once without a question, whatever share of the project they are.
const fewRemovals = 10

type scanOptions struct {
	// answer is schema.AnswerAccept, schema.AnswerKeep or "".
	answer string
	// rebuild reads every file, and admits global memories, since only an administrator can ask for it.
	rebuild bool
}

// scanState is what one scan finds.
type scanState struct {
	scanOptions
	tree  *worktree
	clone *git.Repo // nil if commits are off
	known map[string]*fileRecord
	// replaced says that this is not the clone that the files were written to, and that it may lack Cairn's later commits.
	replaced bool

	// changed holds the files that a person added or changed.
	changed []*changedFile
	// missing holds, by memory, the records of the files that are gone or that now hold another memory.
	missing     map[string]*fileRecord
	uncommitted map[string]bool
	stored      map[string]storedMemory
	problems    []schema.FileProblem
	result      schema.RepoSync
}

// changedFile is a file that Cairn did not write as it stands.
type changedFile struct {
	fileRecord
	memory schema.Memory
	// before is the record of the memory's last file, here or elsewhere, if it has had one.
	before *fileRecord
	// exists says that memoryID is in Postgres.
	exists bool
	// author is who committed the change, if git knows.
	author string
}

func (s *scanState) report(path, cause string) {
	problem := schema.FileProblem{Path: strings.ToValidUTF8(path, "?"), Cause: cause}
	if known := s.known[path]; known.inUse() {
		problem.MemoryID = known.memoryID
	}
	s.problems = append(s.problems, problem)
}

func (f *folder) scanNow(ctx context.Context, options scanOptions) (result schema.RepoSync, err error) {
	err = f.withTree(ctx, func() (err error) {
		result, err = f.scan(ctx, options)
		return err
	})
	return result, err
}

// scan imports people's changes. Its caller holds the tree lock.
func (f *folder) scan(ctx context.Context, options scanOptions) (schema.RepoSync, error) {
	if unused, err := f.unused(ctx); unused || err != nil {
		return schema.RepoSync{}, err
	}
	f.scanned = false
	s := &scanState{scanOptions: options, tree: openWorktree(f.repo.dir), missing: map[string]*fileRecord{}}
	var now checkpoint
	var err error
	if s.clone, now, err = f.locate(ctx); err != nil {
		return s.result, err
	}
	began := time.Now()
	if s.known, err = loadFiles(ctx, f.env.DB, f.project, withoutText, `true`); err != nil {
		return s.result, err
	}
	if err := f.compareWithCheckpoint(ctx, s, now); err != nil {
		return s.result, err
	}
	found := map[string]stamp{}
	if err := s.tree.walk(f.base, f.otherFolders(), found); err != nil {
		return s.result, fmt.Errorf("read %s: %w", f.repo.dir, err)
	}
	cost := time.Since(began)
	if err := f.readChanged(ctx, s, found); err != nil {
		return s.result, err
	}
	if len(s.changed) > 0 || len(s.missing) > 0 || s.replaced {
		if err := f.importChanges(ctx, s, &now); err != nil {
			return s.result, err
		}
	}
	if now != *f.checkpoint {
		if _, err := f.env.DB.Exec(ctx, saveCheckpoint, f.project, now.cloneID, now.branch, now.head); err != nil {
			return s.result, err
		}
		*f.checkpoint = now
		loop.Signal(f.repo.committed)
	}
	f.scanned = true
	f.wantsReadme = s.replaced || (s.files() == 0 && len(s.changed) == 0)
	f.reportProblems(s.problems, cost)
	return s.result, nil
}

// files counts the memories that had a committed file when the scan began.
func (s *scanState) files() (count int) {
	for _, known := range s.known {
		if known.digest != "" {
			count++
		}
	}
	return count
}

// compareWithCheckpoint tells people's removals from files that are missing because the folder is another one.
func (f *folder) compareWithCheckpoint(ctx context.Context, s *scanState, now checkpoint) error {
	switch before := *f.checkpoint; {
	case s.files() == 0:
	case s.clone == nil:
		_, err := os.Lstat(s.tree.abs(f.base))
		s.replaced = err != nil
	case now.cloneID != before.cloneID:
		continues, err := s.clone.Has(ctx, before.head)
		s.replaced = !continues
		return err
	case now.branch != before.branch && s.answer == "":
		return confirmationNeeded{fmt.Sprintf("%s was switched from the branch %s to %s", f.repo.dir, before.branch, now.branch)}
	}
	return nil
}

// readChanged opens only the files whose stamps have changed.
func (f *folder) readChanged(ctx context.Context, s *scanState, found map[string]stamp) error {
	for path, known := range s.known {
		if _, seen := found[path]; !seen && known.inUse() {
			found[path] = 0 // it is gone, or lies outside today's kb_base_dir
		}
	}
	maps.DeleteFunc(found, func(path string, stamp stamp) bool {
		return stamp != 0 && !s.rebuild && s.known[path] != nil && s.known[path].stamp == stamp
	})
	var unchanged []string
	var stamps []stamp
	for _, path := range slices.Sorted(maps.Keys(found)) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if !utf8.ValidString(path) {
			s.report(path, "the file's name is not UTF-8; rename it")
			continue
		}
		if found[path] == 0 {
			found[path] = s.tree.restamp(path)
		}
		data, err := s.tree.read(path)
		if data != nil {
			s.result.FilesRead++
		}
		switch known, sum := s.known[path], digest(data); {
		case err != nil:
			s.report(path, err.Error())
		case known.expects(sum):
			if sum != "" && sum == known.digest && found[path] != 0 {
				unchanged, stamps = append(unchanged, path), append(stamps, found[path])
			}
		case data == nil:
			s.missing[known.memoryID] = known
		default:
			if found, err := f.parse(fileRecord{path: path, digest: sum, text: data, stamp: found[path]}); err != nil {
				s.report(path, f.env.Redactors.For(f.project).Text(err.Error()))
			} else {
				s.changed = append(s.changed, found)
			}
		}
	}
	return saveStamps(ctx, f.env.DB, f.project, unchanged, stamps)
}

// reportProblems logs the problems that are new, and has the writer try again whatever the old ones held up.
func (f *folder) reportProblems(problems []schema.FileProblem, cost time.Duration) {
	slices.SortFunc(problems, func(a, b schema.FileProblem) int { return strings.Compare(a.Path, b.Path) })
	f.withMutex(func() {
		old := map[schema.FileProblem]bool{}
		for _, problem := range f.problems {
			old[problem] = true
		}
		for _, problem := range problems {
			if !old[problem] {
				f.logger.Warn("a file is left alone until it is mended", "path", problem.Path, "cause", problem.Cause)
			}
			delete(old, problem)
		}
		if len(old) > 0 || f.failure != nil {
			loop.Signal(f.wake)
		}
		f.problems, f.scanCost = problems, cost
	})
}
