// Package score rates how likely a turn is to hold a lasting lesson, and which of its sentences state it.
package score

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/services/classifier/internal/prose"
)

const (
	// promptBytes is as much of a prompt as the training turns hold. What follows it is mostly pasted matter.
	promptBytes = 600
	// A long response is read at both ends, where its findings and its conclusion stand.
	headSentences = 120
	tailSentences = 60
	// longestSentence is far beyond prose: a longer line is data.
	longestSentence = 1200
)

// Sentence is a sentence of a turn, with its words and the classes of phrase among them.
type Sentence struct {
	prose.Sentence
	FromPerson bool
	Words      []string
	Signals    Signals
}

// Turn is the sentences of a prompt followed by those of its response.
type Turn []Sentence

// Read splits a turn into the sentences that are rated.
func Read(prompt, response string) Turn {
	asked := slices.DeleteFunc(prose.Split(prompt[:min(len(prompt), promptBytes+2*longestSentence)]), func(s prose.Sentence) bool { return s.Start >= promptBytes })
	answered := prose.Split(response)
	if len(answered) > headSentences+tailSentences {
		answered = slices.Delete(answered, headSentences, len(answered)-tailSentences)
	}
	return append(Analyse(asked, true), Analyse(answered, false)...)
}

// Analyse finds the words and signals of one speaker's sentences.
func Analyse(sentences []prose.Sentence, fromPerson bool) Turn {
	turn := make(Turn, len(sentences))
	for i, s := range sentences {
		turn[i] = Sentence{Sentence: s, FromPerson: fromPerson}
		if s.Kind != prose.Code && len(s.Text) <= longestSentence {
			turn[i].Words = prose.Words(s.Text)
			turn[i].Signals = signals().Find(turn[i].Words)
		}
	}
	return turn
}

// Asks reports whether the sentence is a question.
func (s Sentence) Asks() bool {
	return strings.HasSuffix(strings.TrimRight(s.Text, `*_)"' `), "?")
}

// Introduces reports whether the sentence leads into a list or a code block.
func (s Sentence) Introduces() bool {
	return strings.HasSuffix(strings.TrimRight(s.Text, "*_ "), ":")
}

// Neighbour returns the sentence at i if the speaker of the sentence at from said it.
func (t Turn) Neighbour(from, i int) (Sentence, bool) {
	if i < 0 || i >= len(t) || t[i].FromPerson != t[from].FromPerson {
		return Sentence{}, false
	}
	return t[i], true
}
