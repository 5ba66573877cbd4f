package rules

import (
	"bytes"
	"cmp"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/internal/domain/failure"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/internal/lib/textfile"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	// maxLessons bounds what one signal of one run teaches: a broken install makes every import fail.
	maxLessons = 5
	maxValue   = 100
	maxBody    = 1200
)

var (
	// placeholder is {name} or {name|fallback}. A shell's ${name} is left alone.
	placeholder = lazy.Regexp(`(\$)?\{(\w+)(?:\|([^{}]*))?\}`)
	sourceFile  = lazy.Regexp(`^\s*(?:##\[error\])?(?:\./)?([^\s:()]+\.\w+)(?:[:(]\d+[:,)]|:\d+$|$)`)
	// boilerplate is what a pull request template leaves in a description.
	boilerplate = lazy.Regexp(`(?s:<!--.*?-->|<details>.*?</details>)|(?m:^\s*[-*] \[[ xX]\].*$)`)
	blankLines  = lazy.Regexp(`\n\s*\n`)
)

// Lesson is what a rule makes of a signal. Its JSON is stored.
type Lesson struct {
	Type     schema.Type `json:"type"`
	Category string      `json:"category"`
	Title    string      `json:"title"`
	Content  string      `json:"content"`
	Tags     []string    `json:"tags"`
	File     string      `json:"file"`  // the file that it is about, if known
	Quote    string      `json:"quote"` // the line, file or title that matched
}

// InLog applies the log rules to each line of a log.
func (s Set) InLog(log io.Reader) ([]Lesson, error) {
	var lessons []Lesson
	var previous []byte
	err := failure.EachLine(log, func(text []byte) {
		if len(text) == 0 || len(lessons) == maxLessons {
			return
		}
		if r := s.first(logLine, text); r != nil {
			line := strings.ReplaceAll(textfile.Decode(text), "\x00", "")
			file := cmp.Or(fileIn(line), fileIn(string(previous)))
			lessons = withLesson(lessons, r.lesson(strings.TrimSpace(line), map[string]string{"file": file}))
		}
		if previous = previous[:0]; len(text) < 2*maxValue && bytes.IndexByte(bytes.TrimSpace(text), ' ') < 0 {
			previous = append(previous, text...) // some tools put the file alone on the line before
		}
	})
	return lessons, err
}

// ForAddedFiles applies the file rules to the files that a commit added.
func (s Set) ForAddedFiles(files []string) []Lesson {
	var lessons []Lesson
	for _, file := range files {
		file = path.Clean(strings.ReplaceAll(file, `\`, "/"))
		if r := s.first(fileAdded, []byte(file)); r != nil && len(lessons) < maxLessons {
			lessons = withLesson(lessons, r.lesson(file, map[string]string{"file": file}))
		}
	}
	return lessons
}

// ForMerge applies the pull request rules to the title of one that was merged.
func (s Set) ForMerge(number int, title, body string) []Lesson {
	r := s.first(mergedPR, []byte(title))
	if r == nil {
		return nil
	}
	body = blankLines.Get().ReplaceAllString(boilerplate.Get().ReplaceAllString(textfile.Decode([]byte(body)), ""), "\n\n")
	return []Lesson{r.lesson(title, map[string]string{"number": strconv.Itoa(number), "title": title, "body": clip.Bytes(strings.TrimSpace(body), maxBody)})}
}

func (s Set) first(kind signal, text []byte) *rule {
	for _, r := range s {
		if r.signal == kind && r.mayMatch(text) && r.pattern.Match(text) && (r.unless == nil || !r.unless.Match(text)) {
			return r
		}
	}
	return nil
}

// mayMatch spares most lines the regular expression.
func (r *rule) mayMatch(text []byte) bool {
	return len(r.Contains) == 0 || slices.ContainsFunc(r.Contains, func(phrase string) bool { return bytes.Contains(text, []byte(phrase)) })
}

func (r *rule) lesson(matched string, values map[string]string) Lesson {
	for i, value := range r.pattern.FindStringSubmatch(matched) {
		if name := r.pattern.SubexpNames()[i]; name != "" && value != "" {
			values[name] = clip.Bytes(value, maxValue)
		}
	}
	title := strings.Join(strings.Fields(fill(r.Title, values)), " ")
	return Lesson{
		Type: r.Type, Category: r.Category, Tags: r.Tags, File: values["file"], Quote: clip.Bytes(matched, maxBody),
		Title: cmp.Or(clip.Bytes(title, 2*maxValue), r.Name), Content: cmp.Or(fill(r.Content, values), matched),
	}
}

func fill(template string, values map[string]string) string {
	return strings.TrimSpace(placeholder.Get().ReplaceAllStringFunc(template, func(found string) string {
		parts := placeholder.Get().FindStringSubmatch(found)
		if parts[1] != "" {
			return found
		}
		return cmp.Or(values[parts[2]], parts[3])
	}))
}

func withLesson(lessons []Lesson, lesson Lesson) []Lesson {
	if slices.ContainsFunc(lessons, func(l Lesson) bool { return l.Title == lesson.Title }) {
		return lessons
	}
	return append(lessons, lesson)
}

// fileIn gives the repository's file that a line opens with.
func fileIn(line string) string {
	if parts := sourceFile.Get().FindStringSubmatch(strings.ToValidUTF8(line, "")); parts != nil && !path.IsAbs(parts[1]) {
		return parts[1]
	}
	return ""
}
