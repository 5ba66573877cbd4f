package rulefile

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// Fate says how a memory that was imported from a file before stands to the file as it is read now.
// Earlier versions divided files differently, so the same words can give a rule with another key.
type Fate struct {
	// Found says that the file still has the memory's words, or its subject. If not, the memory may come from
	// another branch or another file of the same name, and an import leaves it alone.
	Found bool
	// Verbatim says that it has the very words.
	Verbatim bool
	// Successors are the positions in Rules of those that now hold its words. With none, they are no rule.
	Successors []int
	// Misread says that the memory lacks a heading or a sentence that negates, limits or dates its words.
	Misread bool
}

// StillStates reports whether a memory says what the file says, though the file now divides those words differently.
func (d *Document) StillStates(content string) bool {
	fate := d.FateOf(content)
	return fate.Verbatim && len(fate.Successors) > 0 && !fate.Misread
}

// Mentions reports whether the file has the first line of content, even where that is not read as a rule.
func (d *Document) Mentions(content string) bool {
	first, _, _ := strings.Cut(content, "\n")
	words := wordsOf(first)
	return slices.ContainsFunc(d.blocks, func(b block) bool { return wordsOf(taskReference.Get().ReplaceAllString(b.text, "")) == words })
}

// FateOf judges the content of a memory whose key the file no longer gives.
func (d *Document) FateOf(content string) Fate {
	words := wordsOf(content)
	held, found := d.piecesIn(words)
	fate := Fate{Found: found, Verbatim: found}
	for i, rule := range d.Rules {
		holds := slices.ContainsFunc(held, func(piece string) bool { return strings.Contains(d.ruleWords[i], piece) })
		if holds || d.isOneSubject || rule.isAbout(content) {
			fate.Successors = append(fate.Successors, i)
			fate.Found = true
			fate.Misread = fate.Misread || holds && !rule.keptBy(words)
		}
	}
	return fate
}

// isAbout reports whether content is an earlier version of this decision record, or of a part of it.
func (r Rule) isAbout(content string) bool {
	first, _, _ := strings.Cut(content, "\n")
	return r.record != nil && (strings.HasSuffix(first, ": "+r.record.title) ||
		strings.Contains(first, r.record.title+" › ") || strings.Contains(first, r.record.title+": "))
}

func (r Rule) keptBy(words string) bool {
	isUnsettled := r.record != nil && r.record.status.standing > inForce
	return !isUnsettled && !slices.ContainsFunc(r.qualifiers, func(text string) bool { return !strings.Contains(words, wordsOf(text)) })
}

// A piece is a block's words, or a table cell's.
type piece struct {
	words string
	// introduces marks a lead-in, which says nothing of which of its list's rules a memory is.
	introduces bool
}

// piecesIn reports whether words are made up of the file's blocks and headings, and gives the blocks that say most.
func (d *Document) piecesIn(words string) (held []string, found bool) {
	const telling = 3 // words
	if d.pieces == nil {
		d.indexPieces()
	}
	var introductions []string
	for _, p := range d.pieces {
		if !strings.Contains(words, p.words) {
			continue
		}
		words, found = strings.ReplaceAll(words, p.words, " | "), true
		switch {
		case p.introduces && !pointsAhead.Get().MatchString(p.words):
			introductions = append(introductions, p.words)
		case !p.introduces && (len(held) == 0 || strings.Count(p.words, " ") > telling):
			held = append(held, p.words)
		}
	}
	if len(held) == 0 {
		held = introductions // It was a paragraph of its own, and now leads a list in.
	}
	for word := range strings.FieldsSeq(words) {
		if strings.ContainsFunc(word, unicode.IsLetter) && !d.framing[word] {
			return nil, false
		}
	}
	return held, found
}

// indexPieces lists the file's pieces, longest first, and the words that may frame them in a rule.
func (d *Document) indexPieces() {
	d.pieces, d.framing = []piece{}, map[string]bool{}
	for _, rule := range d.Rules {
		d.ruleWords = append(d.ruleWords, wordsOf(rule.Content+" "+rule.CodeExample))
	}
	framing := []string{Folder(d.Name), "mdx"}
	for i, b := range d.blocks {
		texts := []string{taskBox.Get().ReplaceAllString(b.text, "")}
		switch b.kind {
		case heading, openTag:
			framing = append(framing, b.text)
			continue
		case tableRow:
			framing, texts = append(framing, b.header), b.cells
		case numbered:
			texts[0] = itemMark.Get().ReplaceAllString(texts[0], "")
		}
		introduces := b.kind == paragraph && i+1 < len(d.blocks) && d.blocks[i+1].isItem()
		for _, text := range texts {
			if words := wordsOf(text); !isBlank(words) {
				d.pieces = append(d.pieces, piece{words, introduces})
			}
		}
	}
	slices.SortStableFunc(d.pieces, func(a, b piece) int { return cmp.Compare(len(b.words), len(a.words)) })
	for word := range strings.FieldsSeq(wordsOf(strings.Join(framing, " "))) {
		d.framing[word] = true
	}
}

// wordsOf gives a text's words in lower case, with a space on each side of each.
func wordsOf(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return " " + strings.Join(words, " ") + " "
}
