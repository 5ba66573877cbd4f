package kb

import (
	"context"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

// verify reads every file and compares it with its memory, field by field, and with the last commit.
// It trusts none of the recorded digests or texts, and changes nothing.
func (f *folder) verify(ctx context.Context, _ rpc.Empty) (schema.RepoVerification, error) {
	v := schema.RepoVerification{Differences: []schema.FileProblem{}}
	err := f.repo.tree.hold(ctx, func() error {
		if unused, err := f.unused(ctx); unused || err != nil {
			return err
		}
		return f.compare(ctx, &v)
	})
	if err != nil && !bus.IsOutage(err) {
		return v, apierr.Conflict("cannot verify: %v", err)
	}
	slices.SortStableFunc(v.Differences, func(a, b schema.FileProblem) int { return strings.Compare(a.Path, b.Path) })
	v.OK, v.DifferenceCount = len(v.Differences) == 0, len(v.Differences)
	v.Differences = v.Differences[:min(len(v.Differences), maxReported)]
	return v, err
}

func (f *folder) compare(ctx context.Context, v *schema.RepoVerification) error {
	clone, _, err := f.locate(ctx)
	if err != nil {
		return err
	}
	tree, unclaimed := openWorktree(f.repo.dir), map[string]stamp{}
	if err := tree.walk(f.base, f.otherFolders(), unclaimed); err != nil {
		return err
	}
	known, err := loadFiles(ctx, f.env.DB, f.project, withoutText, `by_hand`)
	if err != nil {
		return err
	}
	v.Files = len(unclaimed)
	var committed map[string]bool
	if clone != nil {
		if committed, err = clone.Committed(ctx); err != nil {
			return err
		}
	}
	differ := func(path, id, cause string) {
		cause = f.env.Redactors.For(f.project).Text(cause)
		v.Differences = append(v.Differences, schema.FileProblem{Path: strings.ToValidUTF8(path, "?"), MemoryID: id, Cause: cause})
	}

	err = memories.EachWithFile(ctx, f.env.DB, f.project, func(r *memories.Record) error {
		v.Memories++
		delete(unclaimed, r.Path)
		cause := f.difference(tree, r, known[r.Path] != nil)
		if cause == "" && clone != nil && !committed[r.Path] {
			cause = "the file is not committed as it stands"
		}
		if cause != "" && r.Unwritten {
			cause += "; the memory is waiting to be written"
		}
		if cause != "" {
			differ(r.Path, r.ID, cause)
		}
		return nil
	})
	for path := range unclaimed {
		data, err := tree.read(path)
		if err == nil {
			_, err = schema.ParseMarkdown(path, data)
		}
		if err != nil {
			differ(path, "", err.Error())
		} else {
			differ(path, "", "Postgres has no memory for this file")
		}
	}
	return err
}

// difference says how a memory's file differs from it, or returns "".
func (f *folder) difference(tree *worktree, r *memories.Record, byHand bool) string {
	data, err := tree.read(r.Path)
	if err != nil {
		return err.Error()
	}
	if data == nil {
		return "the file is missing"
	}
	file := fileRecord{path: r.Path, text: data, byHand: byHand}
	if len(file.disagreements(r.Memory)) == 0 {
		return ""
	}
	found, err := f.parse(file)
	if err != nil {
		return err.Error()
	}
	if fields := found.disagreements(r.Memory); len(fields) > 0 {
		return "the file and Postgres differ in " + strings.Join(fields, ", ")
	}
	return ""
}
