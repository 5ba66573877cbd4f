//go:build eval

package realagent

import (
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/testkit/gittest"
	"github.com/cairn/cairn/internal/testkit/mockmodel"
)

func TestEachAgentPlaysAScript(t *testing.T) {
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			gittest.At(t, dir).Git("init")
			agent := New(t, name, t.TempDir())
			agent.Script(mockmodel.Reply{Text: "Let me work it out.", Shell: "expr 6000 + 789"}, mockmodel.Reply{Text: "That is the sum."})
			output := agent.Ask(dir, "Add the numbers")
			conversation := agent.Conversation()
			if len(conversation) != 2 || !strings.Contains(conversation[1].Text, "6789") || !strings.Contains(output, "That is the sum.") {
				t.Errorf("after %d requests it printed\n%s", len(conversation), output)
			}
		})
	}
}
