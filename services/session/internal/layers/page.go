package layers

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/injected"
)

// part is a section of the page. They are shown in this order.
type part int

const (
	working part = iota
	episodes
	cues
	neighbours
	patterns
	reminder
	partCount
)

// page is a context as it fills up.
type page struct {
	budget int
	parts  [partCount]string
	served []string
}

// text is wrapped as a whole, so that none of it is learnt back from a transcript.
func (p *page) text() string {
	filled := slices.DeleteFunc(slices.Clone(p.parts[:]), func(text string) bool { return text == "" })
	if len(filled) == 0 {
		return ""
	}
	return injected.Wrap(strings.Join(filled, "\n\n"))
}

// room is how many tokens are left, less the gap before another part.
func (p *page) room() int { return p.budget - injected.Tokens(p.text()) - 1 }

// add puts an item at the end of a part, under its heading, unless that would break the budget.
func (p *page) add(to part, heading, item string) (fitted bool) {
	before := p.parts[to]
	p.parts[to] = strings.TrimPrefix(cmp.Or(before, heading)+"\n"+item, "\n")
	if fitted = injected.Tokens(p.text()) <= p.budget; !fitted {
		p.parts[to] = before
	}
	return fitted
}

func (p *page) layers() []string {
	names := []string{}
	for i, name := range [partCount]string{"working_memory", "episodes", "cues", "cues", "patterns", "goal_reminder"} {
		if p.parts[i] != "" {
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}
