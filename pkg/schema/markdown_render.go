package schema

import (
	"bytes"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// RenderMarkdown writes a normalized memory as YAML front matter and then its content. ParseMarkdown reads it back,
// whatever its text, with the confidence to four decimals and the time to the second.
//
// previous is the file as it stands, or nil. Its comments, order, spelling and unknown keys are kept, and only the
// lines of changed fields are replaced. If no field has changed, previous itself is returned.
func RenderMarkdown(m Memory, previous []byte) []byte {
	if len(previous) == 0 {
		return renderAnew(&m, nil)
	}
	file, err := parseFile(m.Path, previous)
	if err != nil {
		return renderAnew(&m, nil)
	}
	if len(ChangedFields(file.memory, m)) == 0 {
		return previous
	}
	// Unusual YAML, such as a mapping on one line, cannot be edited line by line. Reading the result back tells.
	unknown := file.unknownPairs()
	for _, text := range [][]byte{file.edited(&m), renderAnew(&m, unknown)} {
		if back, err := parseFile(m.Path, text); err == nil && len(ChangedFields(back.memory, m)) == 0 && len(back.unknownPairs()) == len(unknown) {
			if bytes.Contains(previous, []byte("\r\n")) {
				return bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
			}
			return text
		}
	}
	return renderAnew(&m, nil)
}

func renderAnew(m *Memory, unknown []*yaml.Node) []byte {
	var front []string
	for _, field := range fileFields() {
		front = append(front, field.lines(m)...)
	}
	if len(unknown) > 0 {
		if text, err := yaml.Marshal(&yaml.Node{Kind: yaml.MappingNode, Content: unknown}); err == nil {
			front = append(front, strings.TrimSuffix(string(text), "\n"))
		}
	}
	return assemble(front, "\n"+m.Content+"\n")
}

func (f fileField) lines(m *Memory) []string {
	if value := f.write(m); value != "" {
		return []string{f.key + ":" + value}
	}
	return nil
}

func assemble(front []string, body string) []byte {
	if len(front) == 0 {
		return []byte(body)
	}
	return []byte("---\n" + strings.Join(front, "\n") + "\n---\n" + body)
}

func (f *markdownFile) unknownPairs() []*yaml.Node {
	var unknown []*yaml.Node
	for i := 0; i < len(f.pairs); i += 2 {
		if _, known := fieldNamed(f.pairs[i].Value); !known {
			unknown = append(unknown, f.pairs[i], f.pairs[i+1])
		}
	}
	return unknown
}

// frontEntry is the lines of one key, and the comments and blank lines after them.
type frontEntry struct {
	key          string // the field's own name, or "" for a key that Cairn does not read
	lines, after []string
}

func (f *markdownFile) entries() []frontEntry {
	entries, start := []frontEntry{{}}, 0
	closeLast := func(end int) {
		end = min(max(end, start), len(f.front))
		last := end
		for last > start && (strings.TrimSpace(f.front[last-1]) == "" || f.front[last-1][0] == '#') {
			last--
		}
		entry := &entries[len(entries)-1]
		entry.lines, entry.after, start = f.front[start:last], f.front[last:end], end
	}
	for i := 0; i < len(f.pairs); i += 2 {
		closeLast(f.pairs[i].Line - f.frontLine - 1)
		field, _ := fieldNamed(f.pairs[i].Value)
		entries = append(entries, frontEntry{key: field.key})
	}
	closeLast(len(f.front))
	return entries
}

func (f *markdownFile) edited(m *Memory) []byte {
	entries, next := f.entries(), 1
	for _, field := range fileFields() {
		at := slices.IndexFunc(entries, func(e frontEntry) bool { return e.key == field.key })
		changed := field.write(m) != field.write(&f.memory)
		if at < 0 && changed && (field.key != "title" || !f.headed) {
			at = next // after the field that comes before it in a new file
			entries = slices.Insert(entries, at, frontEntry{key: field.key, after: entries[at-1].after})
			entries[at-1].after = nil
		}
		if at < 0 {
			continue
		}
		if next = at + 1; changed {
			entries[at].lines = field.lines(m)
		}
	}
	var front []string
	for _, entry := range entries {
		front = append(append(front, entry.lines...), entry.after...)
	}

	body := f.body
	switch {
	case f.headed && (m.Title != f.memory.Title || m.Content != f.memory.Content):
		body = "\n# " + m.Title + "\n\n" + m.Content + "\n"
	case m.Content != f.memory.Content:
		body = "\n" + m.Content + "\n"
	case len(f.front) == 0 && !strings.HasPrefix(body, "\n"):
		body = "\n" + body
	}
	return assemble(front, body)
}
