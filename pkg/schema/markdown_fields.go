package schema

import (
	"math"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// fileField is one key of the front matter. Its name is the field's in JSON.
type fileField struct {
	key     string
	aliases []string
	// write gives what follows the colon, or "" to leave the key out. Equal values give equal text.
	write func(*Memory) string
	read  func(*Memory, *yaml.Node) error
}

// markersKey counts the lines of the content that look like git's conflict markers and are meant.
const markersKey = "conflict_markers"

// fileFields lists the front matter in the order in which it is written. What changes with use, such as counters,
// evidence, open conflicts and the time of the last change, is left out, so that a diff shows only what was learnt.
var fileFields = sync.OnceValue(func() []fileField {
	return []fileField{
		textField("id", func(m *Memory) *string { return &m.ID }, asIs),
		{key: "title", write: func(m *Memory) string { return writeText(m.Title) }, read: readTitle},
		textField("type", func(m *Memory) *Type { return &m.Type }, func(name string) string {
			t, _ := typeNamed(keyword(name))
			return string(t)
		}),
		textField("category", func(m *Memory) *string { return &m.Category }, func(name string) string {
			return strings.Join(strings.Fields(name), "-")
		}),
		{
			key: "tags", aliases: []string{"tag"},
			write: func(m *Memory) string { return writeInlineList(m.Tags) },
			read:  func(m *Memory, node *yaml.Node) (err error) { m.Tags, err = readList(node, ",;"); return err },
		},
		listField("affected_files", func(m *Memory) *[]string { return &m.AffectedFiles }, "files"),
		{key: "triggers", write: func(m *Memory) string { return writeTriggers(m.Triggers) }, read: readTriggers},
		{
			key:   "applies_when",
			write: func(m *Memory) string { return writeList(m.AppliesWhen, "  ") },
			read:  func(m *Memory, node *yaml.Node) (err error) { m.AppliesWhen, err = readList(node, ";"); return err },
		},
		flagField("always", func(m *Memory) *bool { return &m.Always }),
		flagField("guard", func(m *Memory) *bool { return &m.Guard }),
		{key: "facets", write: func(m *Memory) string { return writeFacets(m.Facets) }, read: readFacets},
		textField("memory_type", func(m *Memory) *string { return &m.MemoryType }, keyword),
		textField("agent_type", func(m *Memory) *string { return &m.AgentType }, asIs),
		optional(textField("scope", func(m *Memory) *Scope { return &m.Scope }, keyword), string(ScopeProject)),
		optional(textField("status", func(m *Memory) *Status { return &m.Status }, keyword), string(StatusActive)),
		textField("status_reason", func(m *Memory) *string { return &m.StatusReason }, asIs),
		textField("superseded_by", func(m *Memory) *string { return &m.SupersededBy }, asIs),
		{
			key: "confidence", read: readConfidence,
			write: func(m *Memory) string {
				return " " + strconv.FormatFloat(math.Round(m.Confidence*1e4)/1e4, 'f', -1, 64)
			},
		},
		flagField("human_verified", func(m *Memory) *bool { return &m.HumanVerified }, "verified"),
		flagField("tentative", func(m *Memory) *bool { return &m.Tentative }),
		textField("source", func(m *Memory) *Source { return &m.Source }, keyword),
		textField("basis", func(m *Memory) *Basis { return &m.Basis }, keyword),
		textField("contributed_by", func(m *Memory) *string { return &m.ContributedBy }, asIs),
		{key: "created_at", aliases: []string{"created", "date"}, read: readCreated, write: func(m *Memory) string {
			if m.CreatedAt.IsZero() {
				return ""
			}
			return " " + m.CreatedAt.UTC().Format(time.RFC3339)
		}},
		{key: "metadata", write: func(m *Memory) string { return writeMetadata(m.Metadata) }, read: readMetadata},
		{
			key:   "code_example",
			write: func(m *Memory) string { return writeBlock(m.CodeExample) },
			read:  func(m *Memory, node *yaml.Node) (err error) { m.CodeExample, err = readText(node); return err },
		},
		{
			key:  markersKey,
			read: func(*Memory, *yaml.Node) error { return nil }, // checked before the rest is read
			write: func(m *Memory) string {
				if count, _ := conflictMarkers(m.Content); count > 0 {
					return " " + strconv.Itoa(count)
				}
				return ""
			},
		},
	}
})

func textField[T ~string](key string, field func(*Memory) *T, tidy func(string) string) fileField {
	return fileField{
		key:   key,
		write: func(m *Memory) string { return writeText(string(*field(m))) },
		read: func(m *Memory, node *yaml.Node) error {
			text, err := readText(node)
			*field(m) = T(tidy(text))
			return err
		},
	}
}

func listField(key string, field func(*Memory) *[]string, aliases ...string) fileField {
	return fileField{
		key: key, aliases: aliases,
		write: func(m *Memory) string { return writeList(*field(m), "  ") },
		read:  func(m *Memory, node *yaml.Node) (err error) { *field(m), err = readList(node, ","); return err },
	}
}

// flagField is written only while it is true.
func flagField(key string, field func(*Memory) *bool, aliases ...string) fileField {
	return optional(fileField{
		key: key, aliases: aliases,
		write: func(m *Memory) string { return " " + strconv.FormatBool(*field(m)) },
		read:  func(m *Memory, node *yaml.Node) (err error) { *field(m), err = readFlag(node); return err },
	}, "false")
}

// optional leaves a field out while it has its usual value.
func optional(field fileField, usual string) fileField {
	write := field.write
	field.write = func(m *Memory) string {
		if text := write(m); text != " "+usual {
			return text
		}
		return ""
	}
	return field
}

// fieldNamed finds a key however it is spelled: "Affected Files", "affectedFiles" or "affected-files".
func fieldNamed(name string) (fileField, bool) {
	for _, field := range fileFields() {
		if field.key == name {
			return field, true
		}
	}
	name = keyword(name)
	for _, field := range fileFields() {
		for _, known := range append([]string{field.key}, field.aliases...) {
			if strings.ReplaceAll(known, "_", "") == name {
				return field, true
			}
		}
	}
	return fileField{}, false
}

func asIs(text string) string { return text }

// keyword keeps only the letters and digits of text, in lower case.
func keyword(text string) string {
	word := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
	if word == "" {
		return text
	}
	return word
}

// ChangedFields names, as in JSON, the fields of a memory's file that differ between two normalized memories.
func ChangedFields(a, b Memory) []string {
	var changed []string
	for _, field := range fileFields() {
		if field.key != markersKey && field.write(&a) != field.write(&b) {
			changed = append(changed, field.key)
		}
	}
	if a.Content != b.Content {
		changed = append(changed, "content")
	}
	return changed
}
