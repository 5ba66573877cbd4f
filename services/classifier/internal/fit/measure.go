package fit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/model/embed"
	"github.com/cairn/cairn/services/classifier/internal/extract"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

// scoredCharacters is how much of a memory counts towards recall.
const scoredCharacters = 600

// Outcome is what was extracted from a row.
type Outcome struct {
	Row
	Result extract.Result
}

// Extract runs the whole extractor over rows, each with the model chosen for its repository.
func Extract(ctx context.Context, rows []Row, modelFor func(repo string) *score.Model, embedder embed.Embedder) ([]Outcome, error) {
	outcomes := make([]Outcome, len(rows))
	for i, row := range rows {
		result, err := extract.New(modelFor(row.Repo), embedder).Extract(ctx, extract.Turn{Prompt: row.Prompt, Response: row.Response})
		if err != nil {
			return nil, fmt.Errorf("extract from row %s: %w", row.ID, err)
		}
		outcomes[i] = Outcome{row, result}
	}
	return outcomes, nil
}

// Scores says how well outcomes agree with their labels. Unsure rows are left out.
type Scores struct {
	// Precision is the share of memories that come from a keep turn.
	Precision float64
	// Recall is the share of keep turns where a memory holds half the words of a labelled quote.
	Recall   float64
	F1       float64
	Memories int
}

// Measure scores outcomes.
func Measure(outcomes []Outcome) Scores {
	var made, right, wanted, found int
	for _, o := range outcomes {
		if o.Label != Unsure {
			made += len(o.Result.Lessons)
		}
		if o.Label == Keep {
			right += len(o.Result.Lessons)
			wanted++
			if slices.ContainsFunc(o.Result.Lessons, o.covered) {
				found++
			}
		}
	}
	scores := Scores{Precision: float64(right) / float64(max(made, 1)), Recall: float64(found) / float64(max(wanted, 1)), Memories: made}
	if found > 0 {
		scores.F1 = 2 * scores.Precision * scores.Recall / (scores.Precision + scores.Recall)
	}
	return scores
}

func (s Scores) String() string {
	return fmt.Sprintf("precision %.3f, recall %.3f, F1 %.3f (%d memories)", s.Precision, s.Recall, s.F1, s.Memories)
}

func (r Row) covered(made extract.Lesson) bool {
	content := []rune(made.Content)
	have := words(string(content[:min(len(content), scoredCharacters)]))
	for _, lesson := range r.Lessons {
		want, shared := words(lesson.Quote), 0
		for word := range want {
			if have[word] {
				shared++
			}
		}
		if 2*shared >= len(want) {
			return true
		}
	}
	return false
}

func words(text string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }) {
		set[word] = true
	}
	return set
}
