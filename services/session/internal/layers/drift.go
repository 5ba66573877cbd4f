package layers

import (
	"context"
	"strings"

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
	// steering holds the words of prompts that only keep the work going, and so have no subject to drift to.
	steering = "yes yeah yep no nope ok okay sure fine good great perfect nice thanks thank please continue proceed carry keep " +
		"going go ahead next step task finish done try again retry resume stop wait looks sounds right correct lgtm commit " +
		"push run rerun test tests fix work working left remaining status progress now still one rest"
)

// drifted reports whether a prompt has a subject, and that is neither the goal nor one of its open tasks.
func drifted(ctx context.Context, embedder embed.Embedder, state *workmem.State, prompt string) bool {
	prompt = clip.Start(prompt, maxPromptBytes)
	asked := words.Of(prompt)
	if state.Goal == "" || len(asked) == 0 || asked.ShareIn(steering) == 1 {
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
