package failure

import (
	"path"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/lazy"
)

const (
	maxTitle  = 160
	maxDetail = 700
)

var (
	// located splits "src/a.ts(3,5): message" and "a.go:3:5: message" into file and message.
	located = lazy.Regexp(`^(?:e: )?((?:file://)?(?:[A-Za-z]:)?[^\s:()]+\.\w+)(?:: ?\d+(?::\d+)?(?::| -)?|\(\d+(?:,\d+)?\):|:\[\d+,\d+\])(?:\s+(.*))?$`)
	// level is how a tool says that a line is an error. It adds nothing to a title.
	level           = lazy.Regexp(`^(?:(?:\[(?:ERROR|error)\]|npm (?:ERR!|error)|E {2,}|::error[^:]*::|(?:fatal )?error:|ERROR:|Error:|\d+:\d+\s+error\s|>\s|\|-$)\s*)+`)
	shellLine       = lazy.Regexp(`^\S+: (?:line )?\d+: +(?:\d+ )?`)
	rustLabel       = lazy.Regexp(`^\|[\s|_-]*\^+-*\s+(\S.*)`)
	styleEntry      = lazy.Regexp(`^\d+:\d+\s+error\s`)
	googleTestStart = lazy.Regexp(`^\[ RUN +\] (\S+)`)
	fileAlone       = lazy.Regexp(`^\S+\.\w+$`)
)

// account is a failure in its parts.
type account struct {
	test, file, message string
	lines               []line   // that state it
	outer               []string // broader messages that enclose this one: see Failure.Broader
}

// describe names the failure that a clue points at.
func describe(c *clue) Failure {
	var a account
	switch verdict := bunVerdictOn(c); {
	case verdict != nil:
		a = bunAccount(verdict)
	case c.mark.is(opensTest):
		a = testAccount(c)
	case c.weight == 0:
		a = lastWordsAccount(c)
	default:
		a = errorAccount(c.line, c.before, c.after)
	}
	if a.test == "" && len(c.before) > 0 { // GoogleTest names a test as it starts
		if started := googleTestStart.Get().FindStringSubmatch(c.before[len(c.before)-1].words()); started != nil {
			a.test = started[1]
		}
	}
	c.stated = a.lines
	a.message = strings.Join(strings.Fields(a.message), " ")
	title := a.message
	switch subject := firstNonEmpty(a.test, baseName(a.file)); {
	case title == "":
		title = firstNonEmpty(subject, c.words())
	case subject != "":
		title = subject + ": " + title
	}
	f := Failure{
		Signature: Normalize(title), Title: clip.Bytes(withoutAccidents(title), maxTitle),
		Detail: detail(a.lines), Test: a.test, Message: a.message,
	}
	for _, message := range a.outer {
		f.Broader = append(f.Broader, Normalize(message))
	}
	f.vagueness = vaguenessOf(f, c)
	return f
}

// errorAccount reads an error message, and the lines around it where its tool spreads it over several.
func errorAccount(head line, before, after []line) account {
	words := head.words()
	a := account{lines: append([]line{head}, continuation(head, after)...)}
	a.file, a.message = splitLocation(words)
	switch {
	case strings.HasPrefix(words, "Traceback (most recent"):
		if at := slices.IndexFunc(after, func(l line) bool { return indent(l) <= indent(head) && !l.mark.is(frame) }); at >= 0 {
			a.message, a.lines = after[at].words(), after[max(0, at-2):at+1]
		}
	case strings.HasPrefix(words, "error") && len(after) > 0 && strings.HasPrefix(after[0].words(), "--> "):
		a.file, _ = splitLocation(strings.TrimPrefix(after[0].words(), "--> "))
		for _, l := range a.lines {
			if label := rustLabel.Get().FindStringSubmatch(l.words()); label != nil {
				a.message += ": " + label[1]
				break
			}
		}
	case strings.HasPrefix(words, "--> ") && len(before) > 0:
		finding := before[len(before)-1]
		a.file, _ = splitLocation(strings.TrimPrefix(words, "--> "))
		a.message, a.lines = finding.words(), append([]line{finding}, a.lines...)
	case styleEntry.Get().MatchString(words):
		for _, l := range before {
			if fileAlone.Get().MatchString(l.words()) {
				a.file, a.lines = l.words(), []line{l, head}
			}
		}
	case strings.HasPrefix(words, "Type error: ") && len(before) > 0:
		a.file, _ = splitLocation(before[len(before)-1].words())
	case strings.HasSuffix(a.message, "cannot find symbol"):
		if at := slices.IndexFunc(after[:min(3, len(after))], func(l line) bool { return strings.Contains(l.text, "symbol:") }); at >= 0 {
			_, symbol, _ := strings.Cut(after[at].text, "symbol:")
			a.message, a.lines = a.message+":"+symbol, append([]line{head}, after[:at+1]...)
		}
	case isGradleMessage(words, before) && len(after) > 0:
		a = gradleAccount(head, after)
	case isTerraformError(words, after):
		a = terraformAccount(head, after)
	case onlyIntroduces(a.message) && len(after) > 0 && !after[0].mark.is(endsStep|frame|aftermath):
		next := errorAccount(after[0], []line{head}, after[1:min(len(after), 12)])
		if len(next.message) > 0 {
			a.lines, a.outer = append([]line{head}, next.lines...), next.outer
			a.file, a.message = firstNonEmpty(a.file, next.file), strings.TrimSpace(keptIntroduction(a.message)+" "+next.message)
		}
	}
	return a
}

// onlyIntroduces reports whether the substance of a message is on the next line.
func onlyIntroduces(message string) bool {
	return message == "" || strings.HasSuffix(message, ":") || keptIntroduction(message) == ""
}

func keptIntroduction(message string) string {
	for _, empty := range []string{
		"* What went wrong", "Failed to compile", "Problem ", "rake aborted!", "Failures:", "Failed tests:", "Tests in error:",
		"Error Message:",
	} {
		if strings.HasPrefix(message, empty) {
			return ""
		}
	}
	if message == "Failure" || strings.Contains(message, "panicked at ") && strings.HasSuffix(message, ":") {
		return ""
	}
	return message
}

// lastWordsAccount names a failure by its command, because its last line may be about anything.
func lastWordsAccount(c *clue) account {
	a := account{message: c.words(), lines: append(slices.Clone(c.before[max(0, len(c.before)-3):]), c.line)}
	switch {
	case c.step.command != "" && c.mark.is(endsStep):
		a.message = clip.Bytes(c.step.command, maxTitle/2) + " failed with no output"
	case c.step.command != "":
		a.message = clip.Bytes(c.step.command, maxTitle/2) + ": " + a.message
	}
	return a
}

func splitLocation(words string) (file, message string) {
	words = level.Get().ReplaceAllString(words, "")
	if parts := located.Get().FindStringSubmatch(words); parts != nil {
		return parts[1], level.Get().ReplaceAllString(parts[2], "")
	}
	return "", shellLine.Get().ReplaceAllString(words, "")
}

// continuation gives the lines that carry on a message: those that are indented further, or draw its source.
func continuation(head line, after []line) []line {
	for i, l := range after {
		words := l.words()
		drawn := strings.HasPrefix(strings.TrimLeft(words, "0123456789 "), "|")
		if l.afterGap || l.mark.is(endsStep|aftermath) || l.mark.weight == weightCause || indent(l) <= indent(head) && !drawn {
			return after[:i]
		}
	}
	return after
}

func detail(lines []line) string {
	for len(lines) > 1 && lines[len(lines)-1].words() == "|" {
		lines = lines[:len(lines)-1]
	}
	margin := indent(slices.MinFunc(lines, func(a, b line) int { return indent(a) - indent(b) }))
	var kept []string
	size, frames := 0, 0
	for _, l := range lines {
		if l.mark.is(frame) {
			if frames++; frames > 2 {
				continue
			}
		}
		text := clip.Bytes(withoutHomes(strings.Repeat(" ", indent(l)-margin)+l.words()), maxDetail/2)
		if size += len(text) + 1; size > maxDetail {
			break
		}
		kept = append(kept, text)
	}
	return strings.Join(kept, "\n")
}

// isBinary recognises random bytes that were read as Windows-1252: they are rich in accents and signs, and have no words.
func isBinary(text string) bool {
	var all, accents, spaces int
	for _, r := range text {
		all++
		if r > 0xa0 && r <= 0xff {
			accents++
		} else if r == ' ' {
			spaces++
		}
	}
	return all >= 20 && accents > all/5 && spaces < all/20
}

// indent counts the blanks before a line's words, after any runner's label.
func indent(l line) int {
	lead := l.text[:len(l.text)-len(l.words())]
	return len(lead) - len(strings.TrimRight(lead, " \t"))
}

func baseName(file string) string {
	if file == "" {
		return ""
	}
	return path.Base(strings.ReplaceAll(file, `\`, "/"))
}

func firstNonEmpty(a, b string) string {
	if a != "" {
		return a
	}
	return b
}
