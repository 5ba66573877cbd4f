package rulefile

import (
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/pkg/schema"
)

func scopesAndTitles(d *Document) (got []string) {
	for _, rule := range d.Rules {
		got = append(got, string(rule.Scope)+"|"+rule.Title)
	}
	return got
}

func TestATypedNoteIsOneMemoryAndAUsersStaysPersonal(t *testing.T) {
	t.Parallel()
	const body = "Seed the ledger before the tariff tests.\n\n**Why:** they read real rates.\n\n- Never seed twice.\n"
	for head, scope := range map[string]schema.Scope{
		"type: feedback":       "",
		"type: user":           schema.ScopePersonal,
		"Type: \"User\" # who": schema.ScopePersonal,
		"metadata:\n  node_type: memory\n  type: user": schema.ScopePersonal,
	} {
		rules := read(t, "seeding.md", "---\nname: seeding\ndescription: \"Tariff tests need a seeded ledger\"\n"+head+"\n---\n\n"+body)
		if len(rules) != 1 || rules[0].Scope != scope || rules[0].Title != "Tariff tests need a seeded ledger" ||
			rules[0].Basis != schema.BasisClaimed || !strings.Contains(rules[0].Content, "they read real rates") {
			t.Errorf("%q: got %+v", head, rules)
		}
	}
}

func TestAnIndexSharesOnlyTheNotesWrittenInIt(t *testing.T) {
	t.Parallel()
	d, err := ReadClaudeNote("x/MEMORY.md", []byte("# Project memory\n\n- [Who](user_role.md) — never uses a mouse, has `RSI`\n"+
		"- user_hours.md: must leave at three\n\n## Build\n- Always run `make rates` before the tariff tests can pass.\n\n"+
		"## User preferences\n- Always answer in Finnish, and keep the answers short.\n"))
	want := []string{"|Always run `make rates` before the tariff tests can pass", "personal|Always answer in Finnish, and keep the answers short (User preferences)"}
	if err != nil || !slices.Equal(scopesAndTitles(d), want) {
		t.Errorf("got %q, %v", scopesAndTitles(d), err)
	}
}

func TestCodexNotesAreTakenByTheirFolder(t *testing.T) {
	t.Parallel()
	group := func(folders, fact string) string {
		return "# Task Group: Tariffs\nscope: rates\napplies_to: " + folders + "; reuse_rule=safe in /srv/ours too\n\n" +
			"## Task 1: Fix rounding, success\n\n### keywords\n\n- rates, `money.Round`, cents\n\n" +
			"## User preferences\n\n- when the user asks for a fix -> show the `" + fact + "` diff first [Task 1]\n\n" +
			"## Reusable knowledge\n\n- `" + fact + "` holds the rates [Task 1][Task 2]\n- Related skill: skills/rates/SKILL.md\n\n"
	}
	notes := group("cwd=/srv/other", "other.json") + group("cwd=/srv/ours-fork", "fork.json") + group("cwd=/srv/ours", "a.json") +
		group("cwd=/srv/other, /srv/x and cwd=`/srv/ours`", "b.json")
	d, err := ReadCodexNotes("x/MEMORY.md", []byte(notes), func(dir string) bool { return dir == "/srv/ours" })
	want := []string{
		"personal|When the user asks for a fix -> show the `a.json` diff first", "|`a.json` holds the rates",
		"personal|When the user asks for a fix -> show the `b.json` diff first", "|`b.json` holds the rates",
	}
	if err != nil || !slices.Equal(scopesAndTitles(d), want) {
		t.Errorf("got %q, %v", scopesAndTitles(d), err)
	}
}
