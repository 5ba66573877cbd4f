package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/cairn/cairn/internal/lib/lazy"
)

// The front matter is written here and not by the YAML library, which escapes emoji, and whose layout may change
// between its versions and so put every file in a diff. Each write function gives what follows a key's colon.

// maxSimpleKey is below the length from which YAML needs a key to be announced with "?".
const maxSimpleKey = 1000

// notText matches what some YAML reader would take for a number, a date, a boolean or null.
var notText = lazy.Regexp(`(?i)^(\.?[0-9][0-9_.:e+-]*|0[xob][0-9a-f_]+|[0-9]{4}-[0-9][0-9]?-[0-9].*|\.inf|\.nan|true|false|yes|no|on|off|y|n|null)$`)

// yamlScalar quotes text unless it reads back as itself. Go's escapes are all valid in YAML.
func yamlScalar(text string, inline bool) string {
	plain := text != "" && !strings.HasSuffix(text, " ") && !strings.HasSuffix(text, ":") && !strings.HasPrefix(text, "...") &&
		!strings.Contains(text, ": ") && !strings.Contains(text, " #") && (!inline || !strings.ContainsAny(text, ",[]{}:?"))
	for i, r := range text {
		plain = plain && strconv.IsPrint(r) && (i > 0 || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("./_($", r))
	}
	if plain && !notText.Get().MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

func writeText(text string) string {
	if text == "" {
		return ""
	}
	return " " + yamlScalar(text, false)
}

// writeBlock keeps code readable, line by line, where a literal block can hold it.
func writeBlock(text string) string {
	if !strings.Contains(text, "\n") || strings.TrimRight(text, " \t\n") != text ||
		strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && !strconv.IsPrint(r) }) {
		return writeText(text)
	}
	var block strings.Builder
	if strings.TrimLeft(text, " \t\n") == text {
		block.WriteString(" |-")
	} else {
		block.WriteString(" |2-")
	}
	for line := range strings.SplitSeq(text, "\n") {
		if block.WriteByte('\n'); line != "" {
			block.WriteString("  " + line)
		}
	}
	return block.String()
}

func writeList(items []string, indent string) string {
	var list strings.Builder
	for _, item := range items {
		list.WriteString("\n" + indent + "- " + yamlScalar(item, false))
	}
	return list.String()
}

func writeInlineList(items []string) string {
	if len(items) == 0 {
		return ""
	}
	written := make([]string, len(items))
	for i, item := range items {
		written[i] = yamlScalar(item, true)
	}
	return " [" + strings.Join(written, ", ") + "]"
}

func writeTriggers(t Triggers) string {
	var text string
	for i, items := range [][]string{t.Paths, t.Commands, t.Errors} {
		if len(items) > 0 {
			text += "\n  " + []string{"paths", "commands", "errors"}[i] + ":" + writeList(items, "    ")
		}
	}
	return text
}

// writeKey starts a line of a nested mapping.
func writeKey(key string) string {
	if key = yamlScalar(key, false); len(key) > maxSimpleKey {
		return "\n  ? " + key + "\n  : "
	}
	return "\n  " + key + ": "
}

func writeFacets(facets map[string]string) string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(facets)) {
		text.WriteString(writeKey(key) + yamlScalar(facets[key], false))
	}
	return text.String()
}

func writeMetadata(metadata json.RawMessage) string {
	if len(metadata) == 0 {
		return ""
	}
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(metadata))
	decoder.UseNumber()
	_ = decoder.Decode(&object) // Validate has checked that it is an object
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(object)) {
		text.WriteString(writeKey(key) + inlineValue(object[key]))
	}
	return text.String()
}

func inlineValue(value any) string {
	var parts []string
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		return yamlScalar(value, true)
	case []any:
		for _, item := range value {
			parts = append(parts, inlineValue(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			written := yamlScalar(key, true)
			if len(written) > maxSimpleKey {
				written = "? " + written + " "
			}
			parts = append(parts, written+": "+inlineValue(value[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(value)
}
