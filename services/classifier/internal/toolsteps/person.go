package toolsteps

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/lazy"
)

// This file reads what a person says about commands.

var (
	// advice is a command in a code span, with the words around it that say what to do with it.
	advice   = lazy.Regexp("(?i)(n['’]?t |not |never )?\\b(?:use|run|try|needs?|it['’]?s|we have)(?: (?:to|run|use|do|a|just))* `([^`\n]+)`")
	prepares = lazy.Regexp(`(?i)\b(?:first|before|beforehand|then)\b`)
)

// toldFix returns the command that a person gives in reply to a failure.
func toldFix(failed run, prompt string) (string, Remedy) {
	words := typed.OwnWords(prompt)
	if typed.Personal(words) {
		return "", ""
	}
	for _, found := range advice.Get().FindAllStringSubmatch(words, -1) {
		told, isCommand := parseCommand(found[2])
		forbidden := found[1] != ""
		if !isCommand || forbidden || told.oneOff || told.text == failed.text || !strings.ContainsAny(told.text, " /") || !mayAdvise(told.text) {
			continue
		}
		if prepares.Get().MatchString(words) {
			return told.text, Before
		}
		// "Now run `make docs`" moves on. A replacement has some word in common with the command, or is said to be one.
		partsWords := func(r rune) bool { return strings.ContainsRune(" /.:", r) }
		job := failed.words[len(failed.words)-1]
		if slices.Contains(strings.FieldsFunc(told.text, partsWords), job) || typed.Corrects(words) || strings.Contains(words, "instead") {
			return told.text, Instead
		}
	}
	return "", ""
}

const checkWords = `lint|clippy|vet|fmt|format|typecheck|type-check|tsc|mypy|validate|verify|check|test|build`

var (
	checkWord = lazy.Regexp(`(?i)(?:\b|[:_-])(` + checkWords + `)`)
	// checkCommand is a whole check that a task runner or a toolchain runs, with no argument of the occasion.
	checkCommand = lazy.Regexp(`\b(?:(?:npm|pnpm|yarn|bun|mise|deno|uv|poetry|pdm) (?:run |task )?|(?:make|just|task|cargo|go|mix|rake|dotnet|mvn|` +
		`gradlew?|tox -e|nox -s) )(?:` + checkWords + `)(?:[:-]\w+)*\b|\b(?:golangci-lint run|pre-commit run|ruff check)\b`)
	fault = lazy.Regexp(`(?i)\b(?:fail(?:s|ed|ing|ures?)?|errors?|warnings?|broken|breaks|complain(?:s|ing)|\d+ (?:issues?|problems?))\b`)
)

// missedCheck finds a person bringing back the failure of a check, which the agent could have run itself.
func missedCheck(prompt string, runs []run) (Attempt, bool) {
	// A person's remark stands at the start of what they paste, and a tool's summary at the end.
	prompt = clip.Middle(prompt, 2*shortOutput)
	if strings.HasPrefix(prompt, typed.ApprovedPlan) || !fault.Get().MatchString(prompt) {
		return Attempt{}, false
	}
	check := checkCommand.Get().FindString(prompt)
	for _, r := range runs {
		if ran := checkCommand.Get().FindString(r.text); check == "" && !r.earlier && ran != "" && isAbout(prompt, ran) {
			check = ran
		}
	}
	if check == "" {
		return Attempt{}, false
	}
	// A test or a build may fail for any reason, so it counts only straight after an edit. Lint is always somebody's slip.
	afterEdit := slices.ContainsFunc(runs, func(r run) bool { return r.earlier && r.edits })
	alreadyRun := slices.ContainsFunc(runs, func(r run) bool { return r.earlier && strings.Contains(r.text, check) })
	if kind := kindOf(check); alreadyRun || !afterEdit && (kind == "test" || kind == "build") {
		return Attempt{}, false
	}
	// The lesson is the same whichever check it was, so they are pooled.
	attempt := Attempt{Key: keyOf(string(Check)), Command: check, Fix: check, Remedy: Check, Signatures: []string{}}
	attempt.Error = "A person reported its failure."
	return attempt, true
}

func kindOf(check string) string {
	if found := checkWord.Get().FindStringSubmatch(check); found != nil {
		return found[1]
	}
	return "lint"
}

// isAbout reports whether a prompt that names no command speaks of this kind of check. "Test", "build" and "check" are too common to tell.
func isAbout(prompt, check string) bool {
	kind := kindOf(check)
	return !slices.Contains([]string{"test", "build", "check", "verify", "format"}, kind) && strings.Contains(strings.ToLower(prompt), kind)
}
