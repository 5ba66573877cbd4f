package failure

import (
	"bytes"
	"io"
	"slices"
)

const maxSteps = 12

type verdict uint8

const (
	verdictUnknown verdict = iota
	verdictPassed
	verdictFailed
)

// step is the output of one command of a CI job, or a whole log that shows no commands.
type step struct {
	command     string
	heading     []string // the lines that name its job and its command
	verdict     verdict
	first, last int // line numbers
	clues       []*clue
	tail        []line
}

func (s *step) failed() bool { return s.verdict == verdictFailed }

// splitter divides a log into steps, and keeps only what may explain a failure.
type splitter struct {
	cleaner
	matcher   *matcher
	collector collector
	steps     []*step
	current   *step
	job       string // the line that names the job
	inScript  bool   // within GitHub's echo of a step's script and environment
	afterCode bool   // the last line opened with a linter's code
	timed     bool   // Travis has just started the clock for a command
}

func readSteps(log io.Reader, bufferSize int) ([]*step, error) {
	s := &splitter{matcher: sharedMatcher(), current: &step{}}
	if err := eachLine(log, bufferSize, s.read); err != nil {
		return nil, err
	}
	s.endStep(verdictUnknown)
	return s.steps, nil
}

func (s *splitter) read(raw []byte) {
	text := s.clean(raw)
	if len(text) == 0 {
		s.collector.blank()
		return
	}
	if s.readControl(raw, text) {
		return
	}
	words := body(text)
	found := s.matcher.match(words)
	if found.is(endsStep) {
		s.readVerdict(text)
		return
	}
	if hasPrefix(text, "##[error]") {
		s.current.verdict, found.weight = verdictFailed, max(found.weight, weightError)
		if found.is(aftermath) {
			found.weight = weightSummary
		}
	}
	if s.afterCode && hasPrefix(words, "--> ") { // Ruff puts a finding's place under its code
		found = mark{weightCause, definite}
	}
	s.afterCode = startsWithCode(words)
	s.collector.add(s.current, text, refine(found, words))
}

// readControl follows the lines that a CI system writes around a command, and reports whether text is one.
func (s *splitter) readControl(raw, text []byte) bool {
	switch {
	case hasPrefix(text, "##[group]Run "):
		s.startStep(text[len("##[group]Run "):])
		s.current.heading = append(s.current.heading, shown(text))
		s.inScript = true
	case hasPrefix(text, "Complete job name: "):
		s.job = shown(text)
	case hasPrefix(text, "##[endgroup]"):
		s.inScript = false
	case s.inScript && !hasPrefix(text, "##[error]"):
	case hasPrefix(text, "Post job cleanup."), hasPrefix(text, "Cleaning up orphan processes"), hasPrefix(text, "Running after_script"):
		s.startStep(nil)
	case hasPrefix(text, "$ ") && (s.timed || bytes.Contains(raw, []byte("travis_time:start"))):
		s.startStep(text[2:])
		s.current.heading = append(s.current.heading, shown(text))
	case hasPrefix(text, "travis_time:"), hasPrefix(text, "travis_fold:"), hasPrefix(text, "section_start:"), hasPrefix(text, "section_end:"):
		s.timed = hasPrefix(text, "travis_time:start")
	default:
		s.timed, s.inScript = false, false
		return false
	}
	return true
}

func (s *splitter) readVerdict(text []byte) {
	if bytes.HasSuffix(text, []byte("exited with 0.")) {
		s.endStep(verdictPassed)
		return
	}
	// GitLab gives its verdict after the job's clean-up, so it is about the step before.
	if hasPrefix(text, "ERROR: Job failed") && s.current.command == "" && len(s.steps) > 0 {
		s.steps[len(s.steps)-1].verdict = verdictFailed
		return
	}
	s.collector.add(s.current, text, mark{traits: endsStep})
	s.endStep(verdictFailed)
}

func (s *splitter) startStep(command []byte) {
	s.endStep(verdictUnknown)
	s.current.command, s.timed = shown(command), false
	if s.job != "" {
		s.current.heading = []string{s.job}
	}
}

func (s *splitter) endStep(v verdict) {
	ended := s.current
	s.collector.finish(ended)
	s.current = &step{first: ended.last}
	if v != verdictUnknown {
		ended.verdict = v
	}
	if len(ended.tail) == 0 || ended.verdict == verdictPassed {
		return
	}
	if len(s.steps) == maxSteps {
		drop := slices.IndexFunc(s.steps, func(kept *step) bool { return !kept.failed() })
		if drop < 0 {
			return
		}
		s.steps = slices.Delete(s.steps, drop, drop+1)
	}
	s.steps = append(s.steps, ended)
}

// refine recognises the test headings and summaries that no fixed phrase can.
func refine(found mark, words []byte) mark {
	switch {
	case len(words) < 2:
	case words[0] == '_' && isPytestHeading(words):
		return mark{weightCause, opensTest | definite}
	case isDigit(words[0]) && isNumberedHeading(words):
		return found.with(mark{weightReport, opensTest})
	case found.is(opensTest) && !found.is(aftermath) && bytes.HasSuffix(words, []byte(" FAILED")) && bytes.Contains(words, []byte(" > ")): // Gradle
		return mark{weightCause, opensTest}
	case words[0]|0x20 == 'f' && isDotnetHeading(words):
		return mark{weightCause, opensTest | definite}
	case hasPrefix(words, "FAIL\t"): // go test's line for a package
		return mark{weightSummary, aftermath}
	}
	return found
}

// startsWithCode recognises a linter's code, such as F401 or PLR0913.
func startsWithCode(words []byte) bool {
	letters := 0
	for letters < min(len(words), 5) && words[letters]-'A' < 26 {
		letters++
	}
	return letters > 0 && hasShape(words[letters:], "999")
}

func isPytestHeading(words []byte) bool {
	name := bytes.Trim(words, "_")
	return len(name) > 4 && words[len(words)-1] == '_' && name[0] == ' ' && name[len(name)-1] == ' ' &&
		(bytes.Contains(name, []byte("est")) || bytes.Contains(name, []byte("ERROR")))
}

// isNumberedHeading recognises "1) name", with which Mocha, RSpec, PHPUnit and ExUnit open a failure.
func isNumberedHeading(words []byte) bool {
	rest := bytes.TrimLeft(words, "0123456789")
	return string(rest) == ")" || hasPrefix(rest, ") ")
}

// isDotnetHeading recognises "Failed Name [12 ms]", and "failed Name (12ms)" from .NET's newer test platform.
func isDotnetHeading(words []byte) bool {
	return (hasPrefix(words, "Failed ") || hasPrefix(words, "failed ")) && dotnetHeading.Get().Match(words)
}
