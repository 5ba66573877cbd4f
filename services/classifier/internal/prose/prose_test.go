package prose

import (
	"slices"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	t.Parallel()
	for source, want := range map[string][]string{
		"One thing. Another, e.g. this one! Done":          {"One thing.", "Another, e.g. this one!", "Done"},
		"Call `a. b` now. (See x. Or y.) End.":             {"Call `a. b` now.", "(See x.", "Or y.)", "End."},
		"It lists (a, b, etc. and more) here. Next.":       {"It lists (a, b, etc. and more) here.", "Next."},
		"**Bold point.** Then more.":                       {"**Bold point.**", "Then more."},
		"## Cause\r\n\r\n- first\r\n2. second\r\n> quoted": {"Cause", "first", "second", "quoted"},
		"Run:\n```sh\nmake. it\n\nso\n```\nAfter":          {"Run:", "```sh\nmake. it\n\nso\n```", "After"},
		"| a | b |\n|---|---|\n---":                        {"| a | b |"},
		"第一句。第二句。":                                         {"第一句。", "第二句。"},
		"This line was wrapped by an editor at some width, and\ngoes on below.": {
			"This line was wrapped by an editor at some width, and\ngoes on below.",
		},
	} {
		var got []string
		for _, s := range Split(source) {
			got = append(got, s.Text)
		}
		if !slices.Equal(got, want) {
			t.Errorf("Split(%q) = %q, want %q", source, got, want)
		}
	}
}

func TestItemsKnowTheirHeadingAndLeadIn(t *testing.T) {
	t.Parallel()
	sentences := Split("**Root cause**\nTwo things went wrong:\n- the key\n- the clock")
	if last := sentences[3]; last.Kind != Item || last.Heading != "Root cause" || last.LeadIn != "Two things went wrong:" {
		t.Errorf("last = %+v", last)
	}
}

func TestWordsHideNames(t *testing.T) {
	t.Parallel()
	got := Words("Don’t call `loadTotals` or parseRow in src/app.ts, 30 times at 9f8e7d6c?")
	want := []string{"don't", "call", CodeWord, "or", CodeWord, "in", PathWord, ",", NumberWord, "times", "at", HashWord, "?"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLexicon(t *testing.T) {
	t.Parallel()
	const cause, rule Classes[int] = 1, 2
	lexicon := NewLexicon([]List[int]{{cause, "because, due to,\n root cause"}, {rule, "^never, don't"}})
	for text, want := range map[string]Classes[int]{
		"Never, due to the root cause": rule | cause,
		"we dont":                      rule,
		"it never was due":             0,
	} {
		if got := lexicon.Find(Words(text)); got != want {
			t.Errorf("Find(%q) = %b, want %b", text, got, want)
		}
	}
}

func FuzzSplit(f *testing.F) {
	for _, seed := range []string{"# a\n- b. c\n```\nd", "> \n**\n|", "a (b. `c", "\xff. \u00a0x", "~~~~~", "1. \n- [x] "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		end := 0
		for _, s := range Split(source) {
			if s.Start < end || source[s.Start:s.End] != s.Text || strings.TrimSpace(s.Text) == "" && s.Kind != Heading {
				t.Fatalf("%+v is out of place after %d", s, end)
			}
			end = s.End
			Words(s.Text)
		}
	})
}
