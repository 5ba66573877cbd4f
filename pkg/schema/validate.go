package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/lib/jsonlimit"
	"github.com/cairn/cairn/internal/lib/suggest"
)

// MaxMemoryBytes bounds the text of one memory, all fields together.
const MaxMemoryBytes = 64 << 10

const maxNameLength = 64

// ErrTooLarge is wrapped by every error that reports a size limit.
var ErrTooLarge = errors.New("too large")

// ValidateProject reports whether name is a slug: lower-case letters, digits, "-" and "_", starting with a letter or digit.
func ValidateProject(name string) error {
	valid := name != "" && len(name) <= maxNameLength && name[0] != '-' && name[0] != '_'
	for _, r := range name {
		valid = valid && (r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '-' || r == '_')
	}
	if !valid {
		return fmt.Errorf("project %.80q is not a slug: use up to %d lower-case letters, digits, - and _, starting with a letter or digit", name, maxNameLength)
	}
	return nil
}

// Normalize trims m's text, fills its defaults, and makes its lists non-nil and free of repeats.
func (m *Memory) Normalize() {
	m.Type = Type(strings.ToLower(strings.TrimSpace(string(m.Type))))
	m.Category = strings.ToLower(strings.TrimSpace(m.Category))
	m.Title = strings.Join(strings.Fields(m.Title), " ")
	m.Content = strings.TrimSpace(unixLines(m.Content))
	m.CodeExample = strings.Trim(unixLines(m.CodeExample), "\n")
	lists := []*[]string{
		&m.AffectedFiles, &m.Tags, &m.AppliesWhen, &m.ConflictsWith, &m.Triggers.Paths, &m.Triggers.Commands, &m.Triggers.Errors,
	}
	for _, list := range lists {
		*list = distinct(*list)
	}
	if m.Category == "" {
		m.Category = "general"
	}
	if m.Status == "" {
		m.Status = StatusActive
	}
	if m.Scope == "" {
		m.Scope = ScopeProject
	}
	if m.Facets == nil {
		m.Facets = map[string]string{}
	}
	if m.Evidence == nil {
		m.Evidence = []Evidence{}
	}
	if metadata := string(bytes.TrimSpace(m.Metadata)); metadata == "" || metadata == "null" || metadata == "{}" {
		m.Metadata = nil
	}
	m.Metadata = jsonlimit.Flatten(m.Metadata)
}

// Validate names the first field of a normalized memory that cannot be stored.
func (m *Memory) Validate() error {
	switch {
	case m.Title == "":
		return errors.New("title is required")
	case m.Content == "":
		return errors.New("content is required")
	case !isCategory(m.Category):
		return fmt.Errorf("category %.80q may hold only letters, digits, - and _, %d at most", m.Category, maxNameLength)
	case !(m.Confidence >= 0 && m.Confidence <= 1):
		return fmt.Errorf("confidence %v is outside 0 to 1", m.Confidence)
	case m.Metadata != nil && (!json.Valid(m.Metadata) || bytes.TrimSpace(m.Metadata)[0] != '{'):
		return errors.New("metadata must be a JSON object")
	case m.textBytes() > MaxMemoryBytes:
		return fmt.Errorf("memory is %w: %d bytes, and the limit is 64 KiB", ErrTooLarge, m.textBytes())
	}
	if m.MemoryType != "" {
		if err := suggest.OneOf("memory_type", m.MemoryType, "semantic", "procedural", "episodic"); err != nil {
			return err
		}
	}
	return errors.Join(
		suggest.OneOf("type", m.Type, Types()...),
		suggest.OneOf("status", m.Status, StatusActive, StatusProposed, StatusSuperseded, StatusStale, StatusWithheld, StatusDeleted),
		suggest.OneOf("scope", m.Scope, ScopeProject, ScopeGlobal, ScopePersonal),
	)
}

func (m *Memory) textBytes() int {
	size := len(m.Title) + len(m.Content) + len(m.CodeExample) + len(m.Metadata)
	for _, text := range slices.Concat(m.AffectedFiles, m.Tags, m.AppliesWhen, m.Triggers.Paths, m.Triggers.Commands, m.Triggers.Errors) {
		size += len(text)
	}
	for key, value := range m.Facets {
		size += len(key) + len(value)
	}
	return size
}

func isCategory(name string) bool {
	return utf8.RuneCountInString(name) <= maxNameLength && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_'
	})
}

func unixLines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

func distinct(list []string) []string {
	kept, seen := make([]string, 0, len(list)), map[string]bool{"": true}
	for _, item := range list {
		if item = strings.TrimSpace(item); !seen[item] {
			seen[item] = true
			kept = append(kept, item)
		}
	}
	return kept
}
