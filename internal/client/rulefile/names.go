package rulefile

import (
	"path"
	"slices"
	"strings"
)

// IsMarkdown reports whether a file's name marks it as Markdown or as a rule file.
func IsMarkdown(name string) bool {
	return IsRuleFile(name) || slices.Contains([]string{".md", ".mdc", ".markdown"}, path.Ext(canonical(name)))
}

// IsRuleFile reports whether some coding agent reads instructions from this slash-separated path.
func IsRuleFile(name string) bool {
	name = "/" + canonical(name)
	switch path.Base(name) {
	case "agents.md", "agents.override.md", "claude.md", "gemini.md", "copilot-instructions.md", ".cursorrules", ".windsurfrules":
		return true
	}
	inRules := strings.Contains(name, "/.cursor/rules/") || strings.Contains(name, "/.claude/rules/") || strings.Contains(name, "/.github/instructions/")
	return path.Ext(name) == ".mdc" || inRules && path.Ext(name) == ".md"
}

// Folder gives the folder that a rule file governs: "" for the whole repository, and for a plain note.
func Folder(name string) string {
	if !IsRuleFile(name) {
		return ""
	}
	parts := strings.Split(name, "/")
	end := slices.IndexFunc(parts, func(part string) bool { return part == ".cursor" || part == ".claude" || part == ".github" })
	if end < 0 {
		end = len(parts) - 1
	}
	return strings.Join(parts[:end], "/")
}

// canonical ignores case, and the ".txt" that Notepad and browsers add to a name.
func canonical(name string) string {
	return strings.TrimSuffix(strings.ToLower(name), ".txt")
}
