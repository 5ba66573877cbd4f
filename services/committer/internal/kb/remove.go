package kb

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// removeFile deletes a file, readable or not, with the memory that it holds, and returns once that is committed.
func (k *Keeper) removeFile(ctx context.Context, caller auth.Caller, name string) (schema.FileRemoval, error) {
	return withFolder(ctx, k, caller.Project, func(ctx context.Context, f *folder) (removal schema.FileRemoval, err error) {
		if removal.Path, err = f.resolve(name); err != nil {
			return removal, err
		}
		err = f.repo.tree.hold(ctx, func() error { return f.remove(ctx, caller, &removal) })
		return removal, err
	})
}

// resolve accepts a path inside the project's folder, with or without the repository's name in front.
func (f *folder) resolve(name string) (string, error) {
	inside := func(file, folder string) bool { return folder == "." || strings.HasPrefix(file, folder+"/") }
	withoutRepo := strings.TrimPrefix(name, filepath.Base(f.repo.dir)+"/")
	for _, file := range []string{withoutRepo, name} {
		parts := strings.Split(strings.TrimPrefix(file, f.base+"/"), "/")
		hidden := slices.ContainsFunc(parts, func(part string) bool { return part == "" || part[0] == '.' })
		foreign := slices.ContainsFunc(f.otherFolders(), func(other string) bool { return len(other) > len(f.base) && inside(file, other) })
		if inside(file, f.base) && !hidden && !foreign && !strings.ContainsRune(file, 0) && isMemoryFile(path.Base(file)) {
			return file, nil
		}
	}
	return "", apierr.Invalid("%.200q is not a memory's file inside the knowledge folder, %s", name, f.base)
}

func (f *folder) remove(ctx context.Context, caller auth.Caller, removal *schema.FileRemoval) error {
	tree := openWorktree(f.repo.dir)
	if _, err := tree.read(removal.Path); err != nil {
		return apierr.Invalid("%s: %v", removal.Path, err)
	}
	if _, err := f.scan(ctx, scanOptions{}); err != nil {
		return apierr.Unavailable("%v", f.report(ctx, err))
	}
	onDisk, _ := tree.read(removal.Path) // as above
	removed := note{verb: "Remove", memory: &schema.Memory{Type: "file", Title: removal.Path}}
	found, err := memories.AtPath(ctx, f.env.DB, f.project, removal.Path)
	if err != nil {
		return err
	}
	if found != nil {
		removal.MemoryID, removed.memory = found.ID, &found.Memory
		if err := f.retireForGood(ctx, caller, removal.MemoryID); err != nil {
			return err
		}
	} else if onDisk == nil {
		return apierr.NotFound("no file %.200q in project %s", removal.Path, f.project)
	}
	if onDisk == nil {
		removal.Commit = f.checkpoint.head
		return nil
	}

	// The writer would leave alone a file that it cannot read, so this one is removed here.
	defer loop.Signal(f.wake)
	f.scanned = false
	clone, _, err := f.locate(ctx)
	if err == nil {
		err = tree.apply([]edit{{path: removal.Path, from: onDisk}})
	}
	if err == nil && clone != nil {
		message := describe([]note{removed}) + "\n\nCairn-Actor: " + oneLine(caller.Actor()) + "\n"
		removal.Commit, err = clone.Commit(ctx, []string{removal.Path}, message)
	}
	if err != nil {
		return apierr.Unavailable("the removal is not committed yet: %v", f.report(ctx, err))
	}
	_, err = f.scan(ctx, scanOptions{})
	return err
}

func (f *folder) retireForGood(ctx context.Context, caller auth.Caller, id string) error {
	return f.ledger.Update(ctx, f.project, func(c *ledger.Change) error {
		c.ByPerson()
		r, err := c.Get(ctx, id)
		if err != nil {
			return err
		}
		if r.Scope == schema.ScopeGlobal && !caller.Can(auth.WriteGlobal) {
			return apierr.Forbidden("removing a global memory needs the %s permission", auth.WriteGlobal)
		}
		if err := c.DeleteVotes(ctx, r); err != nil {
			return err
		}
		if r.Status == schema.StatusDeleted {
			return c.SaveQuietly(ctx, r)
		}
		r.Delete("its file was removed by " + caller.Actor())
		return c.SaveSettled(ctx, r, ledger.Cause{Actor: caller.Actor(), Action: memories.Deleted, Detail: "its file was removed"})
	})
}
