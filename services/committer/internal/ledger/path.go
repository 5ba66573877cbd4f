package ledger

import (
	"context"
	"fmt"
	"path"

	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/pkg/schema"
)

const maxPathAttempts = 100

// AssignPath sets r.Path to the first free name, from firstAttempt on, that no memory of the project has. It does not save r.
func (c *Change) AssignPath(ctx context.Context, r *memories.Record, firstAttempt int) error {
	baseDir := c.ledger.env.Settings.For(c.Project).KBBaseDir
	full, err := c.folderFull(ctx, path.Dir(schema.MemoryPath(baseDir, r.Memory, false, 0)))
	if err != nil {
		return err
	}
	for attempt := firstAttempt; attempt < firstAttempt+maxPathAttempts; attempt++ {
		name := schema.MemoryPath(baseDir, r.Memory, full, attempt)
		var taken bool
		const find = `SELECT EXISTS (SELECT FROM memories WHERE project = $1 AND path = $2)`
		if err := c.Tx.QueryRow(ctx, find, c.Project, name).Scan(&taken); err != nil {
			return fmt.Errorf("choose a path: %w", err)
		}
		if !taken {
			r.Path = name
			return nil
		}
	}
	return fmt.Errorf("choose a path for %s: %d names are taken", r.ID, maxPathAttempts)
}

// followTitle renames a memory that has no file yet, so that a reviewer's better title also names the file.
func (c *Change) followTitle(ctx context.Context, stored, r *memories.Record, cause Cause) error {
	sameName := schema.MemoryPath("", stored.Memory, false, 0) == schema.MemoryPath("", r.Memory, false, 0)
	mayBeOnABranch := cause.Merged || c.ledger.env.Settings.For(c.Project).ReviewMode == config.ReviewPullRequest
	if sameName || stored.Unwritten || mayBeOnABranch {
		return nil
	}
	return c.AssignPath(ctx, r, 0)
}

func (c *Change) folderFull(ctx context.Context, folder string) (bool, error) {
	key := c.Project + "/" + folder
	if _, known := c.ledger.fullFolders.Load(key); known {
		return true, nil
	}
	// "0" is the character after "/", so the range is the folder's contents.
	const count = `SELECT count(*) FROM (SELECT FROM memories WHERE project = $1 AND path ~>=~ $2 AND path ~<~ $3 LIMIT $4) files`
	var files int
	if err := c.Tx.QueryRow(ctx, count, c.Project, folder+"/", folder+"0", schema.MaxFolderFiles).Scan(&files); err != nil {
		return false, fmt.Errorf("count the files in %s: %w", folder, err)
	}
	if files >= schema.MaxFolderFiles {
		c.ledger.fullFolders.Store(key, true)
	}
	return files >= schema.MaxFolderFiles, nil
}
