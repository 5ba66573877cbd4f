// Package failure finds what went wrong in the output of a build, a test run or a tool, and names it in a way that
// stays the same from one run to the next. It reads a log once, in bounded memory.
package failure

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	// MaxExcerpt is the most bytes that an excerpt holds.
	MaxExcerpt = 2000
	// MaxFailures is the most failures that are reported for one log.
	MaxFailures = 10
)

// Failure is one thing that went wrong.
type Failure struct {
	// Signature is the same for the same failure in another run. It is readable text: see Normalize.
	Signature string
	// Title is one line for people.
	Title string
	// Excerpt shows the failure in its context. The first failure's also shows how its step ended.
	Excerpt string
	// Detail is the few lines that state this failure and nothing else.
	Detail string
	// Test names the test that failed, if one did.
	Test string
	// Message is the error without the test or file that it was reported for.
	Message string
	// Broader holds the signatures of messages that enclose or sum up this failure, and would do so for others too.
	// Earlier versions stored some of them as triggers.
	Broader []string

	vagueness vagueness
}

// Identifies reports whether the signature tells this failure from others. That of a wrapper's last line, of a count of
// tests, or of a comparison that names no test does not: a log gives one only when it holds nothing better.
func (f Failure) Identifies() bool { return f.vagueness == specific }

// Signatures gives the signature, then that of the message alone if the message names its subject.
// The second finds a failure again when only its last line is pasted, or when it turns up in another file.
func (f Failure) Signatures() []string {
	if alone := Normalize(f.Message); alone != f.Signature && namesItsSubject(alone) {
		return []string{f.Signature, alone}
	}
	return []string{f.Signature}
}

// Find reads a log and gives its failures, the likeliest cause first. A log that shows no sign of failure has none.
func Find(log io.Reader) ([]Failure, error) { return find(log, false) }

// FindInFailed is Find for the output of something known to have failed. When nothing in it looks like an error,
// its last lines are the failure.
func FindInFailed(log io.Reader) ([]Failure, error) { return find(log, true) }

// InText gives the failures in a tool's output or a pasted error. Prose that only mentions errors has none.
func InText(text string) []Failure {
	steps, _ := readSteps(strings.NewReader(text), min(len(text)+minBuffer, readBuffer)) // a string cannot fail to read
	found := report(rank(steps, weightError))
	if len(found) == 0 && failRelayingSteps(steps) {
		return report(rank(steps, weightHint))
	}
	return found
}

// failRelayingSteps marks as failed each step in which a wrapper reports an error, and reports whether there is one.
func failRelayingSteps(steps []*step) (found bool) {
	for _, s := range steps {
		if slices.ContainsFunc(s.clues, func(c *clue) bool { return c.mark.is(relaysError) }) {
			s.verdict, found = verdictFailed, true
		}
	}
	return found
}

// EachLine calls visit with each line of a log as a terminal would have shown it, without its timestamp.
// The bytes are valid only during the call.
func EachLine(log io.Reader, visit func(text []byte)) error {
	var c cleaner
	return eachLine(log, readBuffer, func(raw []byte) { visit(c.clean(raw)) })
}

func find(log io.Reader, failed bool) ([]Failure, error) {
	steps, err := readSteps(log, readBuffer)
	if err != nil {
		return nil, fmt.Errorf("read the log: %w", err)
	}
	if !slices.ContainsFunc(steps, (*step).failed) && len(steps) > 0 {
		failRelayingSteps(steps[len(steps)-1:])
	}
	if failed && len(steps) > 0 && !slices.ContainsFunc(steps, (*step).failed) {
		steps[len(steps)-1].verdict = verdictFailed
	}
	return report(rank(steps, weightHint)), nil
}

// report describes the ranked clues, leaving out those that repeat or belong to an earlier one.
func report(ranked []*clue) []Failure {
	var failures []Failure
	var told []*clue
	for _, c := range ranked {
		if len(failures) == MaxFailures || len(told) == 2*MaxFailures || len(failures) > 0 && c.score < ranked[0].score-alsoRanMargin {
			break
		}
		if len(failures) > 0 && (c.weight < weightError || c.mark.is(aftermath)) || slices.ContainsFunc(told, c.partOf) {
			continue
		}
		f := describe(c)
		told = append(told, c)
		addsNothing := len(failures) > 0 && (!f.Identifies() || overshadows(failures[0], ranked[0], f, c))
		if f.Signature == "" || isBinary(f.Detail) || addsNothing || slices.ContainsFunc(failures, f.repeats) {
			continue
		}
		if len(failures) == 0 {
			cause := c
			if !f.Identifies() {
				f, cause = sharpen(f, c, ranked)
				told = append(told, cause)
			}
			f.Excerpt = overview(cause, ranked)
		} else {
			f.Excerpt = closeUp(c)
		}
		failures = append(failures, f)
	}
	return failures
}

// overshadows reports whether a failure adds nothing beside the first. Beside a test's full report, only other tests'
// reports and compilers' errors do; beside a compiler's error, whatever was merely logged does not.
func overshadows(first Failure, firstClue *clue, f Failure, c *clue) bool {
	if first.Test != "" && first.Message != "" {
		return f.Message == "" || f.Test == "" && c.weight < weightCause
	}
	return firstClue.weight == weightCause && c.weight <= weightError
}

func (f Failure) repeats(earlier Failure) bool {
	switch {
	case f.Signature == earlier.Signature:
		return true
	case f.Test != "":
		return f.Test == earlier.Test || strings.HasPrefix(earlier.Test, f.Test+"/")
	}
	return earlier.Test != "" && f.Message == earlier.Message
}
