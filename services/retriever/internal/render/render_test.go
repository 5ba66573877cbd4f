package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/domain/injected"
	"github.com/cairn/cairn/pkg/schema"
)

func TestACueShowsItsTitleAndExampleWhenTheyAddSomething(t *testing.T) {
	t.Parallel()
	const content = "Deploys on a Friday broke checkout twice."
	for _, c := range []struct {
		title, example, sought string
		shown                  int
	}{
		{title: "Never deploy on a Friday", sought: "Never deploy", shown: 1},
		{title: "Friday deploys broke checkout", sought: "broke checkout", shown: 1},
		{title: "Deploys on a Friday…", sought: "Deploys on a Friday", shown: 1},
		{example: "if friday {\n- return\n}", sought: "\n      - return", shown: 1},
		{example: "broke checkout", sought: "broke checkout", shown: 1},
		{example: strings.Repeat("wait()\n", 20), sought: "wait()", shown: 0},
	} {
		_, text := Cues([]schema.Cue{{Memory: schema.Memory{Title: c.title, Content: content, CodeExample: c.example}}}, 1000, 0)
		if strings.Count(text, c.sought) != c.shown || !strings.Contains(text, "personal: "+content) {
			t.Errorf("want %q %d times in:\n%s", c.sought, c.shown, text)
		}
	}
}

func TestABriefingNeverCutsAStatement(t *testing.T) {
	t.Parallel()
	var top []schema.Memory
	for i := range 12 {
		top = append(top, schema.Memory{
			Category: "general", Title: fmt.Sprintf("Lock table %d before a backfill", i),
			Content: strings.Repeat("Two writers, e.g. Cron and `a. B`, once raced here and lost rows. ", 3+i%2*20),
		})
	}
	top = append(top, schema.Memory{Title: "Words…", Content: strings.Repeat("words without end ", 100)})
	for _, budget := range []int{30, 100, 400, 700, 5000} {
		kept, text := Briefing(top, budget)
		if injected.Tokens(text) > budget || budget >= 700 && len(kept) < 9 || strings.Contains(text, "without end") {
			t.Errorf("%d memories for a budget of %d:\n%s", len(kept), budget, text)
		}
		for line := range strings.Lines(text) {
			isWhole := strings.HasSuffix(line, "lost rows.\n") || strings.HasSuffix(line, "before a backfill.\n")
			if strings.HasPrefix(line, "⚡") && !isWhole {
				t.Errorf("cut short: %s", line)
			}
		}
	}
}
