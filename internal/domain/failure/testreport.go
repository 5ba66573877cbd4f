package failure

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/lib/lazy"
)

var (
	// pytestSummary is "FAILED tests/test_a.py::TestB::test_c - message".
	pytestSummary = lazy.Regexp(`^(?:FAILED|ERROR) \S+?\.py::(.+?)(?: - (.*))?$|^\S+?\.py::(.+?) (?:FAILED|ERROR)`)
	// testDecoration is what runners write around the name of a failed test.
	testDecoration = lazy.Regexp(`^(?:\[(?:ERROR|error|info)\] +)?(?:-{3,4} (?:FAIL: )?|_+ |(?:FAIL(?:ED)?|ERROR|Error|Fail(?:ure|ed))(?::\s*|\s+)(?:\[.*?\] +)?(?:\(\d+/\d+\) )?|` +
		`[●•✗✘✕×✖] (?:\[FAILED\] )?|\d+\)\s*(?:Failure:|Error:)?|not ok \d+(?: -)?|\[ *(?:FAIL(?:ED)?|-) *\]|\(fail\)|# +Failed test)|` +
		`^\[(?:ERROR|error|info)\] +|^test (\S+) \.\.\. FAILED$|(?: stdout ----| _+|\s+(?:-- )?Time elapsed.*| \.\.\. \w+| \*\*\* FAILED \*\*\*.*| FAILED| \[FAIL\]| \[\S+:\d+\]:|:|\s*[(\[]?[\d.]+ ?(?:m?s|seconds)[)\]]?)$`)
	valueLine = lazy.Regexp(`^(?i:expected|received|actual|left|right|got|want)\b.*:`)
	// dotnetHeading gives the test's name, with any arguments, in its first or second group.
	dotnetHeading = lazy.Regexp(`^Failed (\S.*) \[(?:< )?(?:\d+ [hm] )*\d+ (?:ms|s|m)\]$|^failed (\S+(?:\(.*\))?) \((?:\d+[hms] )*\d+m?s\)$`)
	// bunVerdict names a test after its report, where other runners name it before.
	bunVerdict = lazy.Regexp(`^\(fail\) |^✗ .* \[[\d.]+m?s\]$`)
	// raisedError is a test's own error, even if it tells of a command's exit status.
	raisedError = lazy.Regexp(`^(?:E +|[\w.]*(?:Error|Exception): )`)
)

// testAccount reads a failed test's name from its heading, and its message from the report beneath.
func testAccount(c *clue) account {
	if parts := pytestSummary.Get().FindStringSubmatch(c.words()); parts != nil {
		return account{test: strings.ReplaceAll(parts[1]+parts[3], "::", "."), message: parts[2], lines: []line{c.line}}
	}
	if bunVerdict.Get().MatchString(c.words()) {
		return bunAccount(c)
	}
	head, after := c.line, c.after
	for len(after) > 0 && strings.HasPrefix(after[0].words(), "--- FAIL: "+testName(head)+"/") {
		head, after = after[0], after[1:]
	}
	a := account{test: testName(head), lines: []line{head}}
	report := testReport(after)
	for range nameLines(head, report) {
		a.test, a.lines, report = strings.TrimSpace(a.test+" "+testName(report[0])), append(a.lines, report[0]), report[1:]
	}
	if strings.HasPrefix(head.words(), "_") && !slices.ContainsFunc(report, isPytestMessage) {
		report = distantPytestReport(c)
	}
	at := messageLine(report)
	if dotnetHeading.Get().MatchString(head.words()) && len(report) > 0 {
		at = 0 // the message, or a line that introduces it
	}
	if strings.HasPrefix(head.words(), "--- FAIL: ") && (at < 0 || indent(report[at]) <= indent(head) && !strings.HasPrefix(report[at].words(), "panic: ")) {
		report = verboseGoReport(c.before) // go test -v prints a test's messages before its verdict
		if at = messageLine(report); at >= 0 {
			stated := errorAccount(report[at], nil, report[at+1:])
			a.message, a.lines = stated.message, append(stated.lines, head)
		}
		return a
	}
	if at < 0 {
		return a
	}
	stated := errorAccount(report[at], report[:at], report[at+1:])
	for _, l := range report[max(0, at-2):at] {
		if strings.HasPrefix(l.words(), ">  ") { // pytest points at the statement that failed
			a.lines = append(a.lines, l)
		}
	}
	a.message, a.lines = stated.message, append(a.lines, stated.lines...)
	a.addValues(report[at+1:])
	return a
}

// addValues adds what a comparison expected and got, from the lines under its message.
func (a *account) addValues(under []line) {
	for _, l := range under[:min(len(under), 4)] {
		isValue := valueLine.Get().MatchString(l.words())
		if isValue && !strings.Contains(a.message, l.words()) {
			a.message += " " + l.words()
		}
		if (isValue || isPytestMessage(l)) && l.number > a.lines[len(a.lines)-1].number {
			a.lines = append(a.lines, l)
		}
	}
}

// bunAccount reads the report that ends with the given verdict.
func bunAccount(verdict *clue) account {
	for _, c := range verdict.step.clues {
		if c.number < verdict.number && bunVerdictOn(c) == verdict {
			a := errorAccount(c.line, c.before, c.after[:verdict.number-c.number-1])
			a.addValues(c.after[:verdict.number-c.number-1])
			a.test, a.file, a.lines = testName(verdict.line), "", append(a.lines, verdict.line)
			return a
		}
	}
	return account{test: testName(verdict.line), lines: []line{verdict.line}}
}

// bunVerdictOn gives the verdict that names the test which an error came from, or nil.
func bunVerdictOn(c *clue) *clue {
	if c.weight < weightError || c.mark.is(opensTest) {
		return nil
	}
	end := slices.IndexFunc(c.after, func(l line) bool {
		words := l.words()
		return l.mark.is(opensTest|tally|endsStep) || strings.HasPrefix(words, "(pass) ") || strings.HasPrefix(words, "✓") ||
			strings.HasPrefix(words, "error: ")
	})
	if end < 0 || !bunVerdict.Get().MatchString(c.after[end].words()) {
		return nil
	}
	if at := slices.IndexFunc(c.step.clues, func(other *clue) bool { return other.number == c.after[end].number }); at >= 0 {
		return c.step.clues[at]
	}
	return nil
}

// testReport gives the lines under a test's heading that are about that test.
func testReport(after []line) []line {
	for i, l := range after {
		if l.mark.is(opensTest|endsStep|tally) || l.mark.is(aftermath) && !raisedError.Get().MatchString(l.words()) {
			return after[:i]
		}
	}
	return after
}

// nameLines counts the lines of a report that carry on the test's name, as Mocha's and Minitest's do.
func nameLines(head line, report []line) int {
	if words := head.words(); words != "" && isDigit(words[0]) && !strings.HasSuffix(words, ":") {
		for i, l := range report[:min(len(report), 6)] {
			if l.afterGap || l.mark.weight >= weightError || indent(l) <= indent(head) {
				break
			}
			if strings.HasSuffix(l.text, ":") {
				return i + 1
			}
		}
	}
	if testName(head) == "" {
		return min(1, len(report))
	}
	return 0
}

func isError(l line) bool { return l.mark.weight >= weightError || l.mark.is(relaysError) }

func testName(heading line) string {
	if parts := dotnetHeading.Get().FindStringSubmatch(heading.words()); parts != nil {
		return parts[1] + parts[2]
	}
	return strings.TrimSpace(testDecoration.Get().ReplaceAllString(heading.words(), "$1"))
}

// messageLine finds the line of a test's report that says what went wrong, or gives -1.
func messageLine(report []line) int {
	for _, says := range []func(line) bool{
		isPytestMessage,
		func(l line) bool { return strings.HasPrefix(l.words(), "Error: ") && indent(l) > 0 },
		isError,
		func(l line) bool { return l.mark.weight > 0 || strings.HasPrefix(l.words(), "expect(") },
	} {
		if at := slices.IndexFunc(report, says); at >= 0 {
			return at
		}
	}
	return -1
}

func isPytestMessage(l line) bool { return strings.HasPrefix(l.words(), "E  ") }

// distantPytestReport finds a test's message when pytest has printed pages of source before it.
func distantPytestReport(heading *clue) []line {
	for _, c := range heading.step.clues[slices.Index(heading.step.clues, heading)+1:] {
		if c.mark.is(opensTest) {
			break
		}
		if isPytestMessage(c.line) {
			return append([]line{c.line}, c.after...)
		}
	}
	return nil
}

func verboseGoReport(before []line) []line {
	for i, l := range slices.Backward(before) {
		if words := l.words(); strings.HasPrefix(words, "=== ") || strings.HasPrefix(words, "--- ") {
			return before[i+1:]
		}
	}
	return nil
}
