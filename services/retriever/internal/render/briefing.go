package render

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/domain/injected"
	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	briefingHeading = "# What this team has learnt\n"

	// A longer lesson is given by its leading sentences, so that it does not take the room of several.
	lessonChars = 520
	// A headline is one statement. A title of fewer words only names a topic.
	headlineChars      = 160
	leastHeadlineWords = 4
	// When not every lesson fits whole, whole ones take this share of the budget, and the rest is for the others' headlines.
	wholeShare = 0.85
)

// Briefing returns the memories that fit in maxTokens, in their order, and their text: a line each, grouped by category.
// No line is cut: the leading lessons are whole, and each later one that has a headline is given by that.
func Briefing(top []schema.Memory, maxTokens int) (kept []schema.Memory, text string) {
	b, allWhole := fill(top, maxTokens, maxTokens)
	if !allWhole {
		b, _ = fill(top, int(wholeShare*float64(maxTokens)), maxTokens)
	}
	if len(b.kept) == 0 {
		return []schema.Memory{}, ""
	}
	return b.kept, injected.Wrap(b.body())
}

// fill adds whole lessons for as long as they fit in wholeTokens, and then headlines within maxTokens.
func fill(top []schema.Memory, wholeTokens, maxTokens int) (b briefing, allWhole bool) {
	b = briefing{lines: map[string]string{}}
	allWhole = true
	for i := range top {
		m := &top[i]
		lesson := wholeLesson(m)
		if lesson == "" {
			continue
		}
		allWhole = allWhole && b.add(m, lesson, wholeTokens)
		if !allWhole {
			b.add(m, cmp.Or(headline(m), lesson), maxTokens)
		}
	}
	return b, allWhole
}

type briefing struct {
	kept       []schema.Memory
	categories []string
	lines      map[string]string
}

// add gives a memory a line, unless the briefing would then pass maxTokens.
func (b *briefing) add(m *schema.Memory, statement string, maxTokens int) bool {
	line := m.Type.Icon() + " " + statement + qualifiers(m) + "\n"
	isNewCategory := b.lines[m.Category] == ""
	if isNewCategory {
		line = "## " + m.Category + "\n" + line
	}
	if injected.Tokens(injected.Wrap(b.body()+line)) > maxTokens {
		return false
	}
	if isNewCategory {
		b.categories = append(b.categories, m.Category)
	}
	b.lines[m.Category] += line
	b.kept = append(b.kept, *m)
	return true
}

func (b *briefing) body() string {
	var body strings.Builder
	for _, category := range b.categories {
		body.WriteString(b.lines[category])
	}
	return briefingHeading + body.String()
}

// wholeLesson is a memory on one line. It is empty if even the first sentence is too long and there is no headline.
func wholeLesson(m *schema.Memory) string {
	content := label.Opening(oneLine(m.Content), lessonChars)
	switch {
	case content == "":
		return headline(m)
	case titleAdds(m, content, briefingTitleNovelty):
		return strings.TrimRight(oneLine(m.Title), ".:") + ": " + content
	}
	return content
}

// headline is one statement that stands for a memory: its own title, or else its first sentences. It may be empty.
func headline(m *schema.Memory) string {
	title := oneLine(m.Title)
	isStatement := strings.Count(title, " ")+1 >= leastHeadlineWords && !strings.HasSuffix(title, "…")
	if isStatement && !titleIsDerived(m) && utf8.RuneCountInString(title) <= headlineChars {
		return strings.TrimRight(title, ".:") + "."
	}
	return label.Opening(oneLine(m.Content), headlineChars)
}

// qualifiers says which files an imported rule is limited to, and whether a lesson is disputed.
func qualifiers(m *schema.Memory) (text string) {
	if len(m.Triggers.Paths) > 0 && m.Source == schema.SourceImport {
		text += " (in " + clip.Line(m.Triggers.Paths[0], 60)
		if len(m.Triggers.Paths) > 1 {
			text += " and others"
		}
		text += ")"
	}
	if len(m.ConflictsWith) > 0 {
		text += " (disputed)"
	}
	return text
}
