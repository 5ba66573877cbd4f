package ingest

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/cairn/cairn/pkg/events"
)

func TestPrivateTextLeavesEveryFieldAndADeadLetter(t *testing.T) {
	t.Parallel()
	const text = "kept <private>Harbor</private>"
	turn := events.ResponsePersisted{
		Prompt: text, Text: text, Branch: text, Remarks: []string{text}, Files: []string{text}, Facets: map[string]string{"a": text},
		Steps: []events.Step{{Tool: text, Command: text, Output: text, Files: []string{text}}},
	}
	refused, _ := json.Marshal(turn)
	found := dropPrivate(&turn)
	accepted, _ := json.Marshal(turn)

	for _, got := range []string{string(accepted), withoutPrivateJSON(string(refused))} {
		if !found || strings.Contains(got, "Harbor") || strings.Count(got, "kept") != 10 {
			t.Errorf("found %v, and left %s", found, got)
		}
	}
}
