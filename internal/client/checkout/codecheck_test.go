package checkout

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/client/localgit"
	"github.com/cairn/cairn/internal/client/rulefile"
	"github.com/cairn/cairn/internal/domain/lesson"
	"github.com/cairn/cairn/pkg/schema"
)

func (c checkout) run(t *testing.T, args ...string) {
	t.Helper()
	if _, err := c.Output(t.Context(), append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...); err != nil {
		t.Fatal(err)
	}
}

// commit writes files, removing those given no content.
func (c checkout) commit(t *testing.T, files map[string]string) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(c.Dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if err == nil && content == "" {
			err = os.Remove(path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(content), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	c.run(t, "add", "--all")
	c.run(t, "commit", "--message=Change")
}

func TestFindings(t *testing.T) {
	t.Parallel()
	const kept, dropped, tax = "- Never log a card number.\n", "- Always round half to even.\n", "package tax // rates by region\n"
	c := checkout{localgit.Repo{Dir: t.TempDir()}}
	c.run(t, "init", "--initial-branch=main")
	c.commit(t, map[string]string{
		"pay/charge.go": "func chargeCard() {}\nfunc retryCharge() {}\n", "pay/old.go": "package old\n", "tax/rates.go": tax,
		"AGENTS.md": kept + dropped, ".gitignore": ".env\n",
	})
	c.commit(t, map[string]string{"pay/charge.go": "func chargeCard() {}\n", "pay/old.go": "", "tax/rates.go": "", "vat/rates.go": tax, "CHANGELOG.md": "retryCharge went"})
	c.commit(t, map[string]string{"vat/rates.go": "", "vat/table é.go": tax, "AGENTS.md": kept + "- Deploys wait for the night.\n"})
	imported := func(text string) schema.Memory {
		rules, _ := rulefile.Split("AGENTS.md", []byte(text))
		return schema.Memory{Content: rules[0].Content, Source: schema.SourceImport, Evidence: []schema.Evidence{{EventID: rules[0].Key, Source: lesson.FileSourcePrefix + "AGENTS.md"}}}
	}
	for _, test := range []struct {
		memory schema.Memory
		want   string
	}{
		{schema.Memory{Content: "Call `chargeCard` once."}, "| map[] []"},
		{schema.Memory{Content: "`retryCharge` in pay/charge.go sleeps."}, "the code no longer has retryCharge| map[] []"},
		{schema.Memory{Content: "Prefer `chargeCard` to `retryCharge`."}, "| map[] []"},
		{schema.Memory{Content: "It is slow.", AffectedFiles: []string{"pay/old.go"}}, "the code no longer has pay/old.go| map[] []"},
		{schema.Memory{Content: "Rates are in tax/rates.go."}, "| map[tax/rates.go:vat/table é.go] []"},
		{schema.Memory{Content: "Odd.", Source: schema.SourceManual, AffectedFiles: []string{"never.go"}}, "the code no longer has never.go| map[] []"},
		{schema.Memory{Content: "Keep it private.", Source: schema.SourceManual, AffectedFiles: []string{".env"}}, "none"},
		{schema.Memory{Content: "React's `useEffect` runs twice."}, "none"},
		{schema.Memory{Content: "`retryCharge` was removed on purpose."}, "none"},
		{schema.Memory{Content: "Deploys wait for the night."}, "| map[] [AGENTS.md]"},
		{imported(kept), "| map[] [AGENTS.md]"},
		{imported(dropped), "it is no longer in AGENTS.md| map[] []"},
	} {
		report, err := Check(t.Context(), c.Dir, []schema.Memory{test.memory})
		got := "none"
		for _, f := range report.Findings {
			got = fmt.Sprintf("%s| %v %v", f.Gone, f.Renames, f.RuleFiles)
		}
		if got != test.want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", test.memory.Content, got, err, test.want)
		}
	}
	if err := RequireDefaultBranch(t.Context(), c.Dir); err != nil {
		t.Error(err)
	}
	c.run(t, "switch", "--create", "feature")
	if err := RequireDefaultBranch(t.Context(), c.Dir); err == nil || !strings.Contains(err.Error(), "main") {
		t.Errorf("on a feature branch: %v", err)
	}
}
