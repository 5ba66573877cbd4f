package rulefile

import (
	"strings"
	"unicode/utf8"
)

const (
	// passageSize keeps a rule, with the line that places it, inside the default length of a cue.
	passageSize = 800
	// remarkSize is the length of a passage too short to be left by itself.
	remarkSize = 120
	// largestText is where even one block is cut, well inside the limit on a memory.
	largestText = 8000
)

type shape int

const (
	statement shape = iota
	listing
	procedure
)

// A passage is the part of a section that becomes one rule.
type passage struct {
	shape shape
	// leadIn is the sentence that introduced a list, repeated for each part of the list.
	leadIn  string
	text    string
	example string
	// alone marks a rule that is not to be packed with its neighbours.
	alone bool
}

func (p passage) body() string {
	switch {
	case p.leadIn == "":
		return p.text
	case p.shape == statement:
		return p.leadIn + " " + p.text
	}
	return p.leadIn + "\n" + p.text
}

// passages divides the blocks under one heading.
func passages(blocks []block) []passage {
	var out []passage
	leadIn := ""
	for len(blocks) > 0 {
		b, used := blocks[0], 1
		switch {
		case isNoise(b):
			leadIn = ""
		case b.kind == paragraph && isLeadIn(b.text) && len(blocks) > 1 && (blocks[1].kind != paragraph || len(b.text) < 80):
			leadIn = strings.TrimSpace(leadIn + " " + b.text)
		case b.kind == paragraph:
			text := strings.TrimSpace(leadIn + " " + b.text)
			out, leadIn = append(out, passage{text: text, alone: isFirmRule(text) && !isLeadIn(text)}), ""
		case b.kind == code:
			out, leadIn = withCode(out, leadIn, b.text), ""
		default:
			used = listLength(blocks)
			out, leadIn = append(out, splitList(leadIn, blocks[:used])...), ""
		}
		blocks = blocks[used:]
	}
	return pack(out)
}

// pack keeps a description together as far as it fits: its parts make little sense apart.
func pack(parts []passage) []passage {
	var out []passage
	open := -1
	for _, part := range parts {
		into, room := open, passageSize
		if refersBack.Get().MatchString(plain(part.body())) {
			into, part.alone = len(out)-1, false
		}
		if len(part.body()) <= remarkSize {
			room += remarkSize
		}
		if part.alone || into < 0 || len(out[into].body())+len(part.body()) > room {
			if out = append(out, part); !part.alone {
				open = len(out) - 1
			}
			continue
		}
		out[into].text += "\n\n" + part.body()
		out[into].example = strings.TrimSpace(out[into].example + "\n\n" + part.example)
	}
	return out
}

// withCode attaches code to the words before it. Code with no words is kept only if it is a list of commands.
func withCode(out []passage, leadIn, fenced string) []passage {
	isCommands := shell.Get().MatchString(fenced)
	last := len(out) - 1
	switch {
	case leadIn != "":
		out, last = append(out, passage{text: leadIn}), last+1
	case isCommands && (last < 0 || len(out[last].text)+len(fenced) > passageSize):
		return append(out, passage{shape: listing, text: fenced})
	case last < 0:
		return out
	}
	if isCommands || len(out[last].text)+len(fenced) <= passageSize {
		out[last].text += "\n\n" + fenced
	} else {
		out[last].example = strings.TrimSpace(out[last].example + "\n\n" + unfenced(fenced))
	}
	return out
}

func unfenced(fenced string) string {
	_, body, _ := strings.Cut(fenced, "\n")
	return strings.TrimRight(body, "`~\n")
}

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

// splitList gives each item that stands alone its own passage, and keeps the others together, in order.
func splitList(leadIn string, blocks []block) []passage {
	kind := blocks[0].kind
	var items []string
	for _, b := range blocks {
		switch {
		case isNoise(b):
		case b.kind == kind || len(items) == 0:
			items = append(items, b.text)
		default:
			items[len(items)-1] += "\n" + b.text
		}
	}
	var out []passage
	group := passage{shape: listing, leadIn: leadIn}
	// Numbered rules, unlike numbered steps, do not depend on their order.
	isSteps := kind == numbered && (leadIn != "" || share(items, firm.Get().MatchString) < 0.5)
	isRules := share(items, isDirective) >= 0.5 && share(items, actsOnEarlier.Get().MatchString) == 0 &&
		(leadIn == "" || len(leadIn) < remarkSize && len(items) > 3)
	if isSteps {
		group.shape = procedure
	}
	var members []string
	flush := func() {
		if len(members) == 1 && !isSteps {
			out = append(out, passage{leadIn: leadIn, text: strings.TrimPrefix(members[0], "- ")})
		} else if len(members) > 0 {
			group.text = strings.Join(members, "\n")
			out = append(out, group)
		}
		members = nil
	}
	wasAlone := false
	for _, item := range items {
		if kind == numbered && !isSteps {
			_, item, _ = strings.Cut(item, " ")
		}
		if wasAlone && refersBack.Get().MatchString(plain(item)) {
			out[len(out)-1].text += "\n" + item
			continue
		}
		wasAlone = !isSteps && (isRules && isSpecific(item) || leadIn == "" && (isFirmRule(item) || len(item) > passageSize/3))
		if wasAlone {
			out = append(out, passage{leadIn: leadIn, text: item, alone: true})
			continue
		}
		if len(strings.Join(members, "\n"))+len(item) > passageSize {
			flush()
		}
		if !isSteps {
			item = "- " + item
		}
		members = append(members, item)
	}
	flush()
	return out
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

// pieces cuts an overlong text at a line, sentence or word.
func pieces(text string) []string {
	var out []string
	for len(text) > largestText {
		end := largestText
		for _, separator := range []string{"\n", ". ", " "} {
			if at := strings.LastIndex(text[:largestText], separator); at > largestText/2 {
				end = at + len(separator)
				break
			}
		}
		for !utf8.RuneStart(text[end]) {
			end--
		}
		out, text = append(out, strings.TrimSpace(text[:end])), text[end:]
	}
	return append(out, text)
}
