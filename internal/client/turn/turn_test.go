package turn

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/cairn/cairn/internal/domain/failure"
)

func TestOutputIsCutAroundTheError(t *testing.T) {
	t.Parallel()
	noise := strings.Repeat("ok  	paquet/é	0.1s\n", 2000)
	step := NewStep("1", "Bash", gjson.Parse(`{"command":"go test"}`), "/app", "/app").
		WithResult("Exit code 3\n"+noise+"--- FAIL: TestRefund\n"+noise+"1 failed", true)
	if !strings.Contains(step.Output, "--- FAIL: TestRefund") || !strings.HasSuffix(step.Output, "1 failed") ||
		len(step.Output) > failure.MaxOutput || !utf8.ValidString(step.Output) || *step.ExitCode != 3 {
		t.Errorf("got exit code %d and %q", *step.ExitCode, step.Output)
	}
}

func TestALongTurnKeepsItsFailures(t *testing.T) {
	t.Parallel()
	var b Builder
	b.Add(Step{Tool: "Bash", Command: "make", ExitCode: new(1)})
	for i := range 3 * maxSteps {
		b.Add(Step{CallID: fmt.Sprint(i), Tool: "Read"})
	}
	got, _ := b.Finish(Turn{}, Counts{})
	if len(got.Steps) != maxSteps || !got.Steps[0].Failed() || got.Steps[maxSteps-1].CallID != fmt.Sprint(3*maxSteps-1) {
		t.Errorf("got %d steps, from %+v", len(got.Steps), got.Steps[0])
	}
}
