package render

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/internal/domain/terms"
	"github.com/cairn/cairn/pkg/schema"
)

// A title adds something when this share of its words is not in the content. A briefing is read every time, so it asks more.
const (
	cueTitleNovelty      = 0.3
	briefingTitleNovelty = 0.5
)

// titleAdds reports whether a memory's title says something that the shown content does not.
func titleAdds(m *schema.Memory, content string, novelty float64) bool {
	if titleIsDerived(m) {
		return false
	}
	if label.ForceOf(m.Title) != label.Describes && label.ForceOf(content) == label.Describes {
		return true // The rule is in the title, and the content is only its reason.
	}
	words, said := terms.Distinct(terms.Of(m.Title)), terms.Of(content)
	unsaid := 0
	for _, word := range words {
		if !slices.Contains(said, word) {
			unsaid++
		}
	}
	return unsaid > 0 && float64(unsaid) >= novelty*float64(len(words))
}

// titleIsDerived reports whether a title was made from the content, and so has nothing of its own.
func titleIsDerived(m *schema.Memory) bool {
	title := strings.ToLower(strings.TrimRight(oneLine(m.Title), ".… "))
	return m.Source == schema.SourceImport && !m.HumanVerified || strings.Contains(strings.ToLower(oneLine(m.Content)), title)
}
