package rulefile

import (
	"slices"
	"strings"
	"testing"
)

func read(t *testing.T, name, text string) []Rule {
	t.Helper()
	d, err := Read(name, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return d.Rules
}

const recordBody = "\n## Context\n\nFloats lose cents.\n\n## Decision\n\nAlways keep prices as integers.\n\n## Consequences\n\nWe must convert `rates.json`.\n"

func TestARecordIsOneRule(t *testing.T) {
	t.Parallel()
	nygard := read(t, "docs/adr/0004-cents.md", "# 4. Keep money in cents\n\nDate: 2025-03-01\n\n## Status\n\nAccepted\n"+recordBody)
	want := "Decision (Accepted, 2025-03-01): Keep money in cents\n\nAlways keep prices as integers.\n\nWhy: Floats lose cents."
	if len(nygard) != 1 || nygard[0].Content != want || nygard[0].Title != "Keep money in cents" {
		t.Errorf("got %+v", nygard)
	}
	madr := read(t, "cents.md", "# Keep money in cents\n\n## Context and Problem Statement\n\nHow do we hold prices?\n\n"+
		"## Considered Options\n\n* Use `float64` everywhere\n* Integers\n\n## Decision Outcome\n\n"+
		"Chosen option: \"Integers\", because floats lose cents.\n\n### Consequences\n\n* Bad, because of the conversion\n\n"+
		"## Pros and Cons of the Options\n\n### Floats\n\n* Always use `float64`\n")
	want = "Decision: Keep money in cents\n\nChosen option: \"Integers\", because floats lose cents."
	if len(madr) != 1 || madr[0].Content != want {
		t.Errorf("got %+v", madr)
	}
}

func TestARecordsStatusIsFoundWhereverItStands(t *testing.T) {
	t.Parallel()
	const title = "# ADR-004: Keep money in cents\n\n"
	for head, want := range map[string]standing{
		"---\nstatus: \"Rejected\"\n---\n" + title:                                   withdrawn,
		"---\nstatus: accepted\nsuperseded_by: 0007\n---\n" + title:                  withdrawn,
		"---\nstatus: accepted\nsuperseded_by: null\n---\n" + title:                  inForce,
		title + "* Status: superseded by [ADR-7](0007-x.md)\n* Date: 2025-03-01\n":   withdrawn,
		title + "Date: 2025-03-01\nStatus: deprecated\nDeciders: all\n":              withdrawn,
		title + "**Status:** Rejected\n":                                             withdrawn,
		title + "**Status**: ~~Accepted~~ Superceded\n":                              withdrawn,
		title + "| Status | Rejected |\n|---|---|\n| Date | 2025-03-01 |\n":          withdrawn,
		title + "| Field | Value |\n|---|---|\n| **Status** | Rejected |\n":          withdrawn,
		title + "## Status: Withdrawn\n":                                             withdrawn,
		title + "## Status\n\nAccepted\n\nSuperseded by [7. Decimals](0007-x.md)\n":  withdrawn,
		title + "> **Superseded** by ADR-7.\n\n## Status\n\nAccepted\n":              withdrawn,
		"# 4. Keep money in cents (deprecated)\n":                                    withdrawn,
		title + "## Status\n\nAccepted. Supersedes [2. Rejected ideas](0002-x.md)\n": inForce,
		title + "## Status\n\nAccepted. The old column is deprecated.\n":             inForce,
		title + "## Status\n\nAccepted, partially superseded by ADR-7\n":             inForce,
		title + "Status: accepted\nSuperseded by: none\n":                            inForce,
		title + "Status: Proposed\n":                                                 undecided,
	} {
		rules := read(t, "0004-cents.md", head+recordBody)
		if len(rules) != 1 || rules[0].record == nil || rules[0].record.status.standing != want || (rules[0].Retired != "") != (want == withdrawn) {
			t.Errorf("%q: got %+v", head, rules)
			continue
		}
		opening := map[standing]string{inForce: "Decision (", undecided: "Proposal, not yet decided", withdrawn: "Decision not in force"}[want]
		if !strings.HasPrefix(rules[0].Content, opening) {
			t.Errorf("%q: got %q", head, rules[0].Content)
		}
	}
}

func TestARecordNamesThoseThatItSupersedes(t *testing.T) {
	t.Parallel()
	for status, want := range map[string][]int{
		"Accepted\n\nSupersedes [2. Floats](0002-floats.md)": {2},
		"Accepted. Supersedes ADR-0003.":                     {3},
		"Accepted. Partially supersedes ADR-0003.":           nil,
		"Accepted. Supersedes ADR-0003 in part.":             nil,
		"Proposed. Supersedes ADR-0003.":                     nil,
	} {
		if got := read(t, "0004-cents.md", "# 4. Cents\n\n## Status\n\n"+status+"\n"+recordBody)[0].Supersedes(); !slices.Equal(got, want) {
			t.Errorf("%q: got %v", status, got)
		}
	}
}

func TestALogGivesARuleForEachRecordAndATemplateNone(t *testing.T) {
	t.Parallel()
	rules := read(t, "DECISIONS.md", "# Decisions\n\n## ADR-1: Floats\n\nStatus: rejected\n\nAlways keep prices as floats.\n\n"+
		"## ADR-2: Cents\n\n### Status\n\nAccepted\n\n### Decision\n\nAlways keep prices as integers.\n")
	if len(rules) != 2 || rules[0].Retired == "" || rules[1].Retired != "" || !strings.Contains(rules[1].Content, "as integers") {
		t.Errorf("got %+v", rules)
	}
	if rules := read(t, "adr/0000-blank.md", "# Title\n\n## Status\n\nproposed | accepted | rejected\n"+recordBody); len(rules) != 0 {
		t.Errorf("got %+v", rules)
	}
}
