package recall

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/pkg/schema"
)

// How much of each end of an error's text is searched for a trigger that is only part of a line.
const errorEndBytes = 4 << 10

// How surely each kind of trigger means that its memory is needed now.
const (
	errorTrigger   = 1.0
	commandTrigger = 0.9
	pathTrigger    = 0.7
	// narrownessBonus is the most that a long, literal glob gains over a wide one.
	narrownessBonus = 0.1
)

// triggers are a memory's, in the form that is compared.
type triggers schema.Triggers

func compileTriggers(t schema.Triggers) (compiled triggers, has bool) {
	for _, glob := range t.Paths {
		glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
		compiled.Paths = append(compiled.Paths, "**/"+strings.TrimSuffix(glob, "/"))
	}
	for _, command := range t.Commands {
		compiled.Commands = append(compiled.Commands, strings.Join(strings.Fields(strings.TrimRight(command, ":*")), " "))
	}
	for _, signature := range t.Errors {
		compiled.Errors = append(compiled.Errors, strings.ToLower(failure.Normalize(signature)))
	}
	return compiled, len(t.Paths)+len(t.Commands)+len(t.Errors) > 0
}

// situation is what an agent is doing, in the form that triggers are compared with.
type situation struct {
	files    []string
	commands []string
	// errors holds one signature a line.
	errors string
}

// addFiles takes absolute paths too. A glob matches at any depth, as the server does not know where a checkout is.
func (s *situation) addFiles(files []string) {
	for _, file := range files {
		if file != "" {
			s.files = append(s.files, strings.TrimPrefix(path.Clean(strings.ReplaceAll(file, `\`, "/")), "/"))
		}
	}
}

// addCommand adds a shell line, and each command in it without its leading variables and wrappers.
func (s *situation) addCommand(line string) {
	for command := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(";&|()\n", r) }) {
		words := strings.Fields(command)
		s.commands = append(s.commands, strings.Join(words, " "))
		for len(words) > 1 && (strings.Contains(words[0], "=") || slices.Contains([]string{"sudo", "env", "time", "nice", "npx"}, words[0])) {
			words = words[1:]
			s.commands = append(s.commands, strings.Join(words[:min(len(words), 32)], " "))
		}
	}
	if len(s.commands) > 1 {
		s.commands = append(s.commands, strings.Join(strings.Fields(line), " "))
	}
}

func (s *situation) addFailures(failures []failure.Failure) {
	for _, f := range failures {
		s.errors += strings.ToLower(strings.Join(f.Signatures(), "\n")) + "\n"
	}
}

func (s *situation) addErrorLines(text string) {
	if len(text) > 2*errorEndBytes {
		text = text[:errorEndBytes] + "\n" + text[len(text)-errorEndBytes:]
	}
	var lines strings.Builder
	for line := range strings.Lines(text) {
		lines.WriteString(failure.Normalize(line) + "\n")
	}
	s.errors += strings.ToLower(lines.String())
}

func (s *situation) isEmpty() bool { return len(s.files)+len(s.commands)+len(s.errors) == 0 }

// match returns the strength of the best trigger that the situation sets off, or 0.
func (t *triggers) match(s *situation) (strength float32) {
	if slices.ContainsFunc(t.Errors, func(signature string) bool { return containsWhole(s.errors, signature) }) {
		return errorTrigger
	}
	for _, prefix := range t.Commands {
		if slices.ContainsFunc(s.commands, func(command string) bool { return startsWhole(command, prefix) }) {
			return commandTrigger
		}
	}
	for _, glob := range t.Paths {
		if slices.ContainsFunc(s.files, func(file string) bool { return matchesPath(glob, file) }) {
			literal := len(glob) - strings.Count(glob, "*")
			strength = max(strength, pathTrigger+narrownessBonus*saturate(float32(literal), 20))
		}
	}
	return strength
}

// matchesPath also takes a glob as a plain path, since names such as app/[id]/page.tsx are common, and as a folder.
func matchesPath(glob, file string) bool {
	return strings.Contains("/"+file+"/", glob[len("**"):]+"/") ||
		strings.ContainsAny(glob[len("**"):], "*?[{") && doublestar.MatchUnvalidated(glob, file)
}

// startsWhole reports whether text begins with prefix, and not in the middle of a word.
func startsWhole(text, prefix string) bool {
	rest, found := strings.CutPrefix(text, prefix)
	return found && prefix != "" && !joins(prefix, rest)
}

func containsWhole(text, part string) bool {
	for from := 0; part != ""; {
		at := strings.Index(text[from:], part)
		if at < 0 {
			break
		}
		if from += at; !joins(text[:from], part) && !joins(part, text[from+len(part):]) {
			return true
		}
		from++
	}
	return false
}

// joins reports whether a word runs on from before into after.
func joins(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(after)
	inWord := func(r rune) bool { return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_') }
	return inWord(last) && inWord(first)
}
