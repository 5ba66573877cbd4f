package layers

import (
	"context"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/domain/terms"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/services/session/internal/words"
	"github.com/cairn/cairn/services/session/internal/workmem"
)

const (
	// A prompt this close to the goal, or to one of its tasks, is about it. Unrelated prompts score about 0, but
	// so do some related ones: a needless reminder costs only a line.
	relatedCosine = 0.17
	// A prompt with this share of its words in the goal and tasks is about them, whatever the model says.
	relatedShare = 0.3
	// maxPromptBytes is about as much as the model reads of a query.
	maxPromptBytes = 2000
	maxTopics      = 6
	// progressWords are about the work in hand, whatever it is. With small talk, they name no subject to drift to.
	progressWords = "step task done correct run rerun test left remaining status progress rest"
)

// drifted reports whether a prompt has a subject, and that is neither the goal nor one of its open tasks.
func drifted(ctx context.Context, embedder embed.Embedder, state *workmem.State, prompt string) bool {
	prompt = clip.Start(prompt, maxPromptBytes)
	asked := words.Of(prompt)
	if state.Goal == "" || len(asked) == 0 || onlySteers(prompt) {
		return false
	}
	topics := append([]string{state.Goal}, state.OpenSubjects()...)
	share := asked.ShareIn(strings.Join(topics, "\n"))
	if share >= relatedShare {
		return false
	}
	var first vectors.Vector
	for i, text := range append([]string{prompt}, topics[:min(len(topics), maxTopics)]...) {
		embedded, err := embedder.Query(ctx, text)
		if err != nil {
			return share == 0
		}
		if vector := vectors.Quantize(embedded, nil); i == 0 {
			first = vector
		} else if first.Cosine(vector) >= relatedCosine {
			return false
		}
	}
	return true
}

func onlySteers(prompt string) bool {
	progress := terms.Of(progressWords)
	return terms.IsSmallTalk(slices.DeleteFunc(terms.Of(prompt), func(term terms.Term) bool { return slices.Contains(progress, term) }))
}
