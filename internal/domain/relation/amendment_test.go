package relation

import "testing"

func TestLabelledAmendments(t *testing.T) {
	t.Parallel()
	older := Lesson{Content: "Settled: round each invoice line half up to whole cents before summing."}
	for _, c := range []struct {
		newer  string
		cosine float32
		want   Verdict
	}{
		{"Amending the rule: use banker's rounding on the grand total alone.", 0.6, Conflicts},
		{"Amending the rule: use banker's rounding on the grand total alone.", 0.46, Unrelated},
		{"Amended rule, superseding half up: each invoice line rounds half to even, and whole cents stay.", 0.8, Conflicts},
		{"Banker's rounding also applies to the grand total of a quote.", 0.6, Unrelated},
	} {
		if got := Compare(older, Lesson{Content: c.newer, Corrects: true}, c.cosine); got != c.want {
			t.Errorf("%q at %.2f: %s, want %s", c.newer, c.cosine, got, c.want)
		}
	}
}
