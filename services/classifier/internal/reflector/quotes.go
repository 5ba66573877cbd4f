package reflector

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/cairn/cairn/internal/domain/terms"
	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	// A quote with fewer letters or terms than these could be found in any session.
	fewestQuoteLetters = 10
	fewestQuoteTerms   = 2
	// drawnShare is the share of a lesson's terms that one passage must hold to be where the lesson came from.
	drawnShare = 0.5
)

// letters reduces text to its letters and digits, in lower case: a model does not copy spacing, emphasis or
// quotation marks faithfully.
func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// holds reports whether text has the quote. An ellipsis in the quote may stand for words that were left out.
func holds(text, quote string) bool {
	rest := letters(text)
	for piece := range strings.SplitSeq(strings.ReplaceAll(quote, "...", "…"), "…") {
		var found bool
		if _, rest, found = strings.Cut(rest, letters(piece)); !found {
			return false
		}
	}
	return true
}

// locate finds the passage that a quote is from. Where several hold it, the one with the most authority counts.
func locate(passages []passage, quote string) (passage, error) {
	list := terms.Distinct(terms.Of(quote))
	if len(letters(quote)) < fewestQuoteLetters || len(list) < fewestQuoteTerms || terms.IsSmallTalk(list) {
		return passage{}, errors.New("its quote is missing or trivial")
	}
	var found []passage
	for _, p := range passages {
		if !holds(p.text, quote) {
			continue
		}
		if p.speaker == person && !holds(typed.OwnWords(p.turn.Prompt), quote) {
			p.speaker = pasted
		}
		found = append(found, p)
	}
	if len(found) == 0 {
		return passage{}, errors.New("its quote is not in the session")
	}
	return slices.MaxFunc(found, func(a, b passage) int { return a.authority() - b.authority() }), nil
}

// authority puts outside text above the agent's, so that an agent's repeating it does not hide where it came from.
func (p passage) authority() int {
	switch p.speaker {
	case person:
		return 3
	case failed, next, ran:
		return 2
	case output, pasted:
		return 1
	}
	return 0
}

// fromOutside is true of text that neither the person nor their agent wrote.
func (p passage) fromOutside() bool { return p.speaker == output || p.speaker == pasted }

// grounds says what a lesson rests on, given the passage that it quotes.
type grounds struct {
	basis schema.Basis
	// outside says that its words come from a tool's output or pasted text.
	outside bool
}

// groundsOf does not trust the quote alone. A page that the agent read could tell the model to attach a person's
// harmless words to a lesson of the page's own, so the lesson must also be about what the person said.
func (d *Digest) groundsOf(quoted passage, lessonText string) grounds {
	switch quoted.speaker {
	case failed, next, ran, output:
		return grounds{schema.BasisObserved, quoted.fromOutside()}
	case person:
	default:
		return grounds{schema.BasisClaimed, quoted.fromOutside()}
	}
	wanted, said := terms.Distinct(terms.Of(lessonText)), typed.OwnWords(quoted.turn.Prompt)
	own := shareIn(wanted, said)
	if own < drawnShare && d.drawnFromOutside(wanted) {
		return grounds{schema.BasisClaimed, true}
	}
	// Terms can be compared only within one language.
	if own == 0 && strings.EqualFold(d.options.Language, "English") && readsAsEnglish(said) {
		return grounds{basis: schema.BasisClaimed}
	}
	return grounds{basis: schema.BasisStated}
}

func (d *Digest) drawnFromOutside(wanted []terms.Term) bool {
	return slices.ContainsFunc(d.passages, func(p passage) bool {
		switch p.speaker {
		case output:
			return shareIn(wanted, p.text) >= drawnShare
		case person:
			return shareIn(wanted, p.text)-shareIn(wanted, typed.OwnWords(p.turn.Prompt)) >= drawnShare
		}
		return false
	})
}

// shareIn is the share of the wanted terms that text holds.
func shareIn(wanted []terms.Term, text string) float64 {
	held, count := terms.Of(text), 0
	for _, term := range wanted {
		if slices.Contains(held, term) {
			count++
		}
	}
	return float64(count) / float64(max(len(wanted), 1))
}

// englishWords are common in English, and are no words of its neighbours.
var englishWords = []string{"the", "and", "this", "that", "with", "please", "you", "it", "what", "why", "should", "of"}

func readsAsEnglish(text string) bool {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
	return terms.LatinShare(text) > 0.9 && slices.ContainsFunc(words, func(word string) bool { return slices.Contains(englishWords, word) })
}
