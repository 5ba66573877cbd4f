// Package entity finds the files, symbols and packages that a text names.
package entity

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

const (
	// MaxPerText bounds how many entities Extract returns.
	MaxPerText = 64
	maxLength  = 200
)

// Extract returns the entities that text names, once each and in order of appearance.
// They are as they were written, except that a path has forward slashes.
func Extract(text string) []string {
	var found []string
	seen := map[string]bool{}
	add := func(name string) {
		if key := Key(name); !seen[key] && len(found) < MaxPerText {
			seen[key] = true
			found = append(found, name)
		}
	}
	for rest := text; rest != "" && len(found) < MaxPerText; {
		var before, quoted string
		before, quoted, rest = cutCodeSpan(rest)
		scan(before, add)
		if name := clean(strings.TrimSuffix(quoted, "()")); isQuotedName(name) {
			add(name)
		} else {
			scan(quoted, add)
		}
	}
	return found
}

// Key returns the form under which two spellings of one entity are equal.
func Key(name string) string {
	name = strings.TrimSuffix(strings.TrimSpace(name), "()")
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "./"))
}

// Same reports whether two names can mean one entity: they are equal, or one is the other with a folder, package or
// receiver in front.
func Same(a, b string) bool {
	long, short, written := Key(a), Key(b), a
	if len(long) < len(short) {
		long, short, written = short, long, b
	}
	qualifier, ok := strings.CutSuffix(long, short)
	if !ok || short == "" {
		return false
	}
	return qualifier == "" || strings.HasSuffix(qualifier, "/") || strings.HasSuffix(qualifier, "::") ||
		strings.HasSuffix(qualifier, ".") && !IsFile(strings.TrimSpace(written))
}

// IsFile reports whether name ends in a well-known file extension or is a well-known file name.
func IsFile(name string) bool {
	base := path.Base(name)
	switch base {
	case "Makefile", "Dockerfile", "Gemfile", "Rakefile", "Procfile", "Jenkinsfile", "Justfile", "CODEOWNERS",
		".gitignore", ".gitattributes", ".dockerignore", ".editorconfig", ".npmrc", ".nvmrc", ".env":
		return true
	}
	if isMember(name) {
		return false
	}
	switch strings.ToLower(strings.TrimPrefix(path.Ext(base), ".")) {
	case "go", "mod", "sum", "work", "py", "pyi", "ipynb", "js", "jsx", "mjs", "cjs", "ts", "tsx", "vue", "svelte", "rs",
		"java", "kt", "kts", "gradle", "scala", "rb", "php", "cs", "csproj", "swift", "c", "h", "cc", "cpp", "hpp", "ex",
		"exs", "dart", "lua", "sh", "bash", "ps1", "sql", "proto", "graphql", "prisma", "tf", "html", "css", "scss", "md",
		"mdx", "mdc", "rst", "txt", "json", "jsonl", "yaml", "yml", "toml", "xml", "ini", "cfg", "conf", "env", "lock",
		"csv", "log", "svg", "png":
		return base[0] != '.' || strings.Count(base, ".") > 1
	}
	return false
}

// isMember tells repo.Log and c.JSON from files, whose extension has capitals only in a path or a name such as README.MD.
func isMember(name string) bool {
	switch name {
	case "console.log", "process.env", "import.meta.env":
		return true
	}
	extension := path.Ext(name)
	return extension != strings.ToLower(extension) && name != strings.ToUpper(name) && !strings.ContainsAny(name, `/\`)
}

// cutCodeSpan splits text around its first span in backticks that stays on one line.
func cutCodeSpan(text string) (before, quoted, rest string) {
	before, rest, _ = strings.Cut(text, "`")
	if end := strings.IndexAny(rest, "`\n"); end >= 0 && rest[end] == '`' {
		return before, rest[:end], rest[end+1:]
	}
	return before, "", rest
}

// scan passes on each word of text that is shaped like code.
func scan(text string, add func(string)) {
	for chunk := range strings.FieldsSeq(text) {
		if strings.Contains(chunk, "://") {
			continue
		}
		for word := range strings.FieldsFuncSeq(chunk, func(r rune) bool { return !isNameRune(r) }) {
			name := clean(word)
			if plausible(name) && (looksLikeCode(name) || strings.Contains(chunk, name+"()")) {
				add(name)
			}
		}
	}
}

func isNameRune(r rune) bool {
	return r < 0x2E80 && (unicode.IsLetter(r) || unicode.IsDigit(r)) || strings.ContainsRune(`_-./\@:`, r)
}

// clean drops the punctuation, line number or version that follows a name.
func clean(word string) string {
	name := strings.TrimLeft(strings.TrimRight(word, `./\:-`), ":")
	if colon := strings.IndexByte(name, ':'); colon > 0 && strings.Trim(name[colon:], ":-0123456789") == "" {
		name = name[:colon]
	}
	if at := strings.LastIndexByte(name, '@'); at > 0 && strings.Trim(name[at:], "@v.0123456789") == "" {
		name = name[:at]
	}
	return strings.TrimPrefix(Slashed(name), "./")
}

// Slashed gives a Windows path, or glob, with forward slashes. It leaves alone other names that have backslashes:
// a PHP class, a regular expression, or a glob that escapes its brackets.
func Slashed(name string) string {
	if !strings.Contains(name, `\`) || strings.Contains(name, `\[`) || strings.Contains(name, `\{`) || name[0] == '\\' {
		return name
	}
	slashed := strings.ReplaceAll(strings.ReplaceAll(name, `\\`, `\`), `\`, "/")
	first, _, _ := strings.Cut(slashed, "/")
	if IsFile(slashed) || isSourceFolder(first) || first == "." || strings.HasSuffix(slashed, "/**") {
		return slashed
	}
	return name
}

func plausible(name string) bool {
	return len(name) >= 2 && len(name) <= maxLength && name[0] != '-' && strings.LastIndexByte(name, '@') <= 0 &&
		strings.ContainsFunc(name, unicode.IsLetter) && !unicode.IsDigit(rune(name[0])) ||
		len(name) <= maxLength && IsFile(name)
}

// isQuotedName accepts a plain word too, since its author marked it as code.
func isQuotedName(name string) bool {
	switch strings.ToLower(name) {
	case "true", "false", "nil", "null", "none", "undefined", "if", "else", "for", "return":
		return false
	}
	return plausible(name) && !strings.Contains(name, "://") && !strings.ContainsFunc(name, func(r rune) bool { return !isNameRune(r) })
}

func looksLikeCode(name string) bool {
	switch {
	case IsFile(name), strings.Contains(name, "::"), strings.Contains(strings.Trim(name, "_"), "_"):
		return true
	case strings.Contains(name, "/"):
		first, _, _ := strings.Cut(name, "/")
		return strings.ContainsAny(first, "@.") || strings.Count(name, "/") > 1 && name == strings.ToLower(name) || isSourceFolder(first)
	case strings.Contains(name, "."):
		parts := strings.Split(name, ".") // Not "e.g" or "v1.2".
		return len(name) > 2*len(parts) && !slices.ContainsFunc(parts, func(p string) bool { return p == "" || unicode.IsDigit(rune(p[0])) })
	}
	return isCamelCase(name)
}

func isSourceFolder(name string) bool {
	switch name {
	case "src", "lib", "cmd", "pkg", "internal", "app", "apps", "packages", "services", "tests", "docs", "scripts":
		return true
	}
	return false
}

func isCamelCase(name string) bool {
	for i := 2; i < len(name); i++ {
		if unicode.IsLower(rune(name[i-1])) && unicode.IsUpper(rune(name[i])) && name[i] < 0x80 && name[i-1] < 0x80 {
			return !isProductName(name)
		}
	}
	return false
}

// isProductName lists everyday names that only look like identifiers.
func isProductName(name string) bool {
	switch name {
	case "GitHub", "GitLab", "JavaScript", "TypeScript", "PostgreSQL", "MySQL", "macOS", "YouTube", "OpenAI", "LinkedIn":
		return true
	}
	return false
}
