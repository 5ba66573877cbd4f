//go:build eval

package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/testkit/mockmodel"
	"github.com/cairn/cairn/internal/testkit/realagent"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

func TestRealAgentsAreGuardedWarnedAndRecalled(t *testing.T) {
	const guardLesson, warning = "Sign the logbook before casting off.", "The bell is rung twice at dusk."
	for _, name := range realagent.Names() {
		t.Run(name, func(t *testing.T) {
			d := monorepoDeveloper(t)
			agent, c := d.connectedAgent(name), d.server.Client
			lesson := func(content, command string) schema.Memory {
				return testrig.Must(c.CreateMemory(t.Context(), schema.NewMemory{
					Type: schema.TypeGotcha, Category: "general", Title: content, Content: content,
					Triggers: schema.Triggers{Commands: []string{command}},
				}))
			}
			agent.Script(
				mockmodel.Reply{Shell: "echo sailed >> voyages.txt"},
				mockmodel.Reply{Shell: "echo sailed >> voyages.txt"},
				mockmodel.Reply{Shell: "printf bell"},
				mockmodel.Reply{Text: "Done."},
			)
			// These happen once the session has been briefed.
			var recalled schema.Memory
			agent.OnFirstRequest(func() {
				recalled = testrig.Must(api.ListMemories.Call(t.Context(), d.server.HTTP, schema.MemoryFilter{})).Memories[0]
				d.run("wrong", recalled.ID)
				lesson(warning, "printf bell")
				testrig.Must(c.EditMemory(t.Context(), lesson(guardLesson, "echo sailed").ID, schema.MemoryPatch{Guard: new(true)}))
			})
			output := agent.Ask(d.dir, "Please go ahead")
			requests := agent.Conversation()
			if len(requests) != 4 {
				t.Fatalf("the model had %d requests:\n%s", len(requests), output)
			}
			if voyages, _ := os.ReadFile(filepath.Join(d.dir, "voyages.txt")); string(voyages) != "sailed\n" {
				t.Errorf("want the command stopped once and then run, but it wrote %q", voyages)
			}
			mustContain(t, requests[1].Text, guardLesson, "Recall notice", recalled.ID[:8])
			// No agent asks its model again between this hook and the command, so a warning arrives with the result.
			if strings.Contains(requests[2].Text, warning) || strings.Count(requests[3].Text, warning) != 1 {
				t.Error("the warning did not come once, with its command's result")
			}
			if times := strings.Count(requests[3].Text, "Recall notice"); times != 1 {
				t.Errorf("the notice is in the conversation %d times", times)
			}
		})
	}
}
