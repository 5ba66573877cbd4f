package leak

import "testing"

func TestEverySpellingGoes(t *testing.T) {
	s, err := New(`Ot"ter<417>/creek9000`)
	if err != nil {
		t.Fatal(err)
	}
	for got, want := range map[string]string{
		s.Remove(`a ot"ter<417>/CREEK9000 b`):                                "a [REDACTED] b",
		s.Remove(`?p=Ot%22ter%3C417%3E%2Fcreek9000&q`):                       "?p=[REDACTED]&q",
		string(s.RemoveFromBytes([]byte(`["Ot\"ter\u003c417>/creek9000"]`))): `["[REDACTED]"]`,
		s.RemoveFromPath("kb/use-ot-ter-417-creek9000-here.md"):              "kb/use-redacted-here.md",
		s.RemoveFromPath("kb/a-long-title-ot-ter-417-cre.md"):                "kb/a-long-title-redacted.md",
		s.RemoveFromPath("kb/ot-ter-417-river.md"):                           "kb/ot-ter-417-river.md",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestShortAndOrdinaryTextsAreRefused(t *testing.T) {
	for _, text := range []string{"", "a1b2", "superseded", "created_at", "[redacted]"} {
		if _, err := New(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
