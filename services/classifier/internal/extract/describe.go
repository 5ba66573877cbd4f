package extract

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/cairn/cairn/internal/domain/entity"
	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/prose"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

const (
	maxFiles    = 8
	maxTags     = 6
	maxTriggers = 3
)

var (
	codeSpan = lazy.Regexp("`([^`\n]+)`")
	// A command worth a trigger names a program and what it is to do.
	commandStart = lazy.Regexp(`^(?:(?:npm|pnpm|yarn|bun|mise|uv|poetry|deno) run|docker compose|go mod|npm|pnpm|yarn|bun|npx|go|cargo|make|just|git|gh|` +
		`docker|kubectl|helm|terraform|pip|uv|poetry|mvn|gradle|\./gradlew|dotnet|bundle|rails|rake|mix|composer|brew) [a-z][\w:.-]*`)
	// Agents run these all day, so they would call a lesson up for nothing.
	everydayCommand = lazy.Regexp(`^git (?:status|diff|log|show|add|commit|branch|checkout|push|pull|blame)$|^go (?:run|build|test)$`)
)

// lesson makes a lesson of a passage.
func (r *reading) lesson(p passage, confidence float64) Lesson {
	core := p.turn[p.core]
	lesson := Lesson{Quote: core.Text, Corrects: p.phrases().Has(retraction)}
	lesson.Title, lesson.Content, lesson.CodeExample = p.title(), p.text(), p.example()
	lesson.Type = label.Type(lesson.Content, core.Heading, p.typeBySignals())
	lesson.Confidence, lesson.Basis = confidence, schema.BasisClaimed
	if r.saidByPerson(p) {
		lesson.Basis = schema.BasisStated
		lesson.Corrects = p.phrases().Has(amendment)
		if typed.Personal(p.paragraph()) {
			lesson.Scope = schema.ScopePersonal
		}
	}
	if subject := r.subject(p); subject != "" {
		lesson.addContext("Context: " + subject)
	}
	Describe(&lesson.Memory, r.Files)
	if lesson.Type == schema.TypeGotcha || lesson.Type == schema.TypeMistake || lesson.Type == schema.TypeDependency {
		lesson.Triggers.Errors = pastedErrors(r.Prompt, lesson.Content)
	}
	return lesson
}

// typeBySignals is the type of a passage whose wording gives it none.
func (p passage) typeBySignals() schema.Type {
	if p.turn[p.core].Signals.Has(score.Diagnosis | score.Surprise | score.PastFault | score.Fault | score.Inability) {
		return schema.TypeGotcha
	}
	return schema.TypePattern
}

// paragraph is all that the speaker said beside the passage, such as "I'm colour-blind" or "but that's just me".
func (p passage) paragraph() string {
	core := p.turn[p.core]
	text := core.LeadIn
	for _, s := range p.turn {
		if s.FromPerson == core.FromPerson && s.Line == core.Line {
			text += " " + s.Text
		}
	}
	return text
}

// Describe fills in a memory's category, files, tags, and path and command triggers from its content.
// touched lists the files of the turn, which complete a file that the content names without its folder.
func Describe(memory *schema.Memory, touched []string) {
	memory.Category = label.Category(memory.Content, "")
	partsWords := func(r rune) bool { return !unicode.IsLetter(r) && r != '-' }
	for _, word := range strings.FieldsFunc(strings.ToLower(memory.Content), partsWords) {
		if phrases().Find([]string{word}).Has(technology) {
			memory.Tags = appendNew(memory.Tags, word, maxTags)
		}
	}
	for _, name := range entity.Extract(memory.Content) {
		if !entity.IsFile(name) || path.Ext(name) != strings.ToLower(path.Ext(name)) {
			continue
		}
		file, inProject := locate(name, touched)
		if !inProject {
			continue
		}
		memory.AffectedFiles = appendNew(memory.AffectedFiles, file, maxFiles)
		if strings.Contains(file, "/") {
			memory.Triggers.Paths = appendNew(memory.Triggers.Paths, file, maxTriggers)
		}
	}
	for _, span := range codeSpan.Get().FindAllStringSubmatch(memory.Content, -1) {
		if command := commandStart.Get().FindString(span[1]); command != "" && !everydayCommand.Get().MatchString(command) {
			memory.Triggers.Commands = appendNew(memory.Triggers.Commands, command, maxTriggers)
		}
	}
}

// locate returns the project's path for a named file. A path into one machine or out of the project is not one.
func locate(name string, touched []string) (file string, inProject bool) {
	file = strings.TrimPrefix(name, "./")
	matches := slices.DeleteFunc(slices.Clone(touched), func(candidate string) bool {
		return path.IsAbs(candidate) || !strings.HasSuffix("/"+candidate, "/"+file) && !strings.HasSuffix(file, "/"+candidate)
	})
	if len(matches) == 1 {
		file = matches[0]
	}
	return file, !path.IsAbs(file) && !strings.HasPrefix(file, "~") && !strings.Contains(file, "..") && !strings.ContainsAny(file, "<>$*{}")
}

// pastedErrors returns the signatures of an error in the prompt, if the lesson speaks of it.
func pastedErrors(prompt, content string) []string {
	for _, found := range failure.InText(prompt) {
		if found.Identifies() && prose.Shared(prose.Terms(found.Signature), prose.Terms(content)) >= 2 {
			return found.Signatures()
		}
	}
	return nil
}

func appendNew(list []string, item string, limit int) []string {
	if len(list) >= limit || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
