package turn

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/cairn/cairn/internal/lib/envscrub"
	"github.com/cairn/cairn/pkg/events"
)

func TestATurnKeepsItsIDWhateverIsTakenOutOfIt(t *testing.T) {
	t.Parallel()
	const prompt = "<runner_instructions>Work in /srv.</runner_instructions>\nRename it <private>for Harbor</private>"
	var b Builder
	b.Start(NewPrompt(prompt))
	got, _ := b.Finish(Turn{Session: "s", Text: "Done <private>for Harbor</private>"}, Counts{})

	want := digest("s\x00\x00"+digest(withoutSpace(prompt))+"\x00Done<private>forHarbor</private>") + "-1"
	if got.ID != want || got.Prompt != "Rename it" || got.Text != "Done" {
		t.Errorf("got %+v, want the id %s", got, want)
	}
}

func TestPrivateTextInAStepIsNotSent(t *testing.T) {
	t.Parallel()
	var b Builder
	b.Add(NewStep("1", "Bash", gjson.Parse(`{"command": "echo '<private>Harbor</private>'"}`), "", ""))
	finished, _ := b.Finish(Turn{}, Counts{})
	event, err := finished.Event(events.ResponsePersisted{}, envscrub.New(nil))
	if err != nil || !strings.Contains(string(event), "echo") || strings.Contains(string(event), "Harbor") {
		t.Errorf("got %s, %v", event, err)
	}
}

func TestATurnOffTheRecordIsNotKept(t *testing.T) {
	t.Parallel()
	var b Builder
	prompt := NewPrompt("Please don't remember this. We always pad the estimate.")
	b.Start(prompt)
	b.Add(Step{Tool: "Bash", Command: "make"})
	if got, kept := b.Finish(Turn{Text: "I will pad it."}, Counts{}); kept || prompt.Text != "" {
		t.Errorf("kept %+v, from %+v", got, prompt)
	}
}
