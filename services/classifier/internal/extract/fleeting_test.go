package extract

import (
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/pkg/schema"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

// wholePassage makes one passage of a whole turn, with its core at the given sentence.
func wholePassage(prompt, response string, core int) passage {
	p := passage{turn: score.Read(prompt, response), core: core}
	for i := range p.turn {
		p.chosen = append(p.chosen, i)
	}
	return p
}

func TestFleetingPassages(t *testing.T) {
	t.Parallel()
	for response, want := range map[string]bool{
		"The installer cannot reach the mirror from this sandbox because outbound traffic is blocked.":   true,
		"The most likely cause is that the pool hands one connection to two workers.":                    true,
		"If you have any timings from production, they would make the page more convincing.":             true,
		"Changed the fixture to bind a free port. The suite should now pass.":                            true,
		"It now:\n- writes the key at start-up\n- listens on a free port":                                true,
		"The installer cannot reach the mirror from CI because outbound traffic is blocked.":             false,
		"The pool hands one connection to two workers unless `exclusive` is set. It should now pass.":    false,
		"Changed the fixture to bind a free port, because parallel packages collide on a fixed address.": false,
	} {
		if got := wholePassage("", response, 0).fleeting(); got != want {
			t.Errorf("fleeting(%q) = %v", response, got)
		}
	}
}

func TestLocalTroubleIsNotKept(t *testing.T) {
	t.Parallel()
	const diagnosis = "The root cause is that `fetchSchema` silently fails %s because the proxy rejects requests without a token."
	onlyLesson(t, Turn{Response: strings.Replace(diagnosis, "%s", "in CI", 1)})
	if got := extractFrom(t, Turn{Response: strings.Replace(diagnosis, "%s", "in this sandbox", 1)}).Lessons; len(got) > 0 {
		t.Errorf("kept %+v", got)
	}
}

func TestTrimmedPassages(t *testing.T) {
	t.Parallel()
	const fact = "The exporter skips rows that have no owner."
	for response, want := range map[string]string{
		"This is wrong:\n- " + fact:                                            fact,
		"Owners are optional. " + fact + " CI should now pass.":                "Owners are optional. " + fact,
		"It does not hold when:\n- " + fact:                                    "It does not hold when:\n- " + fact,
		"So the order is:\n- " + fact:                                          "The order is:\n- " + fact,
		"Both `csv` exports share a fault:\n- " + fact:                         "Both `csv` exports share a fault:\n- " + fact,
		"Owners are optional. Line 12: " + fact:                                "Owners are optional. " + fact,
		"Owners are optional. See export.go:12 and :40-44 for the two checks.": "Owners are optional. See export.go for the two checks.",
	} {
		if got := wholePassage("", response, 1).trimmed().text(); got != want {
			t.Errorf("%q gave %q, want %q", response, got, want)
		}
	}
}

func TestApprovedPlanIsTheAgentsClaim(t *testing.T) {
	t.Parallel()
	const fact = "The exporter skips rows that have no owner."
	for prompt, want := range map[string]schema.Basis{fact: schema.BasisStated, approvedPlan + "\n\n" + fact: schema.BasisClaimed} {
		turn := score.Read(prompt, "")
		core := slices.IndexFunc(turn, func(s score.Sentence) bool { return s.Text == fact })
		if got := around(turn, core).lesson(Turn{Prompt: prompt}, 0.5).Basis; got != want {
			t.Errorf("%q gave the basis %q, want %q", prompt, got, want)
		}
	}
}
