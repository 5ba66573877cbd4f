package toolsteps

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/internal/lib/lazy"
)

// narrowing flags do less, skip a check or only change the output, so a pass that follows them is no fix.
var narrowing = lazy.Regexp(`^(?:-run|-k|-t|-skip|--skip|--filter|--grep|--ignore|--exclude|--deselect|-f|--new-from-rev|--dry-run|` +
	`--help|-h|-v+|--verbose|--debug|-q|--quiet|-x|-s|-count|--passWithNoTests)(?:=|$)`)

// findFix looks among the later runs for what got past a failure.
func findFix(failed run, later []run) (string, Remedy) {
	if failed.failures[0].Test == "" && passingFault.Get().MatchString(failed.failures[0].Title) {
		return findWayThrough(failed, later)
	}
	if failed.oneOff {
		return "", ""
	}
	var between []run
	for _, next := range later {
		switch {
		case next.text == failed.text && len(next.failures) == 0:
			if len(between) == 1 && !between[0].oneOff {
				return between[0].text, Before
			}
			return "", ""
		case next.text == failed.text:
			between = nil
		case !mayAdvise(next.text): // Whatever passes from here on may be running on other code.
			return "", ""
		case next.text != "" && !next.oneOff && varies(failed, next.command) && getsPast(failed, next):
			return next.text, Instead
		case next.edits:
			return "", ""
		case !next.looks() && len(next.failures) == 0:
			between = append(between, next)
		}
	}
	return "", ""
}

// findWayThrough looks for what got past a fault of the network. Between turns a person may have mended it, unseen.
func findWayThrough(failed run, later []run) (string, Remedy) {
	for _, next := range later {
		if next.text == "" || next.earlier != failed.earlier || len(next.failures) > 0 || next.program() != failed.program() {
			continue
		}
		if next.head() == failed.head() {
			return failed.head(), Retry
		}
		if sharesArgument(failed.command, next.command) && mayAdvise(next.text) {
			return next.head(), Detour
		}
	}
	return "", ""
}

func sharesArgument(a, b command) bool {
	arguments := func(c command) []string {
		_, rest, _ := strings.Cut(c.text, c.head())
		return strings.FieldsFunc(rest, func(r rune) bool { return strings.ContainsRune(` /"'=`, r) })
	}
	others := arguments(b)
	return slices.ContainsFunc(arguments(a), func(word string) bool { return len(word) > 1 && word[0] != '-' && slices.Contains(others, word) })
}

// findQuoted returns an argument of the failed command that a later one gave in quotes or with escapes, and so got through.
func findQuoted(failed run, later []run) string {
	for _, next := range later {
		if next.text == "" || shellSyntax.Get().MatchString(next.output) {
			continue
		}
		for _, word := range next.without(failed.command) {
			bare := strings.NewReplacer(`"`, "", "'", "", `\`, "").Replace(word)
			if strings.ContainsAny(bare, "[]()*?!") && len(bare) <= longestCommand && slices.Contains(failed.words, bare) {
				return "'" + bare + "'"
			}
		}
	}
	return ""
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
	blamed := !slices.ContainsFunc(removed, func(word string) bool {
		name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
		return !strings.Contains(failed.failures[0].Title, name)
	})
	alike := 2*len(removed) <= len(failed.words) && len(added) <= len(removed)+2
	return failed.misused() && blamed && alike
}

// findLauncher returns the way in which a later command did start the program, such as "uv run pytest".
func findLauncher(program string, later []run) string {
	for _, next := range later {
		at := slices.Index(next.words, program)
		if at < 1 || next.looks() || missingProgram.Get().MatchString(next.output) {
			continue
		}
		isChain := strings.ContainsAny(strings.Join(next.words[:at], " "), "&;|")
		if !isChain && slices.Contains([]string{"--", "run", "exec", "-m", "npx", "bunx", "uvx", "dlx"}, next.words[at-1]) {
			return strings.Join(next.words[:at+1], " ")
		}
	}
	return ""
}
