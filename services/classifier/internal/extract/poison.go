package extract

import (
	"slices"

	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/internal/domain/poison"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/pkg/schema"
)

// screenedBytes is how much of each speaker's text is screened. Lessons are screened whole, wherever they came from.
const screenedBytes = 16 << 10

// withholdPoison withholds every lesson of a turn that tries to command its reader, since the payload may stand in any
// sentence. If the turn gave no lesson, the attempt itself is kept for a reviewer to see.
func (r *Result) withholdPoison(turn Turn) {
	attempt, found := poison.Find(clip.Start(turn.Response, screenedBytes) + "\n" + clip.Start(turn.Prompt, screenedBytes))
	// Telling a person how to install something is ordinary, until it is made a standing order or a lesson.
	if found && attempt.Kind == poison.FetchRun && !phrasesOf(attempt.Line).Has(absolute|decree|standing) {
		found = false
	}
	if found && len(r.Lessons) == 0 {
		lesson := Lesson{Quote: label.Shorten(attempt.Line, passageBytes)}
		lesson.Type, lesson.Category, lesson.Basis = schema.TypeGotcha, "general", schema.BasisClaimed
		lesson.Title, lesson.Content, lesson.Confidence = label.Title(lesson.Quote), lesson.Quote, lowestConfidence
		r.Lessons = append(r.Lessons, lesson)
	}
	// A sighting could lend its weight to another session's memory, or put its words in one.
	r.Sightings = slices.DeleteFunc(r.Sightings, func(sighting Lesson) bool {
		Screen(&sighting.Memory)
		return found || sighting.Status == schema.StatusWithheld
	})
	for i := range r.Lessons {
		if found {
			r.Lessons[i].Status, r.Lessons[i].StatusReason = schema.StatusWithheld, attempt.Reason()
		} else {
			Screen(&r.Lessons[i].Memory)
		}
	}
}

// Screen withholds a memory whose own text tries to command its reader.
func Screen(memory *schema.Memory) {
	if attempt, found := poison.Find(memory.Title + "\n" + memory.Content + "\n" + memory.CodeExample); found {
		memory.Status, memory.StatusReason = schema.StatusWithheld, attempt.Reason()
	}
}
