package relation

import "github.com/cairn/cairn/internal/lib/lazy"

// amendedCosine is where a lesson that calls itself an amendment is taken to be about an older one.
const amendedCosine = 0.5

var (
	amendmentLabel = lazy.Regexp(`(?i)^[^:\n]{0,20}\b(?:amend(?:ed|ing|ment)|supersed(?:es|ing)|revis(?:ed|ing)|updated (?:rule|policy))\b[^:\n]{0,120}:`)
	partStands     = lazy.Regexp(`(?i)\b(?:stays?|remains?|unchanged|still)\b`)
)

// amends reports whether newer is labelled as an amendment and is on older's topic. An amendment describes the new rule
// in new words, so the wording often shows no contrast.
func amends(newer Lesson, c comparison, cosine float32) bool {
	return newer.Corrects && cosine >= amendedCosine && c.shared >= 1 && amendmentLabel.Get().MatchString(newer.Content)
}

// amendsInPart reports whether an amendment says that some of the old rule still holds.
func amendsInPart(text string) bool {
	return amendmentLabel.Get().MatchString(text) && partStands.Get().MatchString(text)
}
