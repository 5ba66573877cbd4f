// Package outcome works out, from the runs of one job on one branch, which failures were fixed and which were flakes.
// It looks only at when runs happened, so the order in which they were reported does not matter.
package outcome

import (
	"cmp"
	"slices"
	"time"
)

// driftTime is how long after a pass a failure of the same commit still counts as a flake.
// Later, it is more likely that something outside the repository has changed, and needs a fix.
const driftTime = 12 * time.Hour

// Kind says what became of a failure.
type Kind string

// The kinds. They are stored.
const (
	Open  Kind = "open"
	Fixed Kind = "fixed"
	Flaky Kind = "flaky"
)

// Run is one report of a job.
type Run struct {
	Key     string
	RunID   string
	Attempt int // 0 if unknown
	Commit  string
	Time    time.Time
	Passed  bool
	// Signatures are those of its failures, the likeliest cause first.
	Signatures []string
}

// Outcome is what became of a failed run.
type Outcome struct {
	Kind Kind
	// By holds the keys of the runs that settled it. For a fix, they are the first commit without the failure,
	// if that still failed for another reason, and the commit that passed.
	By []string
}

// version is the runs of one commit.
type version []*Run

// Resolve gives the outcome of each failed run, by key.
func Resolve(runs []*Run) map[string]Outcome {
	outcomes := map[string]Outcome{}
	versions := inOrder(runs)
	for i, v := range versions {
		for _, run := range v {
			if run.Passed {
				continue
			}
			if pass := v.passDespite(run); pass != nil {
				outcomes[run.Key] = Outcome{Kind: Flaky, By: []string{pass.Key}}
			} else {
				outcomes[run.Key] = fixOf(run, versions[i+1:])
			}
		}
	}
	return outcomes
}

// inOrder groups runs by commit, ordered by each commit's first run: rerunning an old commit does not make it newer.
func inOrder(runs []*Run) []version {
	runs = slices.SortedFunc(slices.Values(runs), func(a, b *Run) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(len(a.RunID), len(b.RunID)), cmp.Compare(a.RunID, b.RunID),
			cmp.Compare(a.Attempt, b.Attempt), cmp.Compare(a.Key, b.Key))
	})
	var versions []version
	position := map[string]int{}
	for _, run := range runs {
		name := cmp.Or(run.Commit, "run "+run.RunID)
		if _, seen := position[name]; !seen {
			position[name], versions = len(versions), append(versions, nil)
		}
		versions[position[name]] = append(versions[position[name]], run)
	}
	return versions
}

// passDespite gives a run that passed on the commit that failed, or nil.
func (v version) passDespite(failed *Run) *Run {
	for _, run := range v {
		if v.passed(run) && failed.Time.Sub(run.Time) < driftTime {
			return run
		}
	}
	return nil
}

// passed is false for a pass beside a failure of the same attempt: those are matrix jobs that share a name.
func (v version) passed(run *Run) bool {
	return run.Passed && (run.Attempt == 0 || !slices.ContainsFunc(v, func(other *Run) bool {
		return !other.Passed && other.RunID == run.RunID && other.Attempt == run.Attempt
	}))
}

func fixOf(failed *Run, later []version) Outcome {
	var by []string
	for _, v := range later {
		recurs := slices.ContainsFunc(v, func(run *Run) bool {
			return len(failed.Signatures) > 0 && slices.Contains(run.Signatures, failed.Signatures[0])
		})
		pass := slices.IndexFunc(v, v.passed)
		switch {
		case pass >= 0 && recurs && v.passDespite(v[len(v)-1]) != nil:
			return Outcome{Kind: Open} // it comes and goes, so no change can be credited
		case pass >= 0 && v[pass].Commit == "":
			return Outcome{Kind: Open} // nothing says that the code changed
		case pass >= 0:
			return Outcome{Kind: Fixed, By: append(by, v[pass].Key)}
		case recurs:
			by = nil
		case by == nil:
			by = []string{v[0].Key}
		}
	}
	return Outcome{Kind: Open}
}
