package label

import (
	"strings"

	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/pkg/schema"
)

// sign is wording that shows a lesson to be of a type or in a category.
type sign[Label any] struct {
	label Label
	words *lazy.Pattern
}

// headingTypes are tried on a heading, and on a label such as "Gotcha:" that opens the lesson.
var headingTypes = []sign[schema.Type]{
	{schema.TypeMistake, lazy.Regexp(`(?i)\b(?:mistakes?|anti-?patterns?)\b`)},
	{schema.TypeGotcha, lazy.Regexp(`(?i)\b(?:gotchas?|pitfalls?|caveats?|troubleshooting|known issues)\b`)},
}

// textTypes are tried in order. An order stays a convention, even when it gives a failure as its reason.
var textTypes = []sign[schema.Type]{
	{schema.TypeConvention, lazy.Regexp(`(?i)^\W*(?:convention\b|(?:we |please )?(?:always|never|do not|don['’]t|prefer|avoid)\b)`)},
	{schema.TypeMistake, lazy.Regexp(`(?i)\b(?:mistake|root cause was|was caused by|the bug was|forgot|broke|` +
		`should not have|wrongly|wrong approach|backfired|made it worse|did(?: not|n['’]t) work)\b`)},
	{schema.TypeDependency, lazy.Regexp(`(?i)\b(?:pin(?:ned)?|peer dependency|depends on|incompatible|(?:up|down)grad(?:e|ing)|` +
		`requires \S+ v?\d|or (?:later|newer))\b`)},
	{schema.TypeGotcha, lazy.Regexp(`(?i)\b(?:gotcha|beware|careful|watch out|silently|surprising(?:ly)?|unexpected(?:ly)?|` +
		`despite the name|fail(?:s|ed)?|breaks?|crash(?:es)?|hangs?|flaky|deadlocks?|` +
		`root cause|caused by|the (?:problem|issue|cause|bug) (?:is|was))\b`)},
	{schema.TypeConvention, lazy.Regexp(`(?i)\b(?:always|never|must|do not|don['’]t|prefer|convention|forbidden|by design|` +
		`we (?:use|keep|name))\b`)},
	{schema.TypeCue, lazy.Regexp(`(?i)\b(?:lives? (?:in|under)|(?:is|are) (?:defined|located|configured) in|` +
		`(?:is|are|was) (?:now )?(?:called|named|renamed))\b`)},
	{schema.TypeSuccess, lazy.Regexp(`(?i)\b(?:worked well|sped up|succeeded|cured|(?:cut|reduced|improved)\b.*\d)`)},
}

// Type guesses a lesson's type from the heading above it, if there is one, and then from its words.
// Where neither tells, it returns otherwise.
func Type(content, heading string, otherwise schema.Type) schema.Type {
	const longestLabel = 30
	if opening, _, found := strings.Cut(content, ":"); found && len(opening) <= longestLabel {
		heading += "\n" + opening
	}
	for _, sign := range headingTypes {
		if sign.words.Get().MatchString(heading) {
			return sign.label
		}
	}
	for _, sign := range textTypes {
		if sign.words.Get().MatchString(content) {
			return sign.label
		}
	}
	return otherwise
}

var categories = []sign[string]{
	{"testing", lazy.Regexp(`(?i)\b(?:tests?|testing|e2e|vitest|jest|pytest|testify|playwright|mock(?:s|ing)?|fixtures?|assertions?|` +
		`flaky|coverage)\b`)},
	{"auth", lazy.Regexp(`(?i)\b(?:o?auth|authentication|authorization|login|credentials?|security|jwt|passwords?|permissions?|sso)\b`)},
	{"schema", lazy.Regexp(`(?i)\b(?:database|db|migrations?|sql|schemas?|orm|columns?|tables?|postgres(?:ql)?|sqlite|mysql|drizzle|` +
		`prisma|foreign key)\b`)},
	{"deployment", lazy.Regexp(`(?i)\b(?:deploy(?:s|ed|ment|ing)?|releas(?:es?|ing)|publish|ci|docker(?:file)?|kubernetes|helm|terraform|` +
		`staging|production|nginx|rollout|changesets?|github actions)\b`)},
	{"performance", lazy.Regexp(`(?i)\b(?:performance|latency|slow|faster|throughput|cpu|allocations?|benchmarks?|profiling)\b`)},
	{"api", lazy.Regexp(`(?i)\b(?:apis?|endpoints?|routes?|http|graphql|grpc|trpc|webhooks?)\b`)},
	{"ui", lazy.Regexp(`(?i)\b(?:ui|css|tailwind|react|vue|svelte|components?|layout|buttons?|modal|hydration|frontend|accessibility)\b`)},
	{"inngest", lazy.Regexp(`(?i)\binngest\b`)},
}

// Category returns the built-in category that the heading names, or else the one that the content mentions most.
// One passing mention in a long text is too little, and gives "general".
func Category(content, heading string) string {
	const bytesPerMention, mostMentions = 200, 20
	content = strings.ReplaceAll(content, "_", " ")
	best, bestScore := "general", min(len(content)/bytesPerMention, mostMentions)
	for _, category := range categories {
		score := len(category.words.Get().FindAllStringIndex(content, mostMentions))
		if category.words.Get().MatchString(heading) {
			score += mostMentions + 1
		}
		if score > bestScore {
			best, bestScore = category.label, score
		}
	}
	return best
}
