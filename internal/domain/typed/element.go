package typed

import (
	"slices"
	"strings"
)

// maxUnclosed bounds the searches for a closing tag that fail, each of which reads the rest of the text.
const maxUnclosed = 64

// element is a tagged block that opens a line, outside a code fence.
type element struct {
	name, attributes, inside, whole string
}

// isHarness reports whether the element's name or sender shows that a program put it there.
func (e element) isHarness() bool {
	parts := strings.FieldsFunc(strings.ToLower(e.name), func(r rune) bool { return r == '-' || r == '_' })
	if strings.Contains(e.attributes, " from=") || strings.Contains(e.attributes, " sender=") {
		return true
	}
	// People head the parts of their own prompts with plain names, such as <context> and <instructions>.
	if len(parts) == 1 && !slices.Contains([]string{"system", "preamble", "reminder", "notification"}, parts[0]) {
		return false
	}
	return slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(harnessWords[:], part) })
}

// replaceElements puts what replace returns in the place of each element.
func replaceElements(text string, replace func(element) string) string {
	if !strings.Contains(text, "</") {
		return text
	}
	var out strings.Builder
	fenced, unclosed := false, 0
	for text != "" {
		rest := strings.TrimLeft(text, " \t")
		if !fenced && unclosed < maxUnclosed && strings.HasPrefix(rest, "<") {
			if e, found := readElement(rest); found {
				out.WriteString(replace(e))
				text = rest[len(e.whole):]
				continue
			}
			unclosed++
		}
		if isFence(rest) {
			fenced = !fenced
		}
		line, _, ended := strings.Cut(text, "\n")
		if ended {
			line += "\n"
		}
		out.WriteString(line)
		text = text[len(line):]
	}
	return out.String()
}

// readElement reads the element with which text begins.
func readElement(text string) (element, bool) {
	tag, rest, found := strings.Cut(text[1:], ">")
	end := strings.IndexAny(tag+" ", " \t\r\n")
	if !found || end == 0 || strings.Trim(tag[:end], "-_") == "" {
		return element{}, false
	}
	e := element{name: tag[:end], attributes: tag[end:]}
	inside, after, closed := strings.Cut(rest, "</"+e.name+">")
	e.inside, e.whole = inside, text[:len(text)-len(after)]
	return e, closed
}

func isFence(line string) bool {
	return strings.HasPrefix(line, "```") && !strings.Contains(firstLine(line)[3:], "```") || strings.HasPrefix(line, "~~~")
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
