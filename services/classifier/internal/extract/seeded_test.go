package extract

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// Random runs of the phrases and marks that the rules look for reach corners that byte-level fuzzing rarely does.
func TestJumbledPhrasesGiveSoundLessons(t *testing.T) {
	t.Parallel()
	parts := strings.Split("Never |always |Settled: |Gotcha: |**Root cause:** |This |because |the cache ignores the locale|, so |. |. |: |:\n|\n|\n\n|\n- |"+
		"\n## Lessons\n|\n```\n|`|**|(|)|?|Exactly|Right, |please |I was wrong |must |`a/b.go` |é世|\n> |\n1. |Good catch! |\u00a0", "|")
	random := rand.New(rand.NewPCG(1, 2))
	jumble := func() string {
		var text strings.Builder
		for range random.IntN(30) {
			text.WriteString(parts[random.IntN(len(parts))])
		}
		return text.String()
	}
	for range 1500 {
		checkSound(t, Turn{Prompt: jumble(), Response: jumble(), Opening: jumble(), Previous: jumble()})
	}
}
