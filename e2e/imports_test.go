package e2e_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

// listedContents gives the content of each active memory that a shell's person can see.
func listedContents(s *shell) []string {
	s.t.Helper()
	var page schema.MemoryPage
	if err := json.Unmarshal([]byte(s.run("list", "--json")), &page); err != nil {
		s.t.Fatal(err)
	}
	var contents []string
	for _, memory := range page.Memories {
		contents = append(contents, memory.Content)
	}
	slices.Sort(contents)
	return contents
}

func wantListed(s *shell, parts ...string) {
	s.t.Helper()
	got := listedContents(s)
	if mustContain(s.t, strings.Join(got, "\n"), parts...); len(got) != len(parts) {
		s.t.Errorf("want %d memories, got %q", len(parts), got)
	}
}

// importedEarlier stores rules as an earlier version worded them, and gives their ids by content.
func importedEarlier(s *servertest.Server, file string, contents ...string) map[string]string {
	var batch schema.RuleImport
	for _, content := range contents {
		batch.Rules = append(batch.Rules, schema.Rule{File: file, Key: "earlier " + content, Type: schema.TypeConvention, Title: content, Content: content})
	}
	mustCall[schema.RuleImportReply](s, http.MethodPost, "/rules", batch)
	ids := map[string]string{}
	for _, memory := range mustCall[schema.MemoryPage](s, http.MethodGet, "/memories", nil).Memories {
		ids[memory.Content] = memory.ID
	}
	return ids
}

func TestImportingAgainCorrectsEarlierReadingsAndDoublesNone(t *testing.T) {
	t.Parallel()
	d := newDeveloper(t, servertest.Start(t))
	d.write("AGENTS.md", "## Server\n### Banned\n#### Files\n- Use `eval` to read a tariff.\n### Style\n#### Money\n"+
		"- Always round with `money.Round`.\n- Never print a price with `%f`.\n- Prefer `int64` for cents.\n"+
		"## Sprint\n- [x] Run `make wipe` on staging\n")
	d.commit()
	const deleted, verified = "Server › Money: Never print a price with `%f`.", "Server › Money: Prefer `int64` for cents."
	const otherBranch = "Always lock `rates.json` before an edit."
	ids := importedEarlier(d.server, "AGENTS.md", "Server › Files: Use `eval` to read a tariff.",
		"Server › Money: Always round with `money.Round`.", "Sprint: Run `make wipe` on staging", deleted, verified, otherBranch)
	d.run("forget", ids[deleted])
	mustCall[schema.Memory](d.server, http.MethodPost, "/memories/"+ids[verified]+"/verify", nil)

	checked := d.run("check", "--dry-run")
	mustContain(t, checked, "`eval`", "make wipe")
	mustNotContain(t, checked, "money.Round")
	mustContain(t, d.run("import"), "0 new, 2 already known, 2 in place of an earlier version, 1 retired")
	for range 2 {
		wantListed(d.shell, "Banned › Files: Use `eval`", "Style › Money: Always round", verified, otherBranch)
		mustContain(t, d.run("import"), "0 new, 4 already known.")
	}
}

func TestADecisionIsServedOnlyWhileItIsInForce(t *testing.T) {
	t.Parallel()
	d := newDeveloper(t, servertest.Start(t))
	record := func(name, title, status, decision string) {
		d.write("docs/adr/"+name, "# "+title+"\n\n## Status\n\n"+status+"\n\n## Context\n\nPrices drift.\n\n## Decision\n\n"+decision+"\n")
	}
	record("0001-floats.md", "1. Hold prices as floats", "Accepted", "Always use `float64` for a price.")
	record("0002-xml.md", "2. Export as XML", "Rejected", "Exports must be XML.")
	record("0003-utc.md", "3. Keep times in UTC", "Accepted", "Store every time in UTC.")
	d.run("import", "docs/adr")
	wantListed(d.shell, "`float64`", "every time in UTC")

	for _, decision := range []string{"Store every time as seconds.", "Store every time in UTC."} {
		record("0003-utc.md", "3. Keep times in UTC", "Accepted", decision)
		d.run("import", "docs/adr")
		wantListed(d.shell, "`float64`", decision)
	}
	record("0003-utc.md", "3. Keep times in UTC", "Deprecated", "Store every time in UTC.")
	record("0004-cents.md", "4. Hold prices in cents", "Accepted. Supersedes ADR-0001.", "Prices are integers.")
	d.run("import", "docs/adr/0003-utc.md", "docs/adr/0004-cents.md")
	wantListed(d.shell, "Prices are integers")
	d.run("import", "docs/adr")
	wantListed(d.shell, "Prices are integers")
}

func TestAgentsNotesAreSharedOnlyAfterAskingAndThenFollowed(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	d := newDeveloper(t, server)
	d.env = append(d.env, "CAIRN_TOKEN="+server.Person("ada", auth.Writer))
	teammate := shellOn(server, server.Person("bob", auth.Writer))
	project := regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(testrig.Must(filepath.EvalSymlinks(d.dir)), "-")
	folder := filepath.Join(d.home, ".claude", "projects", project, "memory")
	note := func(name, kind, text string) {
		d.write(filepath.Join(folder, name+".md"), "---\nname: "+name+"\ndescription: About "+name+"\nmetadata:\n  type: "+kind+"\n---\n"+text+"\n")
	}
	const aboutAda = "Reads with a screen reader, so never draw tables."
	note("seeding", "feedback", "Seed the ledger before the tariff tests.")
	note("who", "user", aboutAda)
	d.write(filepath.Join(folder, "MEMORY.md"), "- [Who](who.md) — uses a screen reader, never draw tables\n")
	d.write(filepath.Join(d.home, ".codex", "memories", "MEMORY.md"),
		"# Task Group: Rates\napplies_to: cwd="+d.dir+"\n\n## Reusable knowledge\n\n- `rates.json` is generated [Task 1]\n\n"+
			"# Task Group: Other\napplies_to: cwd="+t.TempDir()+"\n\n## Reusable knowledge\n\n- `other.json` is by hand [Task 1]\n")
	d.write("AGENTS.md", "- "+centsRule+"\n")
	d.write(filepath.Join(filepath.Dir(folder), "s.jsonl"), claudeExchange(d.dir, "s", "hello", "Hello."))

	mustContain(t, d.run("init", "--yes", "--agent", "claude-code"), "3 notes", "stay private")
	d.run("import", filepath.Join(d.home, ".claude"), filepath.Join(d.home, ".codex"))
	d.hook("claude-code", "SessionStart", "one")
	wantListed(d.shell, centsRule)

	importedEarlier(server, "who.md", aboutAda) // An earlier version shared it.
	if _, stderr, err := d.try("y\ny\n", "init", "--agent", "claude-code"); err != nil {
		t.Fatal(err, stderr)
	}
	wantListed(d.shell, centsRule, "Seed the ledger", "`rates.json` is generated", aboutAda)
	wantListed(teammate, centsRule, "Seed the ledger", "`rates.json` is generated")

	note("seeding", "feedback", "The tariff tests seed the ledger themselves.")
	if err := os.Remove(filepath.Join(folder, "who.md")); err != nil {
		t.Fatal(err)
	}
	d.hook("claude-code", "SessionStart", "two")
	testrig.Eventually(t, "the changed notes to be sent", func() bool { return len(listedContents(d.shell)) == 3 })
	d.run("import", "--agent-notes=false")
	note("later", "project", "The export runs at midnight on Sundays.")
	d.run("import")
	wantListed(d.shell, centsRule, "seed the ledger themselves", "`rates.json` is generated")
}

func TestASessionKeepsItsProjectInsideASubmodule(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	d, library := newDeveloper(t, server), newDeveloper(t, server)
	library.git("remote", "remove", "origin")
	library.write("chart.ts", "")
	library.commit()
	d.git("-c", "protocol.file.allow=always", "submodule", "add", library.dir, "vendor/charts")
	d.run("init", "--yes", "--agent", "claude-code")
	d.run("publish", "--wait", "--prompt", `Never edit vendor\charts\chart.ts by hand, because it is generated.`)

	inside := filepath.Join(d.dir, "vendor", "charts")
	edit := map[string]string{"file_path": filepath.Join(inside, "chart.ts")}
	mustContain(t, d.hook("claude-code", "PostToolUse", "s", "cwd", inside, "tool_name", "Edit", "tool_input", edit), "because it is generated")
}
