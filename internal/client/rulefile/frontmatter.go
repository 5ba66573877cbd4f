package rulefile

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/cairn/cairn/internal/lib/lazy"
)

var frontMatterKey = lazy.Regexp(`^\s*["']?([A-Za-z_][\w-]*)["']?\s*[:=]\s*(.*)$`)

// frontMatter holds the lines of each value, by its key in lower case, at whatever depth that stands.
type frontMatter map[string][]string

// text gives a key's value on one line, without its quotes.
func (f frontMatter) text(key string) string {
	value := strings.Join(f[key], " ")
	if unquoted, err := strconv.Unquote(value); err == nil {
		return strings.TrimSpace(unquoted)
	}
	return strings.Trim(strings.TrimLeft(value, ">|-"), " \t\"'“”‘’")
}

func (f frontMatter) globs() []string {
	var globs []string
	for _, value := range slices.Concat(f["globs"], f["glob"], f["applyto"], f["paths"]) {
		globs = append(globs, splitGlobs(value)...)
	}
	return globs
}

// cutFrontMatter returns a file's front matter, and the text after it. It is read by hand because Cursor writes
// lines such as `globs: *.ts`, which are not YAML.
func cutFrontMatter(lines []string) (fields frontMatter, body []string) {
	start := slices.IndexFunc(lines, func(line string) bool { return !isBlank(line) })
	if start < 0 || !isFrontMatterFence(lines[start]) {
		return nil, lines
	}
	fields, key := frontMatter{}, ""
	for i := start + 1; i < len(lines); i++ {
		line := strings.TrimSpace(lines[i])
		value := strings.TrimPrefix(line, "- ")
		switch match := frontMatterKey.Get().FindStringSubmatch(line); {
		case isFrontMatterFence(line) || line == "...":
			return fields, lines[i+1:]
		case match != nil:
			key, value = strings.ToLower(match[1]), match[2]
		case line == "", line[0] == '#' && nextIsKey(lines[i+1:]):
			continue
		case key == "":
			return nil, lines // A horizontal rule, not front matter.
		case value == line && indentOf(lines[i]) == 0 && line != "]":
			return fields, lines[i:] // The closing fence was forgotten.
		}
		if value != "" {
			fields[key] = append(fields[key], value)
		}
	}
	return fields, nil
}

// word gives a value that is one word, in lower case and without a comment after it.
func (f frontMatter) word(key string) string {
	word, _, _ := strings.Cut(f.text(key), " #")
	return strings.ToLower(strings.Trim(word, " \t\"'“”‘’,;"))
}

// nextIsKey tells a comment inside front matter from the heading after one that was never closed.
func nextIsKey(lines []string) bool {
	return len(lines) > 0 && (frontMatterKey.Get().MatchString(lines[0]) || isFrontMatterFence(lines[0]))
}

func isFrontMatterFence(line string) bool {
	line = strings.TrimSpace(line)
	return len(line) >= 3 && strings.Trim(line, "-") == "" || line == "+++"
}

// splitGlobs splits at commas, but not those inside braces.
func splitGlobs(value string) []string {
	value, _, _ = strings.Cut(value, " #")
	value = strings.TrimSpace(value)
	if strings.HasPrefix(value, "[") || value == "]" {
		value = strings.TrimSuffix(strings.TrimPrefix(value, "["), "]")
	}
	var globs []string
	depth := 0
	for _, glob := range strings.FieldsFunc(value, func(r rune) bool {
		switch r {
		case '{':
			depth++
		case '}':
			depth--
		}
		return r == ',' && depth <= 0
	}) {
		if glob = strings.Trim(glob, " \t\"'“”‘’"); glob != "" && glob != "null" && glob != "~" {
			globs = append(globs, glob)
		}
	}
	return globs
}

// triggers places a file's globs under its folder. A glob that matches everything narrows nothing, and is left out.
func triggers(folder string, globs []string) []string {
	var paths []string
	for _, glob := range globs {
		glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/")
		switch {
		case strings.Trim(glob, "*/.") == "" || glob[0] == '!':
			continue
		case strings.HasSuffix(glob, "/"):
			glob += "**"
		case !strings.Contains(glob, "/"):
			glob = "**/" + glob
		}
		if !strings.HasPrefix(glob, folder+"/") {
			glob = path.Join(EscapeGlob(folder), glob)
		}
		paths = append(paths, glob)
	}
	if len(paths) == 0 && folder != "" {
		return []string{EscapeGlob(folder) + "/**"}
	}
	return paths
}

// EscapeGlob gives a glob that matches only this path, even one like "app/[id]".
func EscapeGlob(name string) string {
	var out strings.Builder
	for _, r := range name {
		if strings.ContainsRune(`*?[]{}\`, r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}
