package extract

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/services/classifier/internal/prose"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

// Retraction is an agent taking back something that it said.
type Retraction struct {
	// Text is the sentence that takes it back, with the one after.
	Text string
	// sweeping is set when it names no claim, but points back at one: "my diagnosis was wrong".
	sweeping bool
}

// FindRetraction looks for one in a response.
func FindRetraction(response string) (Retraction, bool) {
	sentences := score.Read("", response)
	at := slices.IndexFunc(sentences, retracts)
	if at < 0 {
		return Retraction{}, false
	}
	told := []string{sentences[at].Text}
	if at+1 < len(sentences) && sentences[at+1].Kind != prose.Code && !phrasesIn(sentences[at+1]).Has(reaffirming) {
		told = append(told, sentences[at+1].Text)
	}
	return Retraction{Text: clip.Start(strings.Join(told, " "), passageBytes), sweeping: phrasesIn(sentences[at]).Has(backward)}, true
}

func retracts(s score.Sentence) bool {
	found := phrasesIn(s)
	return s.Kind != prose.Quote && !s.Asks() && found.Has(retraction) && !found.Has(supposing|reaffirming)
}

// Aim says how surely a retraction is about a lesson.
type Aim int

// The aims. Retiring a true lesson is the worse error, so a Doubtful one is for a reviewer.
const (
	Misses Aim = iota
	Doubtful
	Hits
)

// Target picks, from what the agent claimed earlier in the session (oldest first), the claim that is taken back.
func (r Retraction) Target(claims []string) (index int, aim Aim) {
	said, most := prose.Terms(r.Text), 0
	for i, claim := range claims {
		if shared := prose.Shared(said, prose.Terms(claim)); shared >= most {
			index, most = i, shared
		}
	}
	// All that is said in one session shares a few terms, so they must be a good part of the retraction.
	share, latest := float64(most)/float64(max(len(said), 1)), len(claims)-1
	switch {
	case len(claims) == 0:
		return 0, Misses
	case most >= 3 && share >= 0.35 || most >= 2 && r.sweeping && (index == latest || share >= 0.25):
		return index, Hits
	case most >= 2 && share >= 0.25:
		return index, Doubtful
	case r.sweeping && latest == 0:
		return latest, Hits
	case r.sweeping:
		return latest, Doubtful
	}
	return 0, Misses
}
