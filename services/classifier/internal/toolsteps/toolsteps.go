// Package toolsteps finds, among a turn's tool calls, the commands that failed and what then got past each error.
package toolsteps

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/entity"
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
	misuse = lazy.Regexp(`(?i)not found|not recognized|un(?:recognized|known|expected|supported) (?:sub)?(?:command|option|flag|argument|switch)|` +
		`usage:|missing script|no such (?:file|command|option|task)|no rule to make|permission denied|(?:invalid|illegal) (?:option|choice)|` +
		`no module named|flag provided but not|externally-managed`)
	// passingFault marks an error of the network, which may be gone a moment later.
	passingFault = lazy.Regexp(`(?im)\bEOF$|i/o timeout|connection (?:reset|timed out)|ECONNRESET|ETIMEDOUT|EAI_AGAIN|TLS handshake|` +
		`bad gateway|gateway time-?out|service unavailable|temporary failure|socket hang up`)
	// shellSyntax is a shell refusing an argument that it took for a pattern or for its own syntax.
	shellSyntax    = lazy.Regexp(`(?i)no matches found|no matches for wildcard|bad pattern|syntax error near unexpected token|event not found`)
	missingProgram = lazy.Regexp(`command not found: ([\w.+-]+)|([\w.+-]+): command not found(?:$|[^:])`)
	refusal        = lazy.Regexp(`(?i)^\s*<tool_use_error>|doesn't want to proceed|tool use was rejected|interrupted by user|rejected by user`)
	statusLine     = lazy.Regexp(`(?i)^\s*exit code:? \d+\s*`)
	editTool       = lazy.Regexp(`(?i)edit|write|patch|replace|create|delete`)
	editLine       = lazy.Regexp(`\bsed -i|\bperl -\w*i|apply_patch|<<|\bgit (?:checkout|switch|stash|reset|revert|restore|apply|pull|rebase|merge)\b|` +
		`--(?:fix|write)\b|:fix\b|\bfmt\b|[^2&]> *[\w.]`)
)

// Remedy is how a fix stands to the command that failed. The values are stored.
type Remedy string

// The remedies.
const (
	Instead Remedy = "instead" // the fix is run in its place
	Before  Remedy = "before"  // the fix is run first
	Quote   Remedy = "quote"   // the fix is an argument, in quotes
	Retry   Remedy = "retry"   // the same command worked the next time
	Detour  Remedy = "detour"  // another subcommand got through
	Check   Remedy = "check"   // a person brought back the failure of a check that the agent had not run
)

// Attempt is a command that failed.
type Attempt struct {
	// Key is the same whenever this error is met, by whichever command.
	Key     string
	Command string
	// Error is one line for people, and Signatures are its triggers.
	Error      string
	Signatures []string
	// Fix is what got past the error, if anything did.
	Fix    string
	Remedy Remedy
}

// Turn is a turn's tool calls, with what led up to them.
type Turn struct {
	// Earlier holds the last steps of the session's previous turn.
	Earlier []events.Step
	// Prompt is what the person said between those and Steps.
	Prompt string
	Steps  []events.Step
}

// run is a step that ran a command, or changed the code.
type run struct {
	command
	edits    bool
	earlier  bool // it is of the previous turn
	output   string
	failures []failure.Failure
}

// Attempts returns each distinct failure of a turn, and each of the previous turn's last failures that this turn fixed.
// Editing the code and trying again is no fix.
func Attempts(turn Turn) []Attempt {
	runs := slices.Concat(readSteps(turn.Earlier, true), readSteps(turn.Steps, false))
	var attempts []Attempt
	for i, failed := range runs {
		if len(failed.failures) == 0 || !failed.failures[0].Identifies() {
			continue
		}
		attempt := newAttempt(failed, runs[i+1:min(len(runs), i+1+reach)])
		if failed.earlier && attempt.Fix == "" && leftOpen(runs[i:]) {
			attempt.Fix, attempt.Remedy = toldFix(failed, turn.Prompt)
		}
		if failed.earlier && attempt.Fix == "" {
			continue
		}
		at := slices.IndexFunc(attempts, func(a Attempt) bool { return a.Key == attempt.Key })
		if at < 0 {
			attempts = append(attempts, attempt)
		} else if attempts[at].Fix == "" && attempt.Fix != "" {
			attempts[at] = attempt
		}
	}
	if missed, found := missedCheck(turn.Prompt, runs); found {
		attempts = append(attempts, missed)
	}
	return attempts
}

// leftOpen reports whether the previous turn did nothing but look around after the first of these runs.
func leftOpen(runs []run) bool {
	return !slices.ContainsFunc(runs[1:], func(r run) bool { return r.earlier && (r.edits || !r.looks()) })
}

func newAttempt(failed run, later []run) Attempt {
	cause := failed.failures[0]
	attempt := Attempt{Command: failed.name(), Error: cause.Title, Signatures: cause.Signatures()}
	attempt.Fix, attempt.Remedy = findFix(failed, later)

	identity := cause.Signature
	missing := missingProgram.Get().FindStringSubmatch(cause.Title)
	switch refused := shellSyntax.Get().FindString(failed.output); {
	case missing != nil: // A missing program is one failure, whatever it was asked to do and however the shell words it.
		identity = missing[1] + missing[2]
		if launcher := findLauncher(identity, later); launcher != "" {
			attempt.Command, attempt.Fix, attempt.Remedy = identity, launcher, Instead
		}
	case refused != "": // So is a shell's complaint, whichever path it was given.
		identity = refused
		attempt.Command, attempt.Error, attempt.Signatures = failed.head(), refused, []string{refused}
		attempt.Fix, attempt.Remedy = findQuoted(failed, later), Quote
	case !namesSomething(cause): // "Permission denied" means something else to each program.
		identity = failed.program() + "\x00" + identity
	}
	attempt.Key = keyOf(identity)
	return attempt
}

func namesSomething(cause failure.Failure) bool {
	return cause.Test != "" || strings.ContainsAny(cause.Title, "`'\"") || len(entity.Extract(cause.Title)) > 0
}

func keyOf(identity string) string {
	key := sha256.Sum256([]byte(identity))
	return hex.EncodeToString(key[:16])
}

func readSteps(steps []events.Step, earlier bool) []run {
	var runs []run
	for _, step := range steps {
		if r, ok := readStep(step); ok {
			r.earlier = earlier
			runs = append(runs, r)
		}
	}
	return runs
}

func readStep(step events.Step) (run, bool) {
	if refusal.Get().MatchString(step.Output) {
		return run{}, false
	}
	c, isCommand := parseCommand(step.Command)
	if !isCommand {
		return run{edits: true}, editTool.Get().MatchString(step.Tool)
	}
	r := run{command: c, output: statusLine.Get().ReplaceAllString(step.Output, "")}
	r.edits = editLine.Get().MatchString(c.text) || c.oneOff && editLine.Get().MatchString(step.Command)
	exited := step.ExitCode != nil && *step.ExitCode != 0
	isShort := len(r.output) <= shortOutput
	switch {
	case c.looks():
		// Its output is someone else's, and finding nothing is no failure. Not being able to run is one.
		couldNotRun := exited && (shellSyntax.Get().MatchString(r.output) || passingFault.Get().MatchString(r.output))
		if isShort && (couldNotRun || strings.Contains(r.output, "command not found")) {
			r.failures = failuresOfFailed(r.output)
		}
	case exited:
		r.failures = failuresOfFailed(r.output)
		if len(r.failures) == 0 {
			return run{edits: true}, r.edits // a silent failure teaches nothing, and fixes nothing
		}
	case step.ExitCode == nil || c.masked || isShort:
		r.failures = failure.InText(r.output)
	}
	return r, true
}

func failuresOfFailed(output string) []failure.Failure {
	failures, _ := failure.FindInFailed(strings.NewReader(output + "\n")) // reading a string cannot fail
	return failures
}
