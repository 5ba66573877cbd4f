package kb

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/services/committer/internal/git"
)

// checkpoint is a row of kb_folders: where the clone stood when the project's files were last written or scanned.
// If it stands elsewhere now, people may have changed them.
type checkpoint struct {
	cloneID, branch, head string
	// recorded is false before the project's first scan.
	recorded bool
}

// locate opens the repository and says where it stands now. The clone is nil if commits are off.
func (f *folder) locate(ctx context.Context) (clone *git.Repo, now checkpoint, err error) {
	if f.checkpoint == nil {
		if f.checkpoint, err = f.loadCheckpoint(ctx); err != nil {
			return nil, now, err
		}
		loop.Signal(f.repo.committed) // the last committer may have left commits to push
	}
	now.recorded = true
	if !f.settings().CommitEnabled {
		return nil, now, f.repo.openPlain()
	}
	if clone, now.cloneID, err = f.repo.open(ctx); err != nil {
		return nil, now, err
	}
	if now.branch, err = clone.Branch(ctx); err != nil {
		return nil, now, err
	}
	now.head, err = clone.Head(ctx)
	return clone, now, err
}

func (f *folder) loadCheckpoint(ctx context.Context) (*checkpoint, error) {
	rows, _ := f.env.DB.Query(ctx, `SELECT project, clone_id, branch, head FROM kb_folders`)
	var project string
	var own, row checkpoint
	_, err := pgx.ForEachRow(rows, []any{&project, &row.cloneID, &row.branch, &row.head}, func() error {
		if project == f.project {
			own = row
			own.recorded = true
		} else if repositoryDir(f.env.Settings, project) == f.repo.dir && baseDir(f.env.Settings, project) == f.base {
			return fmt.Errorf("project %s already keeps its files in %s of %s\n"+
				"  Give each project its own kb_base_dir", project, f.base, f.repo.dir)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &own, nil
}

const saveCheckpoint = `INSERT INTO kb_folders (project, clone_id, branch, head) VALUES ($1, $2, $3, $4)
	ON CONFLICT (project) DO UPDATE SET clone_id = $2, branch = $3, head = $4`
