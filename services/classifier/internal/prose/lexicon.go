package prose

import (
	"iter"
	"math/bits"
	"strings"
)

const longestPhrase = 5

// Classes is a set of classes of phrase, one bit each. Of keeps the classes of one lexicon from being tested against another's.
type Classes[Of any] uint64

// Has reports whether any of the given classes is present.
func (c Classes[Of]) Has(any Classes[Of]) bool { return c&any != 0 }

// Count says how many of the given classes are present.
func (c Classes[Of]) Count(among Classes[Of]) int { return bits.OnesCount64(uint64(c & among)) }

// Numbers gives the bit of each class in the set.
func (c Classes[Of]) Numbers() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := uint64(c); rest != 0 && yield(bits.TrailingZeros64(rest)); rest &= rest - 1 {
		}
	}
}

// List is the phrases of one class, parted by commas. "^" ties a phrase to the start of a sentence, and "<comma>" stands for one.
type List[Of any] struct {
	Class   Classes[Of]
	Phrases string
}

// Lexicon finds the classes of the phrases in a sentence.
type Lexicon[Of any] struct {
	// classes also holds, with no class, every beginning of a phrase.
	classes map[string]Classes[Of]
}

// NewLexicon indexes the lists.
func NewLexicon[Of any](lists []List[Of]) *Lexicon[Of] {
	lexicon := &Lexicon[Of]{classes: map[string]Classes[Of]{}}
	for _, list := range lists {
		for phrase := range strings.SplitSeq(list.Phrases, ",") {
			words := strings.Fields(strings.ReplaceAll(phrase, "<comma>", ","))
			for n := range words {
				lexicon.classes[strings.Join(words[:n], " ")] |= 0
			}
			lexicon.classes[strings.Join(words, " ")] |= list.Class
		}
	}
	return lexicon
}

// Find returns the classes of the phrases that occur in words.
func (l *Lexicon[Of]) Find(words []string) Classes[Of] {
	if len(words) == 0 {
		return 0
	}
	found := l.starting("^"+words[0], words[1:])
	for i, word := range words {
		found |= l.starting(word, words[i+1:])
	}
	return found
}

// starting returns the classes of the phrases that begin with one word and go on into the rest.
func (l *Lexicon[Of]) starting(phrase string, rest []string) (found Classes[Of]) {
	for n := 0; ; n++ {
		classes, begins := l.classes[phrase]
		found |= classes
		if !begins || n == len(rest) || n == longestPhrase {
			return found
		}
		phrase += " " + rest[n]
	}
}
