package extract

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/cairn/cairn/internal/domain/entity"
	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/prose"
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

// lesson makes a lesson of the passage.
func (p passage) lesson(turn Turn, confidence float64) Lesson {
	core := p.turn[p.core]
	lesson := Lesson{Quote: core.Text, Corrects: p.phrases().Has("retraction")}
	lesson.Type, lesson.Title, lesson.Content = p.kind(), p.title(), p.text()
	lesson.CodeExample, lesson.Confidence, lesson.Basis = p.example(), confidence, schema.BasisClaimed
	if statedByPerson(core, turn) {
		lesson.Basis = schema.BasisStated
		lesson.Corrects = p.phrases().Has("correction")
	}
	if subject := p.subject(turn); subject != "" {
		lesson.Content += "\n\nContext: " + subject
	}
	Describe(&lesson.Memory, turn.Files)
	if lesson.Type == schema.TypeGotcha || lesson.Type == schema.TypeMistake || lesson.Type == schema.TypeDependency {
		lesson.Triggers.Errors = pastedErrors(turn.Prompt, lesson.Content)
	}
	return lesson
}

func (p passage) kind() schema.Type {
	core, found := p.turn[p.core], p.phrases()
	trouble := p.has("diagnosis", "surprise", "past-fault") || core.Signals.Has("fault", "inability") ||
		phrases().Find(prose.Words(core.Heading)).Has("postmortem")
	switch {
	case phrasesIn(core).Has("naming") && !trouble:
		return schema.TypeCue
	case core.Signals.Has("intent") || core.Signals.Has("rule") && core.Signals.Has("need", "universal") && !trouble || core.FromPerson && core.Signals.Has("rule", "need", "universal"):
		return schema.TypeConvention
	case phrasesIn(core).Has("mistake"):
		return schema.TypeMistake
	case core.Signals.Has("outside") && core.Signals.Has("inability", "need", "default"):
		return schema.TypeDependency
	case trouble || core.FromPerson && p.has("fault", "inability"):
		return schema.TypeGotcha
	case found.Has("success") && p.has("remedy", "edit"):
		return schema.TypeSuccess
	}
	return schema.TypePattern
}

// Describe fills in a memory's category, files, tags, and path and command triggers from its content.
// touched lists the files of the turn, which complete a file that the content names without its folder.
func Describe(memory *schema.Memory, touched []string) {
	words := prose.Words(strings.NewReplacer("`", "", "/", " ", "_", " ", ".", " ").Replace(memory.Content))
	memory.Category = category(words)
	for _, word := range strings.FieldsFunc(strings.ToLower(memory.Content), func(r rune) bool { return !unicode.IsLetter(r) && r != '-' }) {
		if phrases().Find([]string{word}).Has("technology") {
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

// category returns the built-in category that the words mention most. One passing mention in a long text is too little.
func category(words []string) string {
	counts := map[string]int{}
	for _, class := range phrases().Find(words) {
		counts[class]++
	}
	best, most := "general", 0
	if len(words) > 30 {
		most = 1
	}
	for _, name := range schema.Categories() {
		if counts[name] > most {
			best, most = name, counts[name]
		}
	}
	return best
}

// pastedErrors returns the signatures of an error in the prompt, if the lesson speaks of it.
func pastedErrors(prompt, content string) []string {
	for _, found := range failure.InText(prompt) {
		if prose.Shared(prose.Terms(found.Signature), prose.Terms(content)) >= 2 {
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
