package git

import (
	"context"
	"errors"
	"os"
	"time"
)

const upkeepTimeout = 30 * time.Minute

// upkeepConfig is added to the repositories that Cairn creates. The last section marks them as such.
const upkeepConfig = `[core]
	commitGraph = true
	multiPackIndex = true
[index]
	version = 4
[maintenance]
	auto = false
	strategy = incremental
[cairn]
	upkeep = true
`

func configureUpkeep(configFile string) error {
	file, err := os.OpenFile(configFile, os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(upkeepConfig)
	return errors.Join(err, file.Sync(), file.Close())
}

// Maintain packs loose objects, merges small packs and extends the commit-graph with changed-path filters, which keep
// one file's history quick. It is safe beside commits. It does nothing unless the git setting cairn.upkeep is true.
func (r *Repo) Maintain(ctx context.Context) error {
	if wanted, err := r.setting(ctx, "cairn.upkeep"); err != nil || wanted != "true" {
		return err
	}
	if head, err := r.Head(ctx); err != nil || head == "" {
		return err
	}
	for _, args := range [][]string{
		{"maintenance", "run", "--quiet", "--task=loose-objects"},
		{"prune-packed", "--quiet"},
		{"maintenance", "run", "--quiet", "--task=incremental-repack"},
		{"commit-graph", "write", "--reachable", "--split", "--changed-paths", "--no-progress"},
	} {
		task := r.command(args...)
		task.timeout = upkeepTimeout
		if _, err := task.run(ctx); err != nil {
			return err
		}
	}
	return nil
}
