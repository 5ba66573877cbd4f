package failure

import (
	"slices"
	"strings"
	"unicode"

	"github.com/cairn/cairn/internal/lib/lazy"
)

// vagueness says why a message would be the same for many different failures.
type vagueness uint8

const (
	specific vagueness = iota
	// summary is a wrapper's verdict or a count of failures.
	summary
	// bareComparison is a failed assertion that names neither its test nor anything else.
	bareComparison
)

// The words that a verdict and a bare comparison are made of. Any other word names something.
const (
	verdictWords = " a aborted again an and bash build check checks code command completed duration elifecycle err error errors " +
		"exit exited fail failed failing failure failures fix found in job more non npm occurred one or please process " +
		"returned run script some status test tests the there was were with zero "
	comparisonWords = " actual and are be but called deep deeply differ does equal equality equals error expect expected " +
		"failed failure false got identical is left nil none not null object of received right should strictly that " +
		"these to true undefined value values want was "
)

var (
	// failureCount is "3 failed", "found 2 errors" or "Failures: 1", but not "HTTP 502 error" or "step 3 failed: no disk".
	failureCount = lazy.Regexp(`(?i)(?:^|[,:(|=] *|\b(?:found|with|had|was|were|tests|files) +)\d+ (?:(?:of \d+ )?(?:test|spec|example|check)s? )?` +
		`(?:failed|failing|failures?|errors?|problems?|offenses?)(?:$|[,.!;)]| [(|=]| in | generated| detected| found)|` +
		`\b(?:failed|failures)[:=] *\d+(?:$|[,;)])`)
	// tellingCode is an error code, or the exit status of a process that a signal ended, such as 137 when out of memory.
	tellingCode = lazy.Regexp(`\bcode E[A-KM-Z0-9][A-Z0-9_]+|(?:code|status):? 1(?:29|[3-5]\d)\b`)
	// assertionCall is the name of a matcher, or of the error that one raises.
	assertionCall = lazy.Regexp(`(?i)[\w.]*assert[\w.]*|\.to[a-z]\w*`)
)

func vaguenessOf(f Failure, c *clue) vagueness {
	if !madeOf(f.Test, comparisonWords) { // a test is named
		return specific
	}
	if c.mark.is(aftermath) && !tellingCode.Get().MatchString(c.words()) {
		return summary
	}
	// A compiler's diagnostic may quote anything, so only the words of one are not enough to call it a wrapper's.
	if c.weight == weightCause && f.Signature != Normalize(f.Message) {
		return specific
	}
	return vaguenessOfText(f.Signature)
}

// vaguenessOfText judges a signature, or a trigger, by its words alone.
func vaguenessOfText(text string) vagueness {
	switch {
	case tellingCode.Get().MatchString(text):
		return specific
	case isWrapperLine(text), failureCount.Get().MatchString(text), OnlySaysItFailed(text):
		return summary
	case assertion.Get().MatchString(text) && madeOf(assertionCall.Get().ReplaceAllString(text, " "), comparisonWords):
		return bareComparison
	}
	return specific
}

// isWrapperLine also knows a line whose "error: " was left out of its signature.
func isWrapperLine(text string) bool {
	return sharedMatcher().match([]byte(text)).is(aftermath|endsStep) || sharedMatcher().match([]byte("error: "+text)).is(aftermath)
}

// OnlySaysItFailed recognises a verdict such as "exit status 1", which does not even say what was being done.
func OnlySaysItFailed(signature string) bool { return madeOf(signature, verdictWords) }

func madeOf(text, vocabulary string) bool {
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if !strings.Contains(vocabulary, " "+word+" ") {
			return false
		}
	}
	return true
}

// sharpen looks in a vague failure's step for the test, artefact or error that it stands for.
// It gives the failure and the clue unchanged if the log names none.
func sharpen(vague Failure, vagueClue *clue, ranked []*clue) (Failure, *clue) {
	for _, c := range ranked {
		if c.step != vagueClue.step || !mayExplain(c, vague, vagueClue) {
			continue
		}
		f := describe(c)
		if !f.Identifies() || f.Signature == "" || isBinary(f.Detail) {
			continue
		}
		f.Broader = slices.Concat(f.Broader, vague.Broader, vague.Signatures())
		return f, c
	}
	return vague, vagueClue
}

// mayExplain allows only a test's name to explain a comparison. A summary may be explained by an error anywhere in its
// step, or by a lesser line that stands just above it and names something.
func mayExplain(c *clue, vague Failure, vagueClue *clue) bool {
	switch {
	case c == vagueClue, c.mark.is(aftermath):
		return false
	case vague.vagueness == bareComparison:
		return c.mark.is(opensTest)
	}
	justAbove := c.number < vagueClue.number && vagueClue.number-c.number <= sameBurst
	return c.weight >= weightError || c.weight > 0 && justAbove && subject.Get().MatchString(c.words())
}
