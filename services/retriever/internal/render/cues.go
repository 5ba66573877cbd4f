// Package render writes the text that is put before an agent, within a budget of tokens.
package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/cairn/cairn/internal/domain/injected"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	cuesHeading  = "# Rapid Direction Cues\nFrom a quick knowledge-base search. Use them only where they are relevant.\n"
	guardHeading = "# Stopped once by a team guard\nThe command was not run, because a reviewer wants this read first. " +
		"If the command is still the right one, run it again: it will not be stopped twice.\n"

	// A cue cut shorter than this would say nothing.
	leastCueChars = 40
	// A longer code example is left to a search, whose reply has the whole memory.
	maxExampleBytes = 320
	maxExampleLines = 8
)

// Cues returns the leading cues that fit in maxTokens, where 0 is no limit, and their text. Rather than give none, it
// shortens the first.
func Cues(cues []schema.Cue, charLimit, maxTokens int) (kept []schema.Cue, text string) {
	return list(cuesHeading, cues, charLimit, maxTokens)
}

// Guards is Cues for the guards that stop a command. Its text is the reason for the refusal.
func Guards(guards []schema.Cue, charLimit, maxTokens int) (kept []schema.Cue, text string) {
	return list(guardHeading, guards, charLimit, maxTokens)
}

func list(heading string, cues []schema.Cue, charLimit, maxTokens int) (kept []schema.Cue, text string) {
	body, count := heading, 0
	fits := func(item string) bool {
		return maxTokens == 0 || injected.Tokens(injected.Wrap(body+item)) <= maxTokens
	}
	for i := range cues {
		m := &cues[i].Memory
		item := wholeCue(m, charLimit)
		if !fits(item) {
			item = "\n- " + cueLine(m, charLimit)
		}
		for chars := min(charLimit, 4*maxTokens); i == 0 && !fits(item) && chars >= leastCueChars; chars = chars * 9 / 10 {
			item = "\n- " + cueLine(m, chars)
		}
		if !fits(item) {
			break
		}
		body += item
		count++
	}
	if count == 0 {
		return []schema.Cue{}, ""
	}
	return cues[:count], injected.Wrap(body)
}

// wholeCue is an item of a list, with the memory's title and code example where they add something.
func wholeCue(m *schema.Memory, charLimit int) string {
	item := "\n- "
	if titleAdds(m, clip.Chars(m.Content, charLimit), cueTitleNovelty) {
		item += oneLine(m.Title) + "\n  "
	}
	item += cueLine(m, charLimit)
	if example := strings.Trim(m.CodeExample, "\r\n"); exampleAdds(example, m.Content) {
		item += "\n\n      " + indent(example, "      ")
	}
	return item
}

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
	if m.Tentative {
		note += ", unconfirmed"
	}
	if len(m.ConflictsWith) > 0 {
		note += ", disputed"
	}
	content := indent(strings.ReplaceAll(clip.Chars(m.Content, charLimit), "\n\n", "\n"), "  ")
	return fmt.Sprintf("%s: %s (%s; id %.8s)", oneLine(cmp.Or(m.Path, "personal")), content, note, m.ID)
}

func exampleAdds(example, content string) bool {
	isShort := len(example) <= maxExampleBytes && strings.Count(example, "\n") < maxExampleLines
	return isShort && !strings.Contains(oneLine(content), oneLine(example))
}

// indent shifts every line but the first, so that none can pass for another item of the list.
func indent(text, by string) string { return strings.ReplaceAll(text, "\n", "\n"+by) }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
