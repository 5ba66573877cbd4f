package rulefile

import (
	"strings"

	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/pkg/schema"
)

var (
	warning  = lazy.Regexp(`(?i)\b(gotchas?|pitfalls?|caveats?|troubleshooting|known issues|beware|despite the name|silently)\b`)
	mistakes = lazy.Regexp(`(?i)\b(mistakes|anti-?patterns)\b`)
)

var categories = []struct {
	name  string
	words *lazy.Pattern
}{
	{"testing", lazy.Regexp(`(?i)\b(tests?|testing|e2e|vitest|jest|pytest|testify|mock(s|ing)?|fixtures?|assertions?)\b`)},
	{"auth", lazy.Regexp(`(?i)\b(o?auth|authentication|authorization|login|credentials?|security)\b`)},
	{"schema", lazy.Regexp(`(?i)\b(database|migrations?|sql|schemas?|orm)\b`)},
	{"deployment", lazy.Regexp(`(?i)\b(deploy(s|ment|ing)?|releas(es?|ing)|ci|docker|kubernetes|changesets?)\b`)},
	{"performance", lazy.Regexp(`(?i)\b(performance|latency|benchmarks?|profiling)\b`)},
	{"api", lazy.Regexp(`(?i)\b(apis?|endpoints?|graphql|grpc)\b`)},
	{"ui", lazy.Regexp(`(?i)\b(ui|css|tailwind|react|accessibility)\b`)},
	{"inngest", lazy.Regexp(`(?i)\binngest\b`)},
}

func typeOf(p passage, context string) schema.Type {
	const pointer = 300
	first, _, _ := strings.Cut(strings.TrimPrefix(p.text, "- "), "\n")
	switch {
	case mistakes.Get().MatchString(context):
		return schema.TypeMistake
	case warning.Get().MatchString(context), p.shape == statement && warning.Get().MatchString(p.text):
		return schema.TypeGotcha
	case p.shape == procedure:
		return schema.TypePattern
	case isDirective(first) || firm.Get().MatchString(p.leadIn):
		return schema.TypeConvention
	case p.shape == listing || len(p.text) < pointer:
		return schema.TypeCue
	}
	return schema.TypePattern
}

// categoryOf trusts a heading over the text, in which one passing word of a long passage decides nothing.
func categoryOf(context, body string) string {
	const charactersPerMention = 200
	best, bestScore := "general", len(body)/charactersPerMention
	for _, category := range categories {
		score := len(category.words.Get().FindAllStringIndex(body, 20))
		if category.words.Get().MatchString(context) {
			score += 50
		}
		if score > bestScore {
			best, bestScore = category.name, score
		}
	}
	return best
}

func namesCategory(heading string) bool {
	return len(strings.Fields(heading)) == 1 && categoryOf(heading, "") != "general"
}
