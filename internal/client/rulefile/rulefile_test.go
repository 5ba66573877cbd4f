package rulefile

import (
	"encoding/binary"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/cairn/cairn/pkg/schema"
)

const guide = `# Billing service

This file provides guidance to coding agents.

<!-- Keep this short. -->

## Rules

- Keep money in integer cents; never use
  floating point for a price.
- Use ` + "`clock.Now()`" + ` so that tests can move time.
- It is injected by the constructor.

## Never do this

- Call ` + "`os.Exit`" + ` from a library package

## Layout

| Path | Holds |
|---|---|
| ` + "`ledger/`" + ` | Double-entry tables |
| ` + "`tax/`" + ` | Rates by région |

` + "```\n├── ledger\n└── tax\n```" + `

## Releasing

1. Tag the commit.
2. Publish it:

` + "```sh\n# Needs the deploy role\nmake publish\n```\n"

func split(t *testing.T, name, text string) []schema.Rule {
	t.Helper()
	rules, err := Split(name, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

func TestEachRuleReadsAlone(t *testing.T) {
	t.Parallel()
	var got []string
	for _, rule := range split(t, "AGENTS.md", guide) {
		got = append(got, string(rule.Type)+" | "+rule.Content)
	}
	want := []string{
		"convention | Keep money in integer cents; never use floating point for a price.",
		"convention | Use `clock.Now()` so that tests can move time.\nIt is injected by the constructor.",
		"convention | Never do this: Call `os.Exit` from a library package",
		"cue | Layout:\n- `ledger/` — Double-entry tables\n- `tax/` — Rates by région",
		"pattern | Releasing:\n1. Tag the commit.\n2. Publish it:\n```sh\n# Needs the deploy role\nmake publish\n```",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestFilesReadAlikeHoweverSaved(t *testing.T) {
	t.Parallel()
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(guide)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	want := split(t, "AGENTS.md", guide)
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(guide, "\n", "\r\n"),
		"BOM":             "\xef\xbb\xbf" + guide,
		"UTF-16":          string(wide),
		"Windows-1252":    strings.ReplaceAll(guide, "é", "\xe9"),
		"trailing spaces": strings.ReplaceAll(guide, "\n", "  \n"),
		"decomposed":      strings.ReplaceAll(guide, "é", "e\u0301"),
		"star bullets":    strings.ReplaceAll(guide, "\n- ", "\n* "),
	} {
		if got := split(t, "AGENTS.md", text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestGlobsAndFolderBecomeTriggers(t *testing.T) {
	t.Parallel()
	const body = "Never log a card number, even in part.\n"
	for _, c := range []struct {
		name, head string
		want       []string
	}{
		{"AGENTS.md", "", nil},
		{"docs/notes.md", "", nil},
		{"pay/AGENTS.md", "", []string{"pay/**"}},
		{"app/[id]/CLAUDE.md", "", []string{`app/\[id\]/**`}},
		{"web/.cursor/rules/a.mdc", "---\ndescription: a: b\nglobs: *.{ts,tsx}, api/\n---\n", []string{"web/**/*.{ts,tsx}", "web/api/**"}},
		{".cursor/rules/a.mdc", "\n--- \n  Globs : ['src/*.go']\n----\n", []string{"src/*.go"}},
		{".cursor/rules/a.mdc", "---\nglobs: src/*.go\n", []string{"src/*.go"}},
		{".claude/rules/a.md", "---\npaths:\n  - \"db/**\"\n---\n", []string{"db/**"}},
		{".github/instructions/a.instructions.md", "---\napplyTo: \"**\"\n---\n", nil},
	} {
		rules := split(t, c.name, c.head+body)
		if len(rules) != 1 || !slices.Equal(rules[0].Paths, c.want) || !strings.HasSuffix(rules[0].Content, strings.TrimSpace(body)) {
			t.Errorf("%s with %q: got %+v, want one rule for %q", c.name, c.head, rules, c.want)
		}
	}
}

func TestPointersYieldNothingAndBadFilesAreRefused(t *testing.T) {
	t.Parallel()
	if rules := split(t, "CLAUDE.md", "# CLAUDE.md\n\nSee @AGENTS.md\n"); len(rules) != 0 {
		t.Errorf("got %+v", rules)
	}
	for cause, data := range map[string]string{"not text": "PK\x03\x04\x00\x00\x00 and the rest of an archive", "2 MiB": strings.Repeat("a", MaxSize+1)} {
		if _, err := Split("AGENTS.md", []byte(data)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want an error naming %q, got %v", cause, err)
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add(guide)
	f.Add("---\nglobs: {\n|a|\n|-|\n1. x\n\t```\n<Note>\n")
	f.Fuzz(func(t *testing.T, text string) {
		rules, _ := Split("a/AGENTS.md", []byte(text))
		for _, rule := range rules {
			if rule.Title == "" || len(rule.Content) > 32<<10 || !utf8.ValidString(rule.Title+rule.Content) {
				t.Errorf("unusable rule %+v", rule)
			}
		}
	})
}
