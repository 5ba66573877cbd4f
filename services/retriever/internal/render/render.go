// Package render writes the text that is put before an agent, within a budget of tokens.
package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/domain/injected"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	cuesHeading     = "# Rapid Direction Cues\nFrom a quick knowledge-base search. Use them only where they are relevant.\n"
	briefingHeading = "# What this team has learnt\n"

	briefingLineChars = 280
	// A cue cut shorter than this would say nothing.
	leastCueChars = 40
)

// Cues returns the leading cues that fit in maxTokens, where 0 is no limit, and their text. Rather than give none, it
// shortens the first.
func Cues(cues []schema.Cue, charLimit, maxTokens int) (kept []schema.Cue, text string) {
	body, count := cuesHeading, 0
	fits := func(line string) bool { return maxTokens == 0 || Tokens(injected.Wrap(body+line)) <= maxTokens }
	for i := range cues {
		line := cueLine(&cues[i].Memory, charLimit)
		for chars := min(charLimit, 4*maxTokens); i == 0 && !fits(line) && chars >= leastCueChars; chars = chars * 9 / 10 {
			line = cueLine(&cues[i].Memory, chars)
		}
		if !fits(line) {
			break
		}
		body, count = body+line, count+1
	}
	if count == 0 {
		return []schema.Cue{}, ""
	}
	return cues[:count], injected.Wrap(body)
}

// cueLine indents the content's later lines, so that none can pass for another cue.
func cueLine(m *schema.Memory, charLimit int) string {
	note := m.UpdatedAt.Format(time.DateOnly)
	switch m.Basis {
	case schema.BasisStated:
		note += ", stated by a person"
	case schema.BasisObserved:
		note += ", observed in a run"
	case schema.BasisClaimed:
		note += ", claimed by an agent"
	}
	if len(m.ConflictsWith) > 0 {
		note += ", disputed"
	}
	content := strings.NewReplacer("\n\n", "\n  ", "\n", "\n  ").Replace(clip.Chars(m.Content, charLimit))
	return fmt.Sprintf("\n- %s: %s (%s; id %.8s)", oneLine(cmp.Or(m.Path, "personal")), content, note, m.ID)
}

// Briefing returns the leading memories that fit in maxTokens, and their text: a line each, grouped by category.
func Briefing(top []schema.Memory, maxTokens int) (kept []schema.Memory, text string) {
	kept = []schema.Memory{}
	var groups []string
	for i := range top {
		m := &top[i]
		heading, grown := "## "+m.Category+"\n", slices.Clone(groups)
		at := slices.IndexFunc(groups, func(group string) bool { return strings.HasPrefix(group, heading) })
		if at < 0 {
			at, grown = len(groups), append(grown, heading)
		}
		grown[at] += m.Type.Icon() + " " + gist(m) + "\n"
		longer := injected.Wrap(briefingHeading + strings.Join(grown, ""))
		if Tokens(longer) > maxTokens {
			break
		}
		kept, groups, text = append(kept, *m), grown, longer
	}
	return kept, text
}

// gist is a memory on one line, cut after a sentence where it can be, and with the paths that it is limited to.
func gist(m *schema.Memory) string {
	line := oneLine(m.Content)
	// An imported rule's title only rewords its content.
	if m.Source != schema.SourceImport && vectors.MemoryText(m.Title, m.Content) != m.Content &&
		!strings.Contains(strings.ToLower(line), strings.ToLower(strings.TrimRight(m.Title, ".… "))) {
		line = strings.TrimRight(oneLine(m.Title), ".:") + ": " + line
	}
	cut := clip.Chars(line, briefingLineChars)
	if end := strings.LastIndex(cut, ". "); cut != line && end > len(cut)/2 {
		cut = cut[:end+1] + " …"
	}
	if len(m.Triggers.Paths) > 0 && m.Source == schema.SourceImport {
		cut += " (in " + clip.Chars(oneLine(strings.Join(m.Triggers.Paths, ", ")), 60) + ")"
	}
	if len(m.ConflictsWith) > 0 {
		cut += " (disputed)"
	}
	return cut
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Tokens estimates what text costs a language model.
func Tokens(text string) int { return injected.Tokens(text) }
