package schema

import (
	"encoding/json"
	"flag"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

const samplePath = "knowledge/gotchas/api/retries.md"

const sampleFile = `---
id: m1
title: "Retries: send the idempotency key"
type: gotcha
category: api
tags: [payments, retry]
affected_files:
  - pay/charge.go
triggers:
  commands:
    - make test-pay
facets:
  environment: production
confidence: 0.9
source: agent
basis: observed
created_at: 2026-03-14T00:00:00Z
metadata:
  tickets: [12, {open: true}]
code_example: |-
  if retry {
  	send(key)
  }
---

Without it, a retry charges the café twice.
`

func parsed(t testing.TB, text string) Memory {
	t.Helper()
	m, err := ParseMarkdown(samplePath, []byte(text))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return m
}

func sampleWith(old, replacement string) string {
	if !strings.Contains(sampleFile, old) {
		panic("the sample lacks " + old)
	}
	return strings.Replace(sampleFile, old, replacement, 1)
}

func TestFileFormatIsStable(t *testing.T) {
	m := Memory{
		ID: "m1", Path: samplePath, Title: "Retries: send the idempotency key", Content: "Without it, a retry charges the café twice.",
		Type: TypeGotcha, Category: "api", Tags: []string{"payments", "retry"}, AffectedFiles: []string{"pay/charge.go"},
		Triggers: Triggers{Commands: []string{"make test-pay"}}, Facets: map[string]string{"environment": "production"},
		Confidence: 0.9, Source: SourceAgent, Basis: BasisObserved, CreatedAt: time.Date(2026, 3, 14, 0, 0, 0, 0, time.UTC),
		Metadata: json.RawMessage(`{"tickets":[12,{"open":true}]}`), CodeExample: "if retry {\n\tsend(key)\n}",
	}
	m.Normalize()
	if got := parsed(t, sampleFile); !reflect.DeepEqual(got, m) {
		t.Errorf("read %+v\nwant %+v", got, m)
	}
	m.TimesUsed, m.Revision, m.UpdatedAt, m.Evidence = 7, 3, time.Now(), []Evidence{{Quote: "a private prompt"}}
	if got := string(RenderMarkdown(m, nil)); got != sampleFile {
		t.Errorf("wrote\n%s", got)
	}
}

func TestFilesReadAlikeHoweverTheyAreSaved(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(sampleFile, "\n", "\r\n"))
	variants := []string{
		wide, "\ufeff" + sampleFile, "\n\n" + sampleFile, strings.ReplaceAll(sampleFile, "\n", "\r\n"), strings.TrimSpace(sampleFile),
		strings.ReplaceAll(sampleFile, "---\n", "---  \n"), sampleWith("é", "\xe9"),
		sampleWith("[payments, retry]", "payments, retry"), sampleWith("[payments, retry]", `"payments; retry,"`),
		sampleWith("type: gotcha", "Type: Gotcha"), sampleWith("type: gotcha", "TYPE: 🚨 gotchas"), sampleWith("category: api", "category: API"),
		sampleWith("type: gotcha\ncategory: api\n", ""), sampleWith("affected_files:\n  -", "Affected Files:"),
		sampleWith("commands:\n    -", "Command:"), sampleWith("source: agent", "source: Agent\nverified: no\nstatus:\nowner: payments"),
	}
	for _, confidence := range []string{"90%", "90 %", "90", "0,9", `"0.90"`, ".9"} {
		variants = append(variants, sampleWith("0.9", confidence))
	}
	for _, date := range []string{"2026-03-14", "2026/3/14", "14/03/2026", "3/14/2026 12:00 AM", "14.03.2026", "March 14th, 2026", "14 mar 2026",
		"Sat, 14 Mar 2026 00:00:00 GMT", "2026-03-14 01:00:00 +0100", "2026-03-13T19:00:00.000-05:00", "20260314", "1773446400"} {
		variants = append(variants, sampleWith("2026-03-14T00:00:00Z", date))
	}
	for _, text := range variants {
		if got, want := parsed(t, text), parsed(t, sampleFile); !reflect.DeepEqual(got, want) {
			t.Errorf("%v differ in\n%s", ChangedFields(got, want), text)
		}
	}
}

func TestAHandWrittenFileNeedsOnlyATitle(t *testing.T) {
	for text, want := range map[string][2]string{
		"# Use UTC\n\nAlways.\n":                        {"Use UTC", "Always."},
		"Use UTC\n=======\nAlways.":                     {"Use UTC", "Always."},
		"## Use C# ##":                                  {"Use C#", "Use C#"},
		"---\ntitle: Retry as in #42\n---":              {"Retry as in #42", "Retry as in #42"},
		"---\n---\n```sh\n# no\n```\n# Use UTC\nAlways": {"Use UTC", "```sh\n# no\n```\n# Use UTC\nAlways"},
	} {
		m := parsed(t, text)
		if m.Title != want[0] || m.Content != want[1] || m.Type != TypeGotcha || m.Category != "api" || m.Source != SourceManual || m.Confidence != 0.9 {
			t.Errorf("%q gave %+v", text, m)
		}
	}
}

func TestAnUnclearFileNamesItsCause(t *testing.T) {
	for text, want := range map[string]string{
		sampleWith("2026-03-14T00:00:00Z", "01/02/2026"):                  `line 17: created_at: "01/02/2026" could have the day or the month first`,
		sampleWith("2026-03-14T00:00:00Z", "last week"):                   "not a date",
		sampleWith("0.9", "4"):                                            "line 14: confidence: 4 could be out of 5, 10 or 100",
		sampleWith("0.9", "high"):                                         "not a confidence",
		sampleWith("type: gotcha", "type: gotha"):                         "gotcha",
		sampleWith("category: api", "category: api\nCategory: ui"):        "line 6: category is already set on line 5",
		sampleWith("category: api", "category: a: b"):                     "not valid YAML: line 5",
		sampleWith("category: api", `category: "\0"`):                     "NUL",
		sampleWith("Without", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n"): "line 26: a git conflict marker",
		sampleWith("id: m1", "<<<<<<< HEAD\nid: m1"):                      "line 2: a git conflict marker",
		sampleWith("[12, {open: true}]", "[&a 1, *a]"):                    "aliases",
		"---\ntitle: Open\n":                                              "no closing",
		"Only a sentence.":                                                "no title",
		"":                                                                "no title",
		"# Long\n" + strings.Repeat("x", MaxMemoryBytes):                  "64 KiB",
		strings.Repeat("x", MaxMarkdownBytes+1):                           "1 MiB",
	} {
		if _, err := ParseMarkdown(samplePath, []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func TestRewritingChangesOnlyWhatChanged(t *testing.T) {
	for _, c := range [][2]string{
		{
			"---\n# checked in spring\nTitle: 'Use UTC'\nowner: [a,   b]\nconfidence: 60%\n\n# more\nTags: x, y\n---\nAlways.",
			"---\n# checked in spring\nTitle: 'Use UTC'\nowner: [a,   b]\nconfidence: 0.95\nhuman_verified: true\n\n# more\nTags: x, y\n---\nAlways.",
		},
		{"# Use UTC\r\nAlways.\r\n", "---\r\nconfidence: 0.95\r\nhuman_verified: true\r\n---\r\n\r\n# Use UTC\r\nAlways.\r\n"},
		{
			"---\n{title: Use UTC, owner: ops}\n---\nAlways.",
			"---\ntitle: Use UTC\ntype: gotcha\ncategory: api\nconfidence: 0.95\nhuman_verified: true\nsource: manual\nbasis: stated\nowner: ops\n---\n\nAlways.\n",
		},
	} {
		m := parsed(t, c[0])
		if got := string(RenderMarkdown(m, []byte(c[0]))); got != c[0] {
			t.Errorf("an unchanged memory became\n%s", got)
		}
		m.Confidence, m.HumanVerified = 0.95, true
		if got := string(RenderMarkdown(m, []byte(c[0]))); got != c[1] {
			t.Errorf("got\n%s\nwant\n%s", got, c[1])
		}
	}
}

// memoryOf puts the texts that next gives into every field that holds free text.
func memoryOf(next func() string) Memory {
	text := func() string { return strings.ReplaceAll(strings.ToValidUTF8(next(), ""), "\x00", "") }
	metadata, _ := json.Marshal(map[string]any{text(): []any{text(), map[string]any{text(): nil}, json.Number("12345678901234567890.10")}})
	m := Memory{
		ID: text(), Path: samplePath, Title: text(), Content: text(), CodeExample: text(), Type: TypeCue, Category: "42", Source: SourceImport, Basis: BasisClaimed,
		Tags: []string{text(), text()}, AffectedFiles: []string{text()}, Facets: map[string]string{text(): text()}, Metadata: metadata,
		Triggers: Triggers{Paths: []string{text()}, Errors: []string{text()}}, StatusReason: text(), ContributedBy: text(), Status: StatusWithheld,
	}
	m.Normalize()
	return m
}

func TestAnyMemorySurvivesItsFile(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
	}
	awkward := rapid.SampledFrom([]string{"---", "\n---\n", "...", "\n", "\n\n", " ", "  ", "\t", "\r\n", "# ", " #", ": ", ":", "- ", "? ", "|", ">", "'", `"`, `\`,
		"[", "}", ",", "&a", "*a", "!!", "%", "null", "~", "true", "1e3", "0x1F", "2026-01-02", "<<", "\n<<<<<<< HEAD\n", "\n>>>>>>> b", "```", "\ufeff",
		"\u2028", "\u0085", "\u00a0", "\x7f", "🧭", "word", strings.Repeat("long", 300)})
	texts := rapid.SliceOfN(rapid.OneOf(awkward, awkward, rapid.String()), 0, 5)
	rapid.Check(t, func(t *rapid.T) {
		var previous []byte
		for range 10 {
			m := memoryOf(func() string { return strings.Join(texts.Draw(t, "text"), "") })
			if m.Validate() != nil {
				continue
			}
			for _, file := range [][]byte{RenderMarkdown(m, nil), RenderMarkdown(m, previous)} {
				if back, err := ParseMarkdown(samplePath, file); err != nil || !reflect.DeepEqual(back, m) {
					t.Fatalf("%v: %v differ in\n%s", err, ChangedFields(back, m), file)
				}
				previous = file
			}
		}
	})
}

func FuzzRenderMarkdown(f *testing.F) {
	f.Add("title", "---\n  code: |\n\t<<<<<<< x")
	f.Fuzz(func(t *testing.T, a, b string) {
		m := memoryOf(func() string { a, b = b, a; return a })
		if m.Validate() != nil {
			return
		}
		file := RenderMarkdown(m, nil)
		if back, err := ParseMarkdown(samplePath, file); err != nil || !reflect.DeepEqual(back, m) {
			t.Fatalf("%v: %v differ in\n%s", err, ChangedFields(back, m), file)
		}
	})
}

func FuzzParseMarkdown(f *testing.F) {
	f.Add([]byte(sampleFile))
	f.Add([]byte("---\n{Tags: a, x: &y [1]}\n...\nTitle\n===\ntext"))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := ParseMarkdown(samplePath, data)
		if err != nil {
			return
		}
		m.Title, m.HumanVerified = "Renamed", !m.HumanVerified
		if m.Validate() != nil {
			return
		}
		file := RenderMarkdown(m, data)
		if back, err := ParseMarkdown(samplePath, file); err != nil || len(ChangedFields(back, m)) > 0 {
			t.Fatalf("%v: %v differ in\n%s", err, ChangedFields(back, m), file)
		}
	})
}
