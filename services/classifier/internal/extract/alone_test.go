package extract

import (
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/domain/typed"
	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

const proxyDiagnosis = "The root cause is that `fetchSchema` silently fails in CI because the proxy rejects requests without a token."

func TestNarrationIsTentativeUnlessLabelled(t *testing.T) {
	t.Parallel()
	if lesson := onlyLesson(t, Turn{Response: proxyDiagnosis, Opening: "Set up the pipeline.", Acted: true}); !lesson.Tentative {
		t.Errorf("narration gave %+v", lesson)
	}
	if lesson := onlyLesson(t, Turn{Response: "Gotcha: the proxy rejects every request that has no token."}); lesson.Tentative {
		t.Errorf("a labelled lesson gave %+v", lesson)
	}
}

func TestWithoutNarrationOnlyPeopleAreHeard(t *testing.T) {
	t.Parallel()
	result := extractFrom(t, Turn{Prompt: "Never log a card number.", Response: proxyDiagnosis, WithoutNarration: true})
	if len(result.Lessons) != 1 || result.Lessons[0].Basis != schema.BasisStated || len(result.Sightings) != 0 {
		t.Errorf("got %+v", result)
	}
}

func TestWhatCannotStandAloneIsNotKept(t *testing.T) {
	t.Parallel()
	for _, response := range []string{
		strings.Replace(proxyDiagnosis, "in CI", "in this sandbox", 1),
		"The most likely cause is that the pool silently hands one connection to two workers, so the writes collide.",
		"The two failures are pre-existing, because the fixture silently requires a locale that the image doesn't have.",
		"That silently fails because the driver doesn't support it, so the request is always dropped.",
		"Changed the fixture to bind a free port. The suite should now pass.",
		"Updated the loader so that it only reads the manifest once and never retries by default.",
	} {
		if result := extractFrom(t, Turn{Prompt: "go on", Response: response}); len(result.Lessons)+len(result.Sightings) > 0 {
			t.Errorf("%q gave %+v", response, result)
		}
	}
}

func TestALongAnswerInMidSessionIsOnlyASighting(t *testing.T) {
	t.Parallel()
	turn := Turn{
		Prompt: "how does the scheduler pick a job?",
		Response: "The scheduler silently skips any job whose lease has no owner, because `claimNext` only reads rows that the reaper " +
			"has stamped. A job that is inserted by hand is never picked up, so it stays queued even though workers are idle.\n\n" +
			strings.Repeat("Shall I draw the whole flow for you as a diagram?\n\n", 10),
	}
	r := readTurn(t, turn)
	r.certainty = sure
	if len(sureExplanations(r)) != 1 {
		t.Error("the answer gave no lesson by itself")
	}
	r.Opening = "Tidy up the scheduler."
	if len(sureExplanations(r)) != 0 || len(likelyExplanations(r)) != 1 {
		t.Error("in mid-session it should give only a sighting")
	}
}

func TestAPlanIsTheAgentsClaim(t *testing.T) {
	t.Parallel()
	r := readTurn(t, Turn{Prompt: typed.ApprovedPlan + "\n\n" + proxyDiagnosis + " Always send the token."})
	r.certainty = sure
	if found := append(statedRules(r), sureExplanations(r)...); len(found) != 1 || found[0].Basis != schema.BasisClaimed {
		t.Errorf("got %+v", found)
	}
}

// readTurn lets a test set the certainty, so that a refit cannot change what it shows.
func readTurn(t *testing.T, turn Turn) *reading {
	t.Helper()
	model, err := score.Shipped()
	if err != nil {
		t.Fatal(err)
	}
	r, err := New(model, nil).read(t.Context(), turn)
	if err != nil {
		t.Fatal(err)
	}
	return r
}
