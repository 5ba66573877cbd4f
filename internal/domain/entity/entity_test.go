package entity

import (
	"slices"
	"strings"
	"testing"
)

func TestExtract(t *testing.T) {
	t.Parallel()
	for text, want := range map[string][]string{
		"Edit ./src/billing/charge.go:41, then run it.":             {"src/billing/charge.go"},
		"Call `flush()` before parseHeader, e.g. in retry_loop.":    {"flush", "parseHeader", "retry_loop"},
		"Pin @acme/ui@2.1.0 and github.com/jackc/pgx/v5 on GitHub.": {"@acme/ui", "github.com/jackc/pgx/v5"},
		"Use `errors.As(err, &target)` and/or std::move in v1.2.3":  {"errors.As", "std::move"},
		"Run `make test-pay`; it reads the Makefile and `redis`.":   {"Makefile", "redis"},
		"See https://example.com/a/b.html or mail ops@example.com":  nil,
		"配置在config.yaml里":                                           {"config.yaml"},
		"It returns `nil` at 10:30. Config.yaml is config.yaml.":    {"Config.yaml"},
	} {
		if got := Extract(text); !slices.Equal(got, want) {
			t.Errorf("Extract(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestSame(t *testing.T) {
	t.Parallel()
	for pair, want := range map[[2]string]bool{
		{"src/charge.go", "Charge.go"}: true, {"client.Flush", "flush()"}: true, {`src\a.go`, "./src/a.go"}: true,
		{"src/recharge.go", "charge.go"}: false, {"charge.go", "go"}: false, {"a.go", ""}: false,
		{"Log", "repo.Log"}: true, {"build.log", "log"}: false,
	} {
		if got := Same(pair[0], pair[1]); got != want {
			t.Errorf("Same(%q, %q) = %v", pair[0], pair[1], got)
		}
	}
}

func TestIsFile(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]bool{
		"build.log": true, "App.tsx": true, "README.MD": true, "img/logo.PNG": true, "Makefile": true,
		"repo.Log": false, "c.JSON": false, "mu.Lock": false, "console.log": false, "process.env": false, ".go": false,
	} {
		if got := IsFile(name); got != want {
			t.Errorf("IsFile(%q) = %v", name, got)
		}
	}
}

func FuzzExtract(f *testing.F) {
	f.Add("`a.b` ./x/y.go:1 @a/b@1 `` `\n` .. ::")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range Extract(text) {
			if name == "" || !strings.Contains(text, name) {
				t.Fatalf("Extract(%q) gave %q, which it does not hold", text, name)
			}
		}
	})
}

func TestAWindowsPathIsGivenWithSlashes(t *testing.T) {
	for text, want := range map[string]string{
		`Regenerate web\gen\rates.ts first.`: "web/gen/rates.ts",
		"Run `.\\tools\\seed.ps1`":           "tools/seed.ps1",
		`It is in "web\\gen\\rates.ts"`:      "web/gen/rates.ts",
		"Keep out of `src\\legacy\\`":        "src/legacy",
		"Extend `App\\Models\\Tariff`":       `App\Models\Tariff`,
	} {
		if got := Extract(text); len(got) != 1 || got[0] != want {
			t.Errorf("%s: got %q", text, got)
		}
	}
}
