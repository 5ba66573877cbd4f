package rulefile

import (
	"slices"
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
	// caveats are sentences from elsewhere in the section that qualify it.
	caveats []string
	// closing is a sentence after a list that qualifies it. The text ends with it.
	closing string
	// alone marks a rule that is not to be packed with its neighbours.
	alone bool
}

func (p passage) body() string {
	switch {
	case p.leadIn == "":
		return p.text
	case p.shape == statement && isLeadIn(p.leadIn):
		return p.leadIn + " " + p.text
	case p.shape == statement: // Run on after a full stop, an item would read as an order of its own.
		return p.leadIn + "\n- " + p.text
	}
	return p.leadIn + "\n" + p.text
}

// A divider turns the blocks under one heading into passages.
type divider struct {
	out    []passage
	leadIn string
	// ahead qualifies what comes next, up to the end of the next list.
	ahead string
	// governing is set while paragraphs follow a lead-in that overturns them. How far that reaches is unclear,
	// so they stay together.
	governing bool
}

// passages divides the blocks under one heading. It also gives the last words, if they introduce the next heading.
func passages(blocks []block) (parts []passage, introduction string) {
	var d divider
	for len(blocks) > 0 {
		used := 1
		switch b := blocks[0]; b.kind {
		case paragraph:
			d.addParagraph(b.text, blocks[1:])
		case code:
			d.out = withCode(d.out, d.leadIn, b.text)
			d.governing = d.governing || overturns(d.leadIn)
			d.leadIn, d.ahead = "", ""
		default:
			used = d.addList(blocks)
		}
		blocks = blocks[used:]
	}
	return pack(d.out), d.ahead
}

func (d *divider) addParagraph(text string, after []block) {
	const shortLabel = 80
	beforeList := len(after) > 0 && after[0].isItem()
	switch {
	case len(after) > 0 && isLeadIn(text) && (after[0].kind != paragraph || len(text) < shortLabel):
		d.leadIn, d.governing = strings.TrimSpace(d.leadIn+" "+text), false
		return
	case beforeList && !d.governing && (d.leadIn != "" || mayIntroduce(text, after[:leadingItems(after)])):
		d.leadIn = strings.TrimSpace(d.leadIn + " " + text)
		return
	case d.governing && len(d.out) > 0:
		d.out[len(d.out)-1].text += "\n\n" + text
		return
	}
	whole := strings.TrimSpace(d.leadIn + " " + text)
	d.out = append(d.out, passage{text: whole, alone: isFirmRule(whole) && !isLeadIn(whole), caveats: d.caveats()})
	d.governing, d.leadIn = overturns(d.leadIn), ""
	if ahead := caveatAhead(text); ahead != "" {
		d.ahead = ahead
	} else if len(after) == 0 && isLeadIn(text) && qualifies(text) && len(text) <= longestCaveat {
		d.ahead = text
	}
}

// mayIntroduce takes any paragraph above a list as its lead-in, unless both are plainly rules of their own.
func mayIntroduce(text string, items []block) bool {
	if !isFirmRule(text) || pointsAhead.Get().MatchString(text) || limited.Get().MatchString(plain(text)) {
		return true
	}
	return slices.ContainsFunc(items, func(b block) bool { return !firm.Get().MatchString(b.text) })
}

// addList adds the list that blocks open with, and gives how many of them it used.
func (d *divider) addList(blocks []block) int {
	used := listLength(blocks)
	parts := splitList(d.leadIn, blocks[:used])
	closing := ""
	if used < len(blocks) && qualifiesListAbove(blocks[used]) && (used+1 == len(blocks) || !blocks[used+1].isItem()) {
		closing = blocks[used].text
		parts = wholeList(d.leadIn, blocks[:used])
		used++
	}
	for _, part := range parts {
		part.caveats = d.caveats()
		if closing != "" {
			part.text, part.closing = part.text+"\n\n"+closing, closing
		}
		if d.governing && len(d.out) > 0 && d.leadIn == "" {
			d.out[len(d.out)-1].text += "\n" + part.asItems()
		} else {
			d.out = append(d.out, part)
		}
	}
	if used == len(blocks) || !blocks[used].isItem() { // A list of another kind straight after it has the same lead-in.
		d.leadIn, d.ahead, d.governing = "", "", false
	}
	return used
}

func (d *divider) caveats() []string {
	if d.ahead == "" {
		return nil
	}
	return []string{d.ahead}
}

func (p passage) asItems() string {
	if p.shape == statement {
		return "- " + p.text
	}
	return p.text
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
		if part.alone || into < 0 || len(out[into].body())+len(part.body()) > room || !out[into].mayTake(part) {
			out = append(out, part)
			if !part.alone {
				open = len(out) - 1
			}
			continue
		}
		out[into].text += "\n\n" + part.body()
		out[into].example = strings.TrimSpace(out[into].example + "\n\n" + part.example)
	}
	return out
}

// mayTake refuses a part that would lose its own caveat, or seem to fall under another's.
func (p passage) mayTake(part passage) bool {
	for _, caveat := range part.caveats {
		if !slices.Contains(p.caveats, caveat) && !strings.Contains(p.body(), caveat) {
			return false
		}
	}
	return len(p.caveats) <= len(part.caveats) && part.closing == ""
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
	// A memory's example is taken as one to follow, so code that shows what not to do stays beside those words.
	isWarning := negative.Get().MatchString(withoutCode(out[last].text[strings.LastIndex(out[last].text, "\n")+1:]))
	if isCommands || isWarning || len(out[last].text)+len(fenced) <= passageSize {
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
