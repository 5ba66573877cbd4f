package rulefile

import (
	"slices"
	"strings"
)

// listLength counts a list's items. Code and remarks between numbered steps belong to the steps.
func listLength(blocks []block) int {
	end := 1
	for i := 1; i < len(blocks); i++ {
		b := blocks[i]
		switch {
		case b.kind == numbered && strings.HasPrefix(b.text, "1") && !strings.ContainsAny(b.text[1:2], "0123456789") && i > end:
			return end
		case b.kind == blocks[0].kind && (i == end || b.kind == numbered), b.kind == code && i == end:
			end = i + 1
		case blocks[0].kind != numbered:
			return end
		}
	}
	return end
}

// itemTexts gives a list's items, each with the code and remarks that follow it.
func itemTexts(blocks []block) []string {
	var items []string
	for _, b := range blocks {
		if b.kind == blocks[0].kind {
			items = append(items, b.text)
		} else {
			items[len(items)-1] += "\n" + b.text
		}
	}
	return items
}

// wholeList keeps a list's items together and in order, as far as they fit.
func wholeList(leadIn string, blocks []block) []passage {
	group := grouper{leadIn: leadIn, isSteps: blocks[0].kind == numbered}
	for _, item := range itemTexts(blocks) {
		group.add(item)
	}
	return group.finish()
}

// splitList gives each item that stands alone its own passage, and keeps the others together, in order.
func splitList(leadIn string, blocks []block) []passage {
	items := itemTexts(blocks)
	isNumbered := blocks[0].kind == numbered
	// Numbered rules, unlike numbered steps, do not depend on their order.
	isSteps := isNumbered && (leadIn != "" || share(items, firm.Get().MatchString) < 0.5)
	if isSteps || slices.ContainsFunc(items[:len(items)-1], introducesSiblings) {
		return wholeList(leadIn, blocks)
	}
	isRules := share(items, isDirective) >= 0.5 && share(items, actsOnEarlier.Get().MatchString) == 0 && allowsSplit(leadIn, items)
	group := grouper{leadIn: leadIn}
	wasAlone := false
	for _, item := range items {
		if isNumbered {
			_, item, _ = strings.Cut(item, " ")
		}
		if wasAlone && refersBack.Get().MatchString(plain(item)) {
			group.out[len(group.out)-1].text += "\n" + item
			continue
		}
		wasAlone = isRules && isSpecific(item) || leadIn == "" && (isFirmRule(item) || len(item) > passageSize/3)
		if wasAlone {
			group.out = append(group.out, passage{leadIn: leadIn, text: item, alone: true})
		} else {
			group.add(item)
		}
	}
	return group.finish()
}

// allowsSplit reports whether a lead-in is short enough to repeat, and clear enough to be read before any one item.
func allowsSplit(leadIn string, items []string) bool {
	switch {
	case leadIn == "":
		return true
	case len(leadIn) >= remarkSize:
		return false
	case isLeadIn(leadIn):
		return len(items) > 3
	}
	return share(items, firm.Get().MatchString) >= 0.5
}

// introducesSiblings recognises an item such as "Never do these:", whose list was not indented beneath it.
func introducesSiblings(item string) bool {
	announces := strings.HasSuffix(plain(item), ":") || qualifyingSentence(item, announcesSections) != ""
	return announces && !strings.Contains(item, "\n")
}

// A grouper gathers items into passages of a size that a cue shows whole.
type grouper struct {
	leadIn  string
	isSteps bool
	members []string
	size    int
	// label is the last item that introduced its siblings. A new passage repeats it.
	label string
	out   []passage
}

func (g *grouper) add(item string) {
	line := item
	if !g.isSteps {
		line = "- " + item
	}
	if g.size+len(item) > passageSize {
		g.flush()
		if g.label != "" && !introducesSiblings(item) {
			g.members = append(g.members, g.label)
		}
	}
	if introducesSiblings(item) {
		g.label = line
	}
	g.size += len(line) + min(len(g.members), 1)
	g.members = append(g.members, line)
}

func (g *grouper) flush() {
	text := strings.Join(g.members, "\n")
	switch {
	case len(g.members) == 0:
	case g.isSteps:
		g.out = append(g.out, passage{shape: procedure, leadIn: g.leadIn, text: text})
	case len(g.members) == 1:
		g.out = append(g.out, passage{leadIn: g.leadIn, text: strings.TrimPrefix(text, "- ")})
	default:
		g.out = append(g.out, passage{shape: listing, leadIn: g.leadIn, text: text})
	}
	g.members, g.size = nil, 0
}

func (g *grouper) finish() []passage {
	g.flush()
	return g.out
}

func share(items []string, matches func(string) bool) float64 {
	count := 0
	for _, item := range items {
		if matches(item) {
			count++
		}
	}
	return float64(count) / float64(max(len(items), 1))
}
