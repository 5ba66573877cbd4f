package retriever

import (
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/store/memories"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

func TestABriefingPutsAlwaysFirstAndThenTheMostSighted(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	recurring := r.add("Run make fixtures before pytest.", func(m *memories.Record) {
		m.Type, m.Category, m.Confidence, m.Sightings = schema.TypeGotcha, "testing", 0.6, 5
	})
	always := r.add("Answer in British English.", func(m *memories.Record) { m.Always = true })
	verified := r.add(cents, byAPerson)
	helpful := r.add("The staging database is rebuilt every night.", func(m *memories.Record) {
		m.ApplicationCount, m.SuccessCount, m.UseScore = 4, 4, 0.34
	})
	link := r.add("[Release checklist](docs/release.md)")
	triggered := r.add(migrations, onError("no such table"), func(m *memories.Record) { m.Type, m.Category = schema.TypeGotcha, "testing" })
	plain := r.add(timeZones)
	r.add("The cache might be stale.", func(m *memories.Record) { m.Confidence = 0.4 })
	r.add("The importer seems to skip empty rows.", func(m *memories.Record) { m.Tentative, m.Sightings = true, 9 })

	all := r.brief(schema.BriefingRequest{})
	r.wantMemories("all", all.Memories, always, recurring, helpful, verified, triggered, plain, link)
	want := "⚡ " + timeZones + "\n⚡ " + link.Content + "\n## testing\n🚨 " + recurring.Content + "\n🚨 " + migrations + "\n"
	if !strings.Contains(all.Text, want) {
		t.Errorf("got:\n%s\nwant within it:\n%s", all.Text, want)
	}
	r.wantMemories("one category", r.brief(schema.BriefingRequest{Category: "testing", Limit: 1}).Memories, recurring)
	short := r.brief(schema.BriefingRequest{MaxTokens: 45})
	r.wantMemories("short", short.Memories, always, recurring)
	if short.Omitted != 5 || len(short.Text) > 4*45 {
		t.Errorf("omitted %d, with %d bytes", short.Omitted, len(short.Text))
	}
}

func TestABriefingStatesAnImportedRuleOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.add("`billing` › Testing: Never call the real gateway.", func(m *memories.Record) {
		m.Title, m.Source = "billing: Never call the real gateway", schema.SourceImport
	})
	if text := r.brief(schema.BriefingRequest{}).Text; strings.Count(text, "real gateway") != 1 {
		t.Errorf("got:\n%s", text)
	}
}

func TestEntities(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	first := r.add("`applyDiscount` in src/cart/pricing.ts must run before addTax.", func(m *memories.Record) { m.Confidence = 0.9 })
	second := r.add("Call cart.applyDiscount() once.", func(m *memories.Record) { m.AffectedFiles = []string{"src/cart/pricing.ts"} })
	r.add("The pricing page lists every discount that we apply.")
	for _, name := range []string{"pricing.ts", "./src/cart/Pricing.ts", "applyDiscount"} {
		r.wantMemories(name, testrig.Must(ops.Entity.Call(t.Context(), r.Bus.Conn, r.caller, schema.EntityRequest{Name: name})).Memories, first, second)
	}
	related := testrig.Must(ops.Entity.Call(t.Context(), r.Bus.Conn, r.caller, schema.EntityRequest{Name: "applyDiscount"})).Related
	if want := []schema.RelatedEntity{{Name: "src/cart/pricing.ts", Count: 2}, {Name: "addTax", Count: 1}}; !slices.Equal(related, want) {
		t.Errorf("related = %v, want %v", related, want)
	}
}
