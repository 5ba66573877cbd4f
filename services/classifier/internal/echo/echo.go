// Package echo tells what an agent found out from what it only repeats of the memories that it was shown.
package echo

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/entity"
	"github.com/cairn/cairn/internal/domain/relation"
	"github.com/cairn/cairn/internal/lib/lazy"
	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/extract"
	"github.com/cairn/cairn/services/classifier/internal/prose"
)

const (
	// A sentence repeats a memory that holds this share of its terms.
	repeatedShare = 0.75
	// A shorter sentence matches by chance.
	fewestTerms = 3
	// A lesson this close to a shown memory is its paraphrase. A little further off, it is one if it names nothing new.
	sameMeaning = 0.80
	nearMeaning = 0.62
	// screenedBytes is how much of a text is compared. The rest stays as it is, and its lessons are still checked whole.
	screenedBytes = 64 << 10
)

// cueEntry is a cue as the retriever words it, for when the markers around it have been lost. Its group is the memory's path.
var cueEntry = lazy.Regexp(`(?m)^(?:- )?(\S+\.md): .*(?:\n[ \t].*)*`)

// Memory is a memory that was shown.
type Memory struct {
	ID, Path, Title, Content, CodeExample string
	Vector                                []byte
	VectorModel                           string
	// ContextBytes is how much of the end of Content only says where the lesson came up.
	ContextBytes int
}

func (m Memory) statement() string { return m.Content[:max(len(m.Content)-m.ContextBytes, 0)] }

// Shown is the memories that one session was shown. Its zero value is none.
type Shown struct{ memories []seen }

type seen struct {
	Memory
	text  string
	terms prose.TermSet
}

// NewShown prepares memories for comparing.
func NewShown(memories []Memory) Shown {
	var shown Shown
	for _, memory := range memories {
		text := flatten(memory.Title + "\n" + memory.Content + "\n" + memory.CodeExample)
		shown.memories = append(shown.memories, seen{memory, text, prose.Terms(text)})
	}
	return shown
}

// IDs lists the memories.
func (s Shown) IDs() []string {
	var ids []string
	for _, memory := range s.memories {
		ids = append(ids, memory.ID)
	}
	return ids
}

// StripCopies removes from a person's text the sentences that are copied from a memory. People do not see what their agent
// is shown, so one who says the same in other words is no echo.
func (s Shown) StripCopies(text string) string {
	return s.strip(text, func(sentence string, _ prose.TermSet, memory seen) bool {
		return strings.Contains(memory.text, flatten(sentence)) && agrees(sentence, memory)
	})
}

// StripRepeats removes from an agent's text the sentences that say little but what a memory says.
func (s Shown) StripRepeats(text string) string {
	return s.strip(text, func(sentence string, terms prose.TermSet, memory seen) bool {
		return float64(prose.Shared(terms, memory.terms)) >= repeatedShare*float64(len(terms)) && agrees(sentence, memory)
	})
}

func (s Shown) strip(text string, echoes func(sentence string, terms prose.TermSet, memory seen) bool) string {
	if len(s.memories) == 0 {
		return text
	}
	text = cueEntry.Get().ReplaceAllStringFunc(text, func(entry string) string {
		paths := endsOf(cueEntry.Get().FindStringSubmatch(entry)[1])
		if slices.ContainsFunc(s.memories, func(m seen) bool { return slices.Contains(paths, m.Path) }) {
			return ""
		}
		return entry
	})
	var rest strings.Builder
	from := 0
	for _, sentence := range prose.Split(text[:min(len(text), screenedBytes)]) {
		terms := prose.Terms(sentence.Text)
		if len(terms) >= fewestTerms && slices.ContainsFunc(s.memories, func(m seen) bool { return echoes(sentence.Text, terms, m) }) {
			rest.WriteString(text[from:sentence.Start])
			from = sentence.End
		}
	}
	return rest.String() + text[from:]
}

// DeniedBy reports whether a text goes against a clause of one of the memories.
func (s Shown) DeniedBy(text string) bool {
	terms := prose.Terms(text)
	return slices.ContainsFunc(s.memories, func(memory seen) bool {
		return prose.Shared(terms, memory.terms) >= fewestTerms && relation.Denies(memory.statement(), text)
	})
}

// agrees is false for a sentence that brings a figure or a denial of its own, which may be a correction.
func agrees(sentence string, memory seen) bool {
	if relation.Denies(memory.statement(), sentence) {
		return false
	}
	known := strings.FieldsFunc(memory.text, separates)
	if slices.ContainsFunc(known, denies) {
		known = append(known, denials()...)
	}
	return !slices.ContainsFunc(strings.FieldsFunc(flatten(sentence), separates), func(word string) bool {
		return (denies(word) || word[0] >= '0' && word[0] <= '9') && !slices.Contains(known, word)
	})
}

// denials holds "t" for the end of "doesn't" and its kin.
func denials() []string       { return []string{"not", "no", "never", "t", "cannot", "wrong"} }
func denies(word string) bool { return slices.Contains(denials(), word) }
func separates(r rune) bool   { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }

func flatten(text string) string { return strings.Join(strings.Fields(strings.ToLower(text)), " ") }

// Paraphrased reports whether an agent's lesson puts a shown memory in other words. One that disputes the memory does not.
// Without the model, only shared words tell.
func (s Shown) Paraphrased(ctx context.Context, embedder embed.Embedder, lesson extract.Lesson) (bool, error) {
	if len(s.memories) == 0 || lesson.Basis != schema.BasisClaimed || lesson.Corrects || s.DeniedBy(lesson.Statement()) {
		return false, nil
	}
	vector, err := vectors.ForMemory(ctx, embedder, lesson.Title, lesson.Content)
	if err != nil && !errors.Is(err, embed.ErrUnavailable) {
		return false, err
	}
	terms, names := prose.Terms(lesson.Content), entity.Extract(lesson.Content)
	return slices.ContainsFunc(s.memories, func(memory seen) bool {
		var cosine float32
		if memory.VectorModel == embedder.Model() {
			cosine = vectors.Cosine(vector, memory.Vector)
		}
		near := cosine >= nearMeaning || 2*prose.Shared(terms, memory.terms) >= len(terms)
		if cosine < sameMeaning && (!near || slices.ContainsFunc(names, memory.lacks)) {
			return false
		}
		verdict := relation.Compare(relation.Lesson{Title: memory.Title, Content: memory.statement()},
			relation.Lesson{Title: lesson.Title, Content: lesson.Statement()}, cosine)
		return verdict == relation.Same || verdict == relation.Unrelated && (cosine > 0 || agrees(lesson.Content, memory))
	}), nil
}

func (m seen) lacks(name string) bool { return !strings.Contains(m.text, strings.ToLower(name)) }
