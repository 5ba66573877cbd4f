package schema

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/internal/lib/suggest"
	"github.com/cairn/cairn/internal/lib/textfile"
)

// MaxMarkdownBytes bounds a memory's file. It leaves room for escapes, UTF-16 and keys that Cairn does not read.
const MaxMarkdownBytes = 1 << 20

// handWrittenConfidence is that of a file that states none.
const handWrittenConfidence = 0.9

var atxHeading = lazy.Regexp(`^ {0,3}#{1,6}[ \t\x{a0}]+(.*?)(?:[ \t]+#+)?[ \t]*$`)

// ParseMarkdown reads the file at path, in any usual encoding and line ending, as a normalized and valid memory.
//
// A file needs only a title, in its front matter or as its first heading. The type and category then come from its
// folders, and it counts as a person's own entry. ID and CreatedAt stay empty unless the file states them.
// An error names the line and the cause.
func ParseMarkdown(path string, data []byte) (Memory, error) {
	file, err := parseFile(path, data)
	return file.memory, err
}

// markdownFile is a file taken apart, so that it can be written again with only the lines that must change.
type markdownFile struct {
	memory Memory
	// front holds the lines between the two "---", and pairs its keys and values in turn.
	front []string
	pairs []*yaml.Node
	// frontLine is the number of the line that opens the front matter.
	frontLine int
	body      string
	// headed says that the title is the body's first line.
	headed bool
}

func parseFile(path string, data []byte) (markdownFile, error) {
	var file markdownFile
	if len(data) > MaxMarkdownBytes {
		return file, fmt.Errorf("the file is %w: the limit is 1 MiB", ErrTooLarge)
	}
	text := textfile.Decode(data)
	if strings.ContainsRune(text, 0) {
		return file, errors.New("the file holds NUL bytes, so it is not text")
	}
	splitErr := file.split(text)
	if count, line := conflictMarkers(text); count > file.meantMarkers() {
		return file, fmt.Errorf("line %d: a git conflict marker; settle the conflict, or add `%s: %d` to the front matter if it is meant", line, markersKey, count)
	}
	if splitErr != nil {
		return file, splitErr
	}

	m := &file.memory
	*m = Memory{Path: path, Confidence: handWrittenConfidence, Source: SourceManual, Basis: BasisStated, Content: file.body}
	m.Type, m.Category = placeOf(path)
	if err := file.readFields(); err != nil {
		return file, err
	}
	if strings.TrimSpace(m.Title) == "" {
		m.Title, m.Content, file.headed = firstHeading(file.body)
	}
	m.Normalize()
	if m.Title == "" {
		return file, errors.New("no title; start the file with a `# Heading`, or add `title:` to its front matter")
	}
	if m.Content == "" {
		m.Content = m.Title
	}
	return file, errors.Join(m.Validate(),
		suggest.OneOf("source", m.Source, SourceAgent, SourceManual, SourceDistiller, SourceImport),
		suggest.OneOf("basis", m.Basis, BasisStated, BasisObserved, BasisClaimed))
}

func (f *markdownFile) split(text string) error {
	f.body = text
	rest := strings.TrimLeft(text, " \t\n")
	f.frontLine = 1 + strings.Count(text[:len(text)-len(rest)], "\n")
	line, rest, _ := strings.Cut(rest, "\n")
	switch strings.TrimSpace(line) {
	case "---":
	case "+++":
		return fmt.Errorf("line %d: front matter must be YAML between two `---` lines, not TOML", f.frontLine)
	default:
		return nil
	}
	for more := true; ; {
		if !more {
			return fmt.Errorf("line %d: the front matter has no closing `---` line", f.frontLine)
		}
		line, rest, more = strings.Cut(rest, "\n")
		if end := strings.TrimRight(line, " \t\u00a0"); end == "---" || end == "..." {
			break
		}
		f.front = append(f.front, line)
	}
	f.body = rest

	// The blank lines in front make YAML's line numbers those of the file.
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(strings.Repeat("\n", f.frontLine)+strings.Join(f.front, "\n")+"\n"), &document); err != nil {
		return fmt.Errorf("the front matter is not valid YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if len(document.Content) == 0 || isNull(document.Content[0]) {
		return nil
	}
	if document.Content[0].Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: the front matter must be `key: value` lines, with a space after each colon", f.frontLine+1)
	}
	f.pairs = document.Content[0].Content
	return nil
}

func (f *markdownFile) readFields() error {
	seen := map[string]int{}
	for i := 0; i < len(f.pairs); i += 2 {
		key, value := f.pairs[i], f.pairs[i+1]
		field, known := fieldNamed(key.Value)
		if !known {
			continue
		}
		if first, repeated := seen[field.key]; repeated {
			return fmt.Errorf("line %d: %s is already set on line %d", key.Line, field.key, first)
		}
		seen[field.key] = key.Line
		if isNull(value) || (value.Kind == yaml.ScalarNode && value.Value == "") {
			continue
		}
		if holdsNUL(value) {
			return fmt.Errorf("line %d: %s holds a NUL character", key.Line, field.key)
		}
		if err := field.read(&f.memory, value); err != nil {
			return fmt.Errorf("line %d: %s: %w", key.Line, field.key, err)
		}
	}
	return nil
}

func holdsNUL(node *yaml.Node) bool {
	for _, child := range node.Content {
		if holdsNUL(child) {
			return true
		}
	}
	return strings.ContainsRune(node.Value, 0)
}

func (f *markdownFile) meantMarkers() int {
	for i := 0; i < len(f.pairs); i += 2 {
		if f.pairs[i].Value == markersKey {
			count, _ := strconv.Atoi(f.pairs[i+1].Value) // anything else means none
			return count
		}
	}
	return 0
}

// conflictMarkers counts the lines that open or close a git conflict, and gives the number of the first.
func conflictMarkers(text string) (count, first int) {
	number := 0
	for line := range strings.SplitSeq(text, "\n") {
		number++
		if marker, _, _ := strings.Cut(line, " "); marker == "<<<<<<<" || marker == ">>>>>>>" {
			if count++; count == 1 {
				first = number
			}
		}
	}
	return count, first
}

// firstHeading finds a title in body. A heading that opens the body is not part of the content.
func firstHeading(body string) (title, content string, opens bool) {
	lines := strings.Split(strings.TrimSpace(body), "\n")
	fenced := false
	for i, line := range lines {
		trimmed := strings.TrimSpace(line)
		if strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~") {
			fenced = !fenced
		}
		if fenced || trimmed == "" {
			continue
		}
		length := 1
		if match := atxHeading.Get().FindStringSubmatch(line); match != nil {
			title = match[1]
		} else if i+1 < len(lines) && isUnderline(strings.TrimSpace(lines[i+1])) {
			title, length = trimmed, 2
		} else {
			continue
		}
		if i > 0 {
			return title, body, false
		}
		return title, strings.Join(lines[length:], "\n"), true
	}
	return "", body, false
}

func isUnderline(line string) bool {
	return len(line) >= 3 && (strings.Trim(line, "=") == "" || strings.Trim(line, "-") == "")
}
