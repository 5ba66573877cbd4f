// Package toolsteps finds, among a turn's tool calls, the commands that failed and what then got past each error.
package toolsteps

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/internal/lib/lazy"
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
	missingProgram = lazy.Regexp(`command not found: ([\w.+-]+)|([\w.+-]+): command not found(?:$|[^:])`)
	refusal        = lazy.Regexp(`(?i)^\s*<tool_use_error>|doesn't want to proceed|tool use was rejected|interrupted by user|rejected by user`)
	statusLine     = lazy.Regexp(`(?i)^\s*exit code:? \d+\s*`)
	editTool       = lazy.Regexp(`(?i)edit|write|patch|replace|create|delete`)
	editLine       = lazy.Regexp(`\bsed -i|\bperl -\w*i|apply_patch|<<|\bgit (?:checkout|stash|reset|revert|restore|apply|pull|rebase|merge)\b|--(?:fix|write)\b|:fix\b|\bfmt\b|[^2&]> *[\w.]`)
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
		attempt := newAttempt(failed, runs[i+1:min(len(runs), i+1+reach)])
		if at := slices.IndexFunc(attempts, func(a Attempt) bool { return a.Key == attempt.Key }); at < 0 {
			attempts = append(attempts, attempt)
		} else if attempts[at].Fix == "" && attempt.Fix != "" {
			attempts[at] = attempt
		}
	}
	return attempts
}

func newAttempt(failed run, later []run) Attempt {
	cause := failed.failures[0]
	attempt := Attempt{Command: failed.text, Error: cause.Title, Signatures: cause.Signatures()}
	identity := failed.program() + "\x00" + cause.Signature
	attempt.Fix, attempt.Prepares = findFix(failed, later)
	// A missing program is one failure, whatever it was asked to do and however the shell words it.
	if missing := missingProgram.Get().FindStringSubmatch(cause.Title); missing != nil {
		identity = missing[1] + missing[2]
		if launcher := findLauncher(identity, later); launcher != "" {
			attempt.Command, attempt.Fix, attempt.Prepares = identity, launcher, false
		}
	}
	key := sha256.Sum256([]byte(identity))
	attempt.Key = hex.EncodeToString(key[:16])
	return attempt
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
