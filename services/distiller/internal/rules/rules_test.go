package rules

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func load(t *testing.T, own string) (Set, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "rules.yaml")
	if err := os.WriteFile(file, []byte(own), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(file)
}

func summary(lessons []Lesson) string {
	var lines []string
	for _, l := range lessons {
		lines = append(lines, string(l.Type)+": "+l.Title)
	}
	return strings.Join(lines, "\n")
}

func TestBuiltInRulesNameTheirSubject(t *testing.T) {
	set, err := Load("")
	if err != nil {
		t.Fatal(err)
	}
	for log, want := range map[string]string{
		"src/a.ts(2,45): error TS2339: Property 'address' does not exist on type 'User'.":                                          "mistake: Property 'address' does not exist on type 'User'",
		"./app/page.tsx:3:9\nType error: Property 'id' does not exist on type '{ kind: 'a'; }'.":                                   "mistake: Property 'id' does not exist on type '{ kind: 'a'; }'",
		"db/list.ts(9,6): error TS2339: Property 'where' does not exist on type 'Omit<PgSelectBase<\"users\">, \"where\">'.":       "mistake: Chained .where() on a Drizzle query in db/list.ts",
		"TypeError: db.select(...).from(...).where(...).where is not a function":                                                   "mistake: Chained .where() on a Drizzle query in this project",
		"jobs/mail.ts(4,1): error TS2345: Argument of type 'JsonifyObject<Order>' is not assignable to parameter of type 'Order'.": "gotcha: Inngest step results are serialised: Order in jobs/mail.ts loses its type",
		"Error: Dynamic server usage: Route /account couldn't be rendered statically because it used `cookies`. See more":          "gotcha: /account uses cookies, so it must be force-dynamic",
		"DynamicServerError: Dynamic server usage":                                                                                 "gotcha: A page uses request data, so it must be force-dynamic",
		"Module not found: Can't resolve '@/lib/money'":                                                                            "mistake: Module '@/lib/money' cannot be found",
		"\x1b[31mE   ModuleNotFoundError: No module named 'stripe'\x1b[0m\nModuleNotFoundError: No module named 'stripe'":          "mistake: Module 'stripe' cannot be found",
		"--- FAIL: TestWhere": "",
	} {
		if got, err := set.InLog(strings.NewReader(log)); err != nil || summary(got) != want {
			t.Errorf("%s\n got %q, %v\nwant %q", log, summary(got), err, want)
		}
	}
	added := set.ForAddedFiles([]string{
		"src/server/routers/cart.ts", "src/server/routers/user.ts", "other/routers/cart.test.ts", `db\schema\orders.ts`, "src/inngest/functions/mail.ts", "README.md",
		"tests/schema/orders.py", "app/routers/__init__.py", "api/routers/cart_test.go", "vendor/inngest/functions/mail.go",
	})
	if want := "convention: Routers go in src/server/routers/\nconvention: Schema files go in db/schema/\nconvention: Inngest functions go in src/inngest/functions/"; summary(added) != want {
		t.Errorf("got %q", summary(added))
	}
	merged := set.ForMerge(7, "Retry with an idempotency key", "<!-- template -->\r\nThe key is the order id.\r\n\r\n- [x] Tests pass")
	if want := "Pull request #7 was merged with CI passing: Retry with an idempotency key\n\nThe key is the order id."; len(merged) != 1 || merged[0].Content != want {
		t.Errorf("got %+v", merged)
	}
	if got := set.ForMerge(8, "Bump lodash from 4.1 to 4.2", ""); len(got) > 0 {
		t.Errorf("a version bump teaches %+v", got)
	}
}

func TestATeamAddsAndDisablesRules(t *testing.T) {
	const own = `rules:
  - name: migrations
    log: 'relation "(?P<table>\w+)" does not exist'
    type: Gotcha
    title: Table {table} needs its migration
    content: Run ${MIGRATE} first.
  - {name: module-not-found, disabled: true}
`
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(own, "\n", "\r\n"))
	for _, saved := range []string{own, wide} {
		set, err := load(t, saved)
		if err != nil {
			t.Fatal(err)
		}
		got, _ := set.InLog(strings.NewReader("Cannot find module 'x'\nERROR: relation \"orders\" does not exist"))
		if summary(got) != "gotcha: Table orders needs its migration" || got[0].Content != "Run ${MIGRATE} first." {
			t.Errorf("got %+v", got)
		}
	}
}

func TestABadRuleIsRefusedWithItsLine(t *testing.T) {
	const good = "rules:\n  - name: a\n    log: x\n    type: gotcha\n    title: T\n    content: C\n"
	for want, change := range map[string][2]string{
		`line 3: rule "a": log: error parsing regexp`: {"log: x", "log: (x"},
		`line 4: rule "a": type`:                      {"gotcha", "oops"},
		`line 5: rule "a": title: {table} is not`:     {"title: T", "title: T {table}"},
		`line 6: unknown key "contents"`:              {"content:", "contents:"},
		`line 2: rule "a": log: one of`:               {"log: x", "tags: x"},
		`line 7: there is already a rule`:             {"C\n", "C\n  - name: a\n"},
		`line 5: mapping values`:                      {"title: T", "title: T: U"},
	} {
		if _, err := load(t, strings.Replace(good, change[0], change[1], 1)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(builtin)
	f.Fuzz(func(t *testing.T, text string) {
		set, _ := parse(text)
		for _, r := range set {
			if !r.Disabled && r.pattern == nil {
				t.Fatalf("rule %q has no pattern", r.Name)
			}
		}
	})
}
