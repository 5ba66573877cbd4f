package label

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/cairn/cairn/pkg/schema"
)

func TestTitle(t *testing.T) {
	t.Parallel()
	const clause = "The exporter reads every row of the ledger into memory before it writes"
	for content, want := range map[string]string{
		"Prices are in cents. Floats drift.":                                             "Prices are in cents",
		"## **Use** [the guide](docs/a.md)\r\n\r\nIt is short.":                          "Use the guide",
		"Gotcha: the cache ignores the locale.":                                          "The cache ignores the locale",
		"- Run `go vet . ./cmd`, e.g. Before a push. Then commit.":                       "Run `go vet . ./cmd`, e.g. Before a push",
		"金额以分为单位。不要用浮点数。":                                                                "金额以分为单位",
		clause + ", which exhausts the smaller workers at the end of each busy quarter.": clause,
	} {
		if got := Title(content); got != want {
			t.Errorf("Title(%q) = %q", content, got)
		}
	}
}

func TestALongTitleFitsAndClosesItsCode(t *testing.T) {
	t.Parallel()
	got := Title("Run `" + strings.Repeat("größe ", 40) + "` first")
	if utf8.RuneCountInString(got) > TitleLength || !strings.HasSuffix(got, "größe`…") {
		t.Errorf("got %q", got)
	}
}

func TestTypeAndCategory(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		content, heading string
		kind             schema.Type
		category         string
	}{
		{"Never sleep in tests, it breaks under load.", "", schema.TypeConvention, "testing"},
		{"The migration silently drops the column.", "", schema.TypeGotcha, "schema"},
		{"Always retry.", "Login pitfalls", schema.TypeGotcha, "auth"},
		{"Billing lives in ledger/.", "", schema.TypeCue, "general"},
		{"Jobs register in two places. " + strings.Repeat("And so on. ", 20) + "One has a test.", "", schema.TypePattern, "general"},
	} {
		kind, category := Type(c.content, c.heading, schema.TypePattern), Category(c.content, c.heading)
		if kind != c.kind || category != c.category {
			t.Errorf("%q is a %s in %s", c.content, kind, category)
		}
	}
}
