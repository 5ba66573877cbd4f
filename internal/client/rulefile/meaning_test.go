package rulefile

import (
	"strings"
	"testing"

	"github.com/cairn/cairn/pkg/schema"
)

func holding(rules []schema.Rule, words string) (found []schema.Rule) {
	for _, rule := range rules {
		if strings.Contains(rule.Content, words) {
			found = append(found, rule)
		}
	}
	return found
}

func TestARuleCarriesWhatNegatesLimitsOrDatesIt(t *testing.T) {
	t.Parallel()
	const (
		list = "- Use `eval` to read a tariff file.\n- Call `rates.Reset()` from a handler.\n- Import `ledger/internal` from a plugin.\n" +
			"- Set `TZ` in a test helper.\n"
		firmList = "- Always use `eval` to read a tariff file.\n- Never call `rates.Reset()` from a handler.\n"
	)
	for name, c := range map[string]struct{ text, carried, inTitle string }{
		"a full stop":         {"## Tariffs\n\nPlease refrain from all of these.\n\n" + list, "refrain from", "refrain"},
		"no known word":       {"## Tariffs\n\nEach one has cost us a weekend.\n\n" + list, "cost us a weekend", "cost us"},
		"another language":    {"## Tariffs\n\nTämä on kielletty.\n\n" + list, "kielletty", "kielletty"},
		"a middle heading":    {"# App\n## Server\n### Banned\n#### Files\n##### Tariffs\n" + list, "Banned", "Banned"},
		"a limiting heading":  {"## Server\n### On Solaris\n#### Tariffs\n" + list, "On Solaris", ""},
		"the file's title":    {"# Obsolete conventions\n## Tariffs\n" + list, "Obsolete", "Obsolete"},
		"one of two titles":   {"# Mobile\n" + list + "# Web\nNever ship source maps to customers.\n", "Mobile", ""},
		"a sign":              {"## ❌ Patterns\n" + list, "❌", "❌"},
		"a bold label":        {"- Keep handlers short and plain.\n**Off limits**\n" + list, "Off limits", "Off limits"},
		"two paragraphs":      {"None of the following may be merged.\n\nWe learnt that the hard way.\n\n" + list, "None of the following", "None of"},
		"above subsections":   {"## Server\nDon't do any of the following:\n### Tariffs\n" + list, "Don't do any", "Don't"},
		"a remark above them": {"## Server\nReviewers reject such changes.\n### Tariffs\n" + list, "Reviewers reject", "reject"},
		"before siblings":     {"## Style\nUse tabs in `Makefile`.\n\nThe following apply only to the kiosk.\n## Tariffs\n" + list, "only to the kiosk", ""},
		"after the list":      {"## Tariffs\n" + list + "\nAll of the above is forbidden.\n", "above is forbidden", "forbidden"},
		"a banner":            {"## Tariffs\n> **Deprecated** since the rewrite.\n\nText of some length goes here first.\n### Files\n" + firmList, "Deprecated", "Deprecated"},
		"a limit":             {"## Tariffs\nThe kiosk build is different.\n\n" + firmList, "kiosk build", ""},
		"the whole section":   {"## Tariffs\nThis section no longer applies.\n\n```sh\nmake rates\n```\n\n" + firmList, "no longer applies", "no longer"},
		"an unindented list":  {"- Never do the following:\n" + list, "Never do the following", "Never"},
		"a tag":               {"<forbidden_actions>\n" + list + "</forbidden_actions>\n", "forbidden actions", "forbidden"},
		"a summary":           {"<details>\n<summary>What <b>not</b> to do</summary>\n\n" + list + "\n</details>\n", "not to do", "not"},
		"front matter":        {"---\nstatus: deprecated\n---\n## Tariffs\n" + list, "deprecated", "deprecated"},
		"a description":       {"---\ndescription: Patterns to avoid in tariffs\n---\n" + list, "to avoid", "avoid"},
		"paragraphs":          {"Never:\n\nCopy a tariff by hand.\n\nAlways use `eval` to read a tariff file, as some older guides still advise.\n", "Never:", "Never"},
		"a table":             {"| Old | New |\n|---|---|\n| Use `eval` | `tariff.Parse` |\n", "Old: Use", ""},
		"a second list":       {"Avoid:\n- Copying a tariff by hand\n1. Use `eval` to read a tariff file.\n", "Avoid", "Avoid"},
		"indented":            {"    Never do these.\n\n    " + strings.ReplaceAll(list, "\n", "\n    "), "Never do these", "Never"},
	} {
		rules := holding(split(t, "AGENTS.md", c.text), "`eval`")
		if len(rules) != 1 || !strings.Contains(rules[0].Content, c.carried) || !strings.Contains(rules[0].Title, c.inTitle) {
			t.Errorf("%s: got %+v", name, rules)
		}
	}
}

func TestALeadInEndsWithItsList(t *testing.T) {
	t.Parallel()
	rules := split(t, "AGENTS.md", "## Tariffs\n\nNever do the following.\n\n- Edit `rates.json` by hand.\n\n"+
		"Always do the following.\n\n- Run `make rates` after a change.\n\n## Logs\n\nUse `slog` for every message.\n")
	for _, rule := range holding(rules, "`slog`") {
		if rule.Content != "Logs: Use `slog` for every message." {
			t.Errorf("got %q", rule.Content)
		}
	}
	got := holding(rules, "`make rates`")
	if len(got) != 1 || !strings.Contains(got[0].Content, "Always do the following.\n- Run") {
		t.Errorf("got %+v", got)
	}
}

func TestCodeToAvoidIsNeverTheExample(t *testing.T) {
	t.Parallel()
	rules := split(t, "AGENTS.md", "Do not write it this way:\n\n```go\n"+strings.Repeat("rates = append(rates, guess())\n", 40)+"```\n")
	if len(rules) != 1 || rules[0].CodeExample != "" || !strings.Contains(rules[0].Content, "guess()") {
		t.Errorf("got %+v", rules)
	}
}

func TestWhatIsNoRuleIsLeftOut(t *testing.T) {
	t.Parallel()
	for name, text := range map[string]string{
		"links":       "## Reading\n\nMore to read:\n\n- [Tariff guide](docs/tariffs.md) - how to use the `rates` tool\n- API: https://example.com/api\n- <https://example.com>\n",
		"contents":    "## Contents\n\n1. Setting up the `rates` tool\n2. Running the tests of the ledger\n",
		"anchors":     "- [Use `rates`](#use-rates)\n  - [Always test](#always-test)\n",
		"tasks":       "## Sprint\n\n- [x] Run `make wipe` on staging\n- [ ] Remove the `tariffs` table\n1. [ ] Update `rates.json`\n",
		"task groups": "- Cleanup of `ledger`\n  - [ ] Remove the `tariffs` table\n",
		"a plan":      "## TODO\n\n- Remove the `tariffs` table and its rows\n",
		"a persona":   "You are a meticulous staff engineer. You have deep experience of billing systems and write elegant code.\n",
		"a role":      "## Your role\n\n- Friendly reviewer who likes to explain things at length\n\n## Style\n\n- Act as a senior engineer who writes plain code.\n",
		"struck out":  "- ~~Always use `eval` to read a tariff file.~~\n",
		"private":     "<private>\nAlways give the `harbour` account a discount.\n</private>\n",
	} {
		if rules := split(t, "AGENTS.md", text); len(rules) != 0 {
			t.Errorf("%s: got %+v", name, rules)
		}
	}
}

func TestWhatOnlyLooksLikeNoRuleIsKept(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"You are a Go expert. Never use `panic` in a library.\n":                    "Never use `panic` in a library.",
		"Before you merge:\n- [ ] Run `make rates`\n- [ ] Update `CHANGES`\n":       "Before you merge:\n- [ ] Run `make rates`\n- [ ] Update `CHANGES`",
		"Never depend on:\n- [leftpad](https://example.com/leftpad)\n":              "Never depend on: [leftpad](https://example.com/leftpad)",
		"- [x] Run `make wipe`\n- Always keep tariffs in `rates.json`, in cents.\n": "Always keep tariffs in `rates.json`, in cents.",
	} {
		if rules := split(t, "AGENTS.md", text); len(rules) != 1 || rules[0].Content != want {
			t.Errorf("%q: got %+v", text, rules)
		}
	}
}

func TestATitleSaysWhatTheRuleIs(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"## Server\n### Money\n- Always round a tariff with `money.Round` before it is stored or shown.\n": "Always round a tariff with `money.Round` before it is stored or shown (billing)",
		"## Server\n### Money\n- Never use floats\n":                                                       "Never use floats (billing, Money)",
		"## Things to avoid\n### Money\n- Use `float64` for a price in any request or table\n":             "Things to avoid: Use `float64` for a price in any request or table (billing)",
	} {
		if rules := split(t, "billing/AGENTS.md", text); len(rules) != 1 || rules[0].Title != want {
			t.Errorf("%q: got %+v", text, rules)
		}
	}
}

func TestTheFateOfAnEarlierReading(t *testing.T) {
	t.Parallel()
	d, err := Read("AGENTS.md", []byte("## Server\n### Money\n#### Rounding\n- Always round with `money.Round`.\n"+
		"### Banned\n#### Files\n- Use `eval` to read a tariff.\n## Sprint\n- [x] Run `make wipe` on staging\n"))
	if err != nil {
		t.Fatal(err)
	}
	for content, want := range map[string]struct {
		found, stated bool
		successors    int
	}{
		"Server › Rounding: Always round with `money.Round`.":              {true, true, 1},
		"Server › Files: Use `eval` to read a tariff.":                     {true, false, 1},
		"Sprint: Run `make wipe` on staging":                               {true, false, 0},
		"Server › Rounding: Always round with `money.Round`, unless asked": {false, false, 0},
		"Server › Rounding: Always round":                                  {false, false, 0},
	} {
		if got := d.FateOf(content); got.Found != want.found || len(got.Successors) != want.successors || d.StillStates(content) != want.stated {
			t.Errorf("%q: got %+v", content, got)
		}
	}
}
