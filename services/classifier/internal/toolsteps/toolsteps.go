// Package toolsteps finds, among a turn's tool calls, the commands that failed and what then got past each error.
package toolsteps

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/failure"
	"github.com/cairn/cairn/internal/lazy"
	"github.com/cairn/cairn/pkg/events"
)

const (
	// reach is how many commands later a fix may come.
	reach = 6
	// A command that exits 0 can still have failed, if an error is about all that it printed.
	shortOutput = 400
)

var (
	// misuse marks an error about how a program was called, rather than about the code that it ran on.
	misuse = lazy.Regexp(`(?i)not found|not recognized|un(?:recognized|known|expected|supported) (?:sub)?(?:command|option|flag|argument|switch)|usage:|` +
		`missing script|no such (?:file|command|option|task)|no rule to make|permission denied|(?:invalid|illegal) (?:option|choice)|no module named|` +
		`flag provided but not|externally-managed`)
	refusal    = lazy.Regexp(`(?i)^\s*<tool_use_error>|doesn't want to proceed|tool use was rejected|interrupted by user|rejected by user`)
	statusLine = lazy.Regexp(`(?i)^\s*exit code:? \d+\s*`)
	editTool   = lazy.Regexp(`(?i)edit|write|patch|replace|create|delete`)
	editLine   = lazy.Regexp(`\bsed -i|\bperl -\w*i|apply_patch|<<|\bgit (?:checkout|stash|reset|revert|restore|apply|pull|rebase|merge)\b|--(?:fix|write)\b|:fix\b|\bfmt\b|[^2&]> *[\w.]`)
	// narrowing flags do less, skip a check or only change the output, so a pass that follows them is no fix.
	narrowing = lazy.Regexp(`^(?:-run|-k|-t|-skip|--skip|--filter|--grep|--ignore|--exclude|--deselect|--no-verify|--force|-f|--dry-run|--help|-h|-v+|--verbose|--debug|-q|--quiet|-x|-s|-count)(?:=|$)`)
)

// Attempt is a command that failed.
type Attempt struct {
	// Key is the same whenever this program fails in this way.
	Key     string
	Command string
	// Error is one line for people, and Signatures are its triggers.
	Error      string
	Signatures []string
	// Fix is the command that got past the error, if one did.
	Fix string
	// Prepares is set when Fix is run before Command, rather than in its place.
	Prepares bool
}

// run is a step that ran a command, or changed the code.
type run struct {
	command
	edits    bool
	output   string
	failures []failure.Failure
}

// Attempts returns each distinct failure among the steps. Editing the code and trying again is no fix.
func Attempts(steps []events.Step) []Attempt {
	var runs []run
	for _, step := range steps {
		if r, ok := readStep(step); ok {
			runs = append(runs, r)
		}
	}
	var attempts []Attempt
	for i, failed := range runs {
		if len(failed.failures) == 0 {
			continue
		}
		cause := failed.failures[0]
		key := sha256.Sum256([]byte(failed.program() + "\x00" + cause.Signature))
		attempt := Attempt{Key: hex.EncodeToString(key[:16]), Command: failed.text, Error: cause.Title, Signatures: cause.Signatures()}
		attempt.Fix, attempt.Prepares = findFix(failed, runs[i+1:min(len(runs), i+1+reach)])
		if at := slices.IndexFunc(attempts, func(a Attempt) bool { return a.Key == attempt.Key }); at < 0 {
			attempts = append(attempts, attempt)
		} else if attempts[at].Fix == "" && attempt.Fix != "" {
			attempts[at] = attempt
		}
	}
	return attempts
}

func readStep(step events.Step) (run, bool) {
	if refusal.Get().MatchString(step.Output) {
		return run{}, false
	}
	if step.Command == "" {
		return run{edits: true}, editTool.Get().MatchString(step.Tool)
	}
	c, ok := parseCommand(step.Command)
	if !ok {
		return run{edits: true}, editLine.Get().MatchString(step.Command)
	}
	r := run{command: c, edits: editLine.Get().MatchString(c.text), output: statusLine.Get().ReplaceAllString(step.Output, "")}
	exited := step.ExitCode != nil && *step.ExitCode != 0
	switch {
	case c.looks():
		// Its output is someone else's, and finding nothing is no failure. Not being installed is one.
		if !strings.Contains(r.output, "command not found") || len(r.output) > shortOutput {
			return r, true
		}
		r.failures = failure.InText(r.output)
	case exited:
		r.failures, _ = failure.FindInFailed(strings.NewReader(r.output + "\n")) // reading a string cannot fail
		if len(r.failures) == 0 {
			return run{edits: true}, r.edits // a silent failure teaches nothing, and fixes nothing
		}
	case step.ExitCode == nil || c.masked || len(r.output) <= shortOutput:
		r.failures = failure.InText(r.output)
	}
	return r, true
}

func findFix(failed run, later []run) (fix string, prepares bool) {
	var between []string
	for _, next := range later {
		switch {
		case next.text == failed.text && len(next.failures) == 0:
			if len(between) == 1 {
				return between[0], true
			}
			return "", false
		case next.text == failed.text:
			between = nil
		case next.text != "" && varies(failed, next.command) && getsPast(failed, next):
			return next.text, false
		case next.edits:
			return "", false
		case !next.looks() && len(next.failures) == 0:
			between = append(between, next.text)
		}
	}
	return "", false
}

// getsPast reports whether next worked, or at least ran far enough to fail on the code where failed could not start.
func getsPast(failed, next run) bool {
	if len(next.failures) == 0 {
		return true
	}
	same := slices.ContainsFunc(next.failures, func(f failure.Failure) bool { return f.Signature == failed.failures[0].Signature })
	return !same && failed.misused() && !next.misused()
}

func (r run) misused() bool {
	cause := r.failures[0]
	return cause.Test == "" && (misuse.Get().MatchString(cause.Title) || len(r.output) <= shortOutput && misuse.Get().MatchString(r.output))
}

// varies reports whether next is another way to do the job of the failed command, rather than another or a smaller job.
func varies(failed run, next command) bool {
	removed, added := failed.without(next), next.without(failed.command)
	flag := func(word string) bool { return strings.HasPrefix(word, "-") }
	switch {
	case next.looks() != failed.looks() || slices.ContainsFunc(added, narrowing.Get().MatchString):
		return false
	case next.endsWith(failed.command) || failed.endsWith(next) && !slices.Contains(removed, "&&"):
		return true
	case len(removed) == 0:
		return len(added) > 0 && (flag(added[0]) || failed.misused())
	case len(failed.words) > 1 && slices.Equal(failed.words[1:], next.words[1:]):
		// Another program, with the same arguments, does the same job only if the first was the wrong one to call.
		return failed.misused() || failed.failures[0].Test == "" && strings.Contains(failed.output, next.program())
	}
	blamed := slices.ContainsFunc(removed, func(word string) bool {
		return len(word) > 1 && strings.Contains(failed.output, strings.TrimLeft(word, "-"))
	})
	alike := 2*len(removed) <= len(failed.words) && len(added) <= len(removed)+2
	return failed.misused() && blamed && alike
}
