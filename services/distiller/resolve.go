package distiller

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/distiller/internal/outcome"
)

const (
	// laneDepth is how many of a job's runs, before its new ones, are looked at again.
	laneDepth = 500
	// flakeWindow is how long after a failure has flaked no change is credited with fixing it.
	flakeWindow = 30 * 24 * time.Hour

	maxFixFiles   = 50
	maxFixMessage = 600
)

// resolve works out again what became of the failures in each lane that has one of the given runs.
// It gives the keys of the runs whose outcome changed, which are now undistilled.
func (p *pass) resolve(ctx context.Context, keys []string) (changed []string, err error) {
	lanes, err := selectStrings(ctx, p.db, `SELECT DISTINCT lane FROM runs WHERE key = ANY($1)`, keys)
	if err != nil {
		return nil, fmt.Errorf("list the jobs that have new runs: %w", err)
	}
	for _, lane := range lanes {
		runs, err := selectRuns(ctx, p.db, `project = $1 AND lane = $2 AND log IS NOT NULL
			AND time >= coalesce((SELECT time FROM runs WHERE project = $1 AND lane = $2 AND log IS NOT NULL
				AND time <= (SELECT min(time) FROM runs WHERE project = $1 AND lane = $2 AND NOT distilled)
				ORDER BY time DESC OFFSET $3 LIMIT 1), '-infinity')`, p.project, lane, laneDepth)
		if err != nil {
			return nil, err
		}
		for _, r := range withNewOutcomes(runs) {
			if _, err := p.db.Exec(ctx, `UPDATE runs SET outcome = $2, fix = $3, distilled = false WHERE key = $1`, r.Key, r.Outcome, r.Fix); err != nil {
				return nil, fmt.Errorf("save the outcome of run %s: %w", r.Report.RunID, err)
			}
			changed = append(changed, r.Key)
		}
	}
	return changed, nil
}

// withNewOutcomes updates the runs of one lane, and gives those that changed.
func withNewOutcomes(runs []*run) (changed []*run) {
	byKey := map[string]*run{}
	var history []*outcome.Run
	for _, r := range runs {
		byKey[r.Key] = r
		history = append(history, &outcome.Run{
			Key: r.Key, RunID: r.Report.RunID, Attempt: r.Report.Attempt, Commit: r.Report.Commit, Time: r.Time, Passed: r.Passed, Signatures: r.signatures(),
		})
	}
	for key, found := range outcome.Resolve(history) {
		r, fix := byKey[key], []schema.Change{}
		if found.Kind == outcome.Fixed {
			for _, by := range found.By {
				fix = append(fix, byKey[by].changeSince(r))
			}
		}
		// A flake stays one when the run that showed it has expired.
		if r.Outcome != outcome.Flaky && (r.Outcome != found.Kind || !reflect.DeepEqual(r.Fix, fix)) {
			r.Outcome, r.Fix = found.Kind, fix
			changed = append(changed, r)
		}
	}
	return changed
}

// uncommittedMark follows the commit in the version of a working tree that has changes of its own.
const uncommittedMark = "+"

// changeSince describes what a run's code has that a failed run's had not.
func (r *run) changeSince(failed *run) schema.Change {
	change := schema.Change{Commit: r.Report.Commit, Message: clip.Bytes(withoutTrailers(r.Report.CommitMessage), maxFixMessage), Files: r.files()}
	commit, _, isEdited := strings.Cut(r.Report.Commit, uncommittedMark)
	failedCommit, _, _ := strings.Cut(failed.Report.Commit, uncommittedMark)
	switch {
	case commit != failedCommit && change.Message != "":
		change.Commit = commit // The commit is the change. Beside it there are only untracked files.
	case commit != failedCommit:
	case !isEdited: // The edits that failed were undone.
		change = schema.Change{Commit: commit + uncommittedMark, Files: failed.files()}
	case change.Message != "": // Only untracked files differ, and the report also describes the commit that failed.
		change.Message = ""
		change.Files = slices.DeleteFunc(change.Files, func(file string) bool { return slices.Contains(failed.files(), file) })
	}
	change.Files = change.Files[:min(len(change.Files), maxFixFiles)]
	return change
}

func (r *run) files() []string {
	files := append(append([]string{}, r.Report.FilesChanged...), r.Report.FilesAdded...)
	slices.Sort(files)
	return slices.Compact(files)
}

// withoutTrailers drops the lines of a commit message that say who, not what.
func withoutTrailers(message string) string {
	var kept []string
	for line := range strings.Lines(message) {
		name, _, _ := strings.Cut(strings.ToLower(line), ":")
		if isTrailer := strings.HasSuffix(name, "-by") || name == "change-id"; !isTrailer {
			kept = append(kept, strings.TrimRight(line, " \r\n"))
		}
	}
	return strings.TrimSpace(strings.Join(kept, "\n"))
}
