package kb

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/services/committer/internal/leak"
	"github.com/cairn/cairn/services/committer/internal/ledger"
)

// PurgeSecret takes a secret out of the text and the names of every project's files. It returns the repositories in
// which it changed a file, or whose commits hold the secret. Clean the memories first, so that none brings it back.
func (k *Keeper) PurgeSecret(ctx context.Context, secret *leak.Secret) ([]api.LeakedRepository, error) {
	rows, _ := k.env.DB.Query(ctx, `SELECT project FROM kb_folders ORDER BY project`)
	projects, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return nil, fmt.Errorf("list the repositories: %w", err)
	}
	leaked := []api.LeakedRepository{}
	for _, project := range projects {
		found, err := withFolder(ctx, k, project, func(ctx context.Context, f *folder) (api.LeakedRepository, error) {
			return f.purgeSecret(ctx, secret)
		})
		if err != nil {
			return nil, fmt.Errorf("the repository of project %s: %w", project, err)
		}
		if len(found.Commits)+len(found.Uncommitted) > 0 {
			leaked = append(leaked, found)
		}
	}
	return leaked, nil
}

func (f *folder) purgeSecret(ctx context.Context, secret *leak.Secret) (api.LeakedRepository, error) {
	result := api.LeakedRepository{Project: f.project, Folder: f.repo.dir}
	if _, err := f.flush(ctx); err != nil {
		return result, err
	}
	err := f.withTree(ctx, func() (err error) {
		if unused, err := f.unused(ctx); unused || err != nil {
			return err
		}
		if result.Uncommitted, err = f.cleanFiles(ctx, secret); err != nil {
			return err
		}
		clone, _, err := f.locate(ctx)
		if err != nil || clone == nil {
			return err
		}
		result.Commits, err = clone.CommitsHolding(ctx, f.base, func(line string) bool {
			return secret.RemoveFromPath(line) != line
		})
		return err
	})
	return result, err
}

// cleanFiles deals with what the writer leaves alone: files' names, people's comments, and files that hold no memory.
// It returns those of the last kind that it changed, which are for their author to commit.
func (f *folder) cleanFiles(ctx context.Context, secret *leak.Secret) (uncommitted []string, err error) {
	if _, err := f.scan(ctx, scanOptions{}); err != nil {
		return nil, err
	}
	tree, files := openWorktree(f.repo.dir), map[string]stamp{}
	if err := tree.walk(f.base, f.otherFolders(), files); err != nil {
		return nil, err
	}
	var changed []string
	for _, file := range slices.Sorted(maps.Keys(files)) {
		content, err := tree.read(file)
		if err != nil {
			continue // the scan has reported it
		}
		clean := edit{path: freePath(tree, file, secret.RemoveFromPath(file)), to: []byte(secret.Remove(string(content)))}
		if clean.path == file && bytes.Equal(clean.to, content) {
			continue
		}
		edits := []edit{clean, {path: file, from: content}}
		if clean.path == file {
			edits = []edit{{path: file, from: content, to: clean.to}}
		}
		if err := tree.apply(edits); err != nil {
			return nil, err
		}
		f.scanned = false
		switch isMemory, err := f.recordCleaned(ctx, file, clean, secret); {
		case err != nil:
			return nil, err
		case isMemory:
			changed = append(changed, file, clean.path)
		default:
			uncommitted = append(uncommitted, clean.path)
		}
	}
	clone, _, err := f.locate(ctx)
	if err == nil && clone != nil && len(changed) > 0 {
		_, err = clone.Commit(ctx, slices.Compact(changed), "Remove a leaked secret\n")
	}
	if err == nil {
		_, err = f.scan(ctx, scanOptions{})
	}
	return uncommitted, err
}

// freePath returns the name that a file is to have, or a variant of it if another file has that one.
func freePath(tree *worktree, file, wanted string) string {
	extension := path.Ext(wanted)
	name := wanted
	for n := 2; name != file; n++ {
		if _, err := os.Lstat(tree.abs(name)); err != nil {
			break
		}
		name = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(wanted, extension), n, extension)
	}
	return name
}

// recordCleaned notes a cleaned file as Cairn's own work, so that the next scan does not take it for a person's edit.
func (f *folder) recordCleaned(ctx context.Context, file string, clean edit, secret *leak.Secret) (isMemory bool, err error) {
	known, err := loadFiles(ctx, f.env.DB, f.project, withText, `path = $2`, file)
	record := known[file]
	if err != nil || !record.inUse() {
		return false, err
	}
	record.path = clean.path
	record.digest = digest(clean.to)
	record.text = []byte(secret.Remove(string(record.text)))
	record.stamp = 0
	record.redacted = record.redacted && !bytes.Equal(record.text, clean.to)
	return true, f.ledger.Update(ctx, f.project, func(c *ledger.Change) error {
		if _, err := forgetFiles(ctx, c.Tx, f.project, []string{file}); err != nil {
			return err
		}
		statements := &pgx.Batch{}
		queueFiles(statements, f.project, []*fileRecord{record})
		if err := c.Tx.SendBatch(ctx, statements).Close(); err != nil || clean.path == file {
			return err
		}
		r, err := c.Get(ctx, record.memoryID)
		if err != nil {
			return err
		}
		r.Path = clean.path
		c.ByPerson()
		return c.Save(ctx, r, ledger.Cause{Actor: "cairn", Action: memories.SecretPurged, Detail: "its file was renamed", FromFile: true})
	})
}
