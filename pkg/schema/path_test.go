package schema

import (
	"regexp"
	"strings"
	"testing"
)

func TestMemoryPath(t *testing.T) {
	for title, want := range map[string]string{
		"Don't retry the Größe check in café.go": "dont-retry-the-grosse-check-in-cafe-go",
		"../../x":                           "x",
		"🎉🎉":                                "memory-" + shortHash("🎉🎉"),
		"API の再試行は禁止":                       "api-" + shortHash("API の再試行は禁止"),
		"README":                            "readme-memory",
		"COM1":                              "com1-memory",
		strings.Repeat("x", 500):            strings.Repeat("x", 60),
		strings.Repeat("twelve chars ", 40): strings.Repeat("twelve-chars-", 4) + "twelve",
	} {
		m := Memory{Title: title, Type: TypeDependency, Category: "ci_cd"}
		if got := MemoryPath("kb", m, false, 0); got != "kb/dependencies/ci_cd/"+want+".md" {
			t.Errorf("%.20q gave %s", title, got)
		}
	}
}

func FuzzMemoryPath(f *testing.F) {
	f.Add("../../x", "../.git")
	f.Add("\x00\xff -", "")
	safe := regexp.MustCompile(`^kb/successes/[a-z0-9_][a-z0-9_-]{0,70}/([0-9a-f]{2}/)?[a-z0-9_][a-z0-9_-]{0,80}\.md$`)
	f.Fuzz(func(t *testing.T, title, category string) {
		m, seen := Memory{ID: "m1", Title: title, Type: TypeSuccess, Category: category}, map[string]bool{}
		for attempt := range 3 {
			for _, full := range []bool{false, true} {
				path := MemoryPath("kb", m, full, attempt)
				if !safe.MatchString(path) || seen[path] || full != (strings.Count(path, "/") == 4) {
					t.Fatalf("attempt %d gave %q", attempt, path)
				}
				seen[path] = true
			}
		}
	})
}
