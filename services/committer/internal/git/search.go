package git

import (
	"context"
	"strconv"
	"strings"
)

// CommitsHolding returns the commits of every branch, newest first, that changed files under a folder and whose message,
// added lines or files' names satisfy holds. The search is made here, so that what is looked for is in no command line.
func (r *Repo) CommitsHolding(ctx context.Context, folder string, holds func(line string) bool) ([]string, error) {
	const page = 200 // bounds the diffs that are in memory at once
	var found []string
	for skip := 0; ; skip += page {
		args := []string{
			"--all", "--full-history", "--skip=" + strconv.Itoa(skip), "--max-count=" + strconv.Itoa(page),
			"--patch", "--unified=0", "--text", "--no-renames", "--no-ext-diff", "--no-textconv", "--root",
		}
		entries, err := r.log(ctx, func(e *Entry, diff string) { e.Diff = diff }, append(args, pathspecs([]string{folder})...)...)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if holds(e.Message) || addsAny(e.Diff, holds) {
				found = append(found, e.Hash)
			}
		}
		if len(entries) < page {
			return found, nil
		}
	}
}

func addsAny(diff string, holds func(line string) bool) bool {
	for line := range strings.Lines(diff) {
		if strings.HasPrefix(line, "+") && holds(strings.TrimSpace(line)) {
			return true
		}
	}
	return false
}
