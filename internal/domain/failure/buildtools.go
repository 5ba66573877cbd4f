package failure

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/lib/lazy"
)

var (
	// gradleWrapper is a message that Gradle puts around a cause, and that says nothing of its own.
	gradleWrapper = lazy.Regexp(`^(?:Could not resolve all |A (?:problem|failure) (?:occurred|was found)|There was a failure while executing|` +
		`Multiple task action failures|Could not (?:create task|determine the dependencies of)|Failed to (?:query the value|notify)|` +
		`Error while evaluating property|Configuration cache state could not be cached)`)
	// terraformPlace is the line under an error that says where in the configuration it is.
	terraformPlace = lazy.Regexp(`^on (\S+) line \d+`)
	// terraformResource is the line that says which resource a provider failed on.
	terraformResource = lazy.Regexp(`^with (\S+),$`)
	// terraformSource quotes the configuration, or draws the values in it.
	terraformSource = lazy.Regexp(`^(?:\d+:|[├│])`)
)

func isGradleMessage(words string, before []line) bool {
	introduced := len(before) > 0 && strings.HasPrefix(before[len(before)-1].words(), "* What went wrong")
	return strings.HasPrefix(words, "Execution failed for task") || introduced && gradleWrapper.Get().MatchString(words)
}

// gradleAccount reads down a chain of causes, each opening with ">", to the first that says something of its own.
func gradleAccount(head line, after []line) account {
	a := account{message: head.words(), lines: []line{head}, outer: []string{head.words()}}
	for i, l := range after {
		if i > 0 && (l.afterGap || !strings.HasPrefix(l.words(), "> ")) {
			break
		}
		if i > 0 {
			a.outer = append(a.outer, a.message)
		}
		_, cause := splitLocation(l.words())
		a.message, a.lines = head.words()+" "+cause, append(a.lines, l)
		if !gradleWrapper.Get().MatchString(cause) {
			break
		}
	}
	return a
}

// unboxed gives a line's words without the left edge of the box that Terraform and OpenTofu draw around an error.
func unboxed(l line) string { return strings.TrimSpace(strings.TrimPrefix(l.words(), "│")) }

func isTerraformError(words string, after []line) bool {
	if strings.HasPrefix(words, "│ Error: ") {
		return true
	}
	return strings.HasPrefix(words, "Error: ") && len(after) > 0 &&
		(terraformPlace.Get().MatchString(after[0].words()) || terraformResource.Get().MatchString(after[0].words()))
}

// terraformAccount joins an error's heading, which names only its kind, to the sentence that explains it.
func terraformAccount(head line, after []line) account {
	kind := strings.TrimPrefix(unboxed(head), "Error: ")
	a := account{message: kind, lines: []line{head}}
	var explanation []string
	for _, l := range terraformReport(head, after) {
		text := unboxed(l)
		place := terraformPlace.Get().FindStringSubmatch(text)
		switch {
		case len(explanation) > 0 && (text == "" || l.afterGap || strings.HasSuffix(text, ":")):
			return a.explained(explanation, head)
		case place != nil:
			a.file = place[1]
		case text != "" && !terraformResource.Get().MatchString(text) && !terraformSource.Get().MatchString(text):
			explanation = append(explanation, text)
		}
		a.lines = append(a.lines, l)
	}
	return a.explained(explanation, head)
}

// terraformReport gives the lines that may belong to an error: those in its box, or with no box, those up to the next message.
func terraformReport(head line, after []line) []line {
	boxed := strings.HasPrefix(head.words(), "│")
	end := slices.IndexFunc(after, func(l line) bool {
		words := l.words()
		if boxed {
			return !strings.HasPrefix(words, "│")
		}
		return l.mark.is(aftermath|endsStep) || strings.HasPrefix(words, "Error: ") || strings.HasPrefix(words, "Warning: ")
	})
	if end < 0 {
		return after
	}
	return after[:end]
}

// explained adds the first sentence of Terraform's explanation, which is wrapped to the width of the terminal.
func (a account) explained(explanation []string, head line) account {
	if len(explanation) == 0 {
		return a
	}
	if a.file != "" {
		a.outer = []string{a.message, head.words()}
	}
	sentence, _, _ := strings.Cut(strings.Join(explanation, " ")+" ", ". ")
	a.message += ": " + sentence
	return a
}
