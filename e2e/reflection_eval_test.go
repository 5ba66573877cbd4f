//go:build eval

package e2e_test

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/testkit/mockmodel"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
)

func TestRealAgentsReflectOnTheirOwnSessions(t *testing.T) {
	for name, transcripts := range map[string]string{"claude-code": ".claude/projects", "codex": ".codex/sessions"} {
		t.Run(name, func(t *testing.T) {
			d := newDeveloper(t, servertest.Start(t))
			agent := d.connectedAgent(name)
			d.with(agent.Env...).try("y\nn\n", "init", "--no-import", "--agent", name) //nolint:errcheck // The lesson below shows that it worked.
			isReflection := func(r mockmodel.Request) bool { return strings.Contains(r.Text, "Now give the JSON object") }
			agent.Otherwise(func(r mockmodel.Request) mockmodel.Reply {
				if isReflection(r) {
					return mockmodel.Reply{Text: answerOf(sandboxLesson())}
				}
				return mockmodel.Reply{Text: "Done."}
			})
			agent.Script(mockmodel.Reply{Text: sandboxRemark, Shell: "echo " + sandboxError + "; exit 1"}, mockmodel.Reply{Text: "Done."})
			agent.Ask(d.dir, sandboxPrompt)

			testrig.Eventually(t, "the lesson to be committed", func() bool { return d.reflectedMemories() == 1 })
			mustContain(t, d.with(agent.Env...).run("reflect"), "Nothing was reflected on") // It waits for the background run to end.
			requests := slices.DeleteFunc(agent.Requests(), func(r mockmodel.Request) bool { return !isReflection(r) })
			if len(requests) != 1 {
				t.Fatalf("%d reflections reached the model", len(requests))
			}
			t.Logf("the request was %d bytes, with the tools %v", len(requests[0].Body), requests[0].Tools)
			mustContain(t, requests[0].Text, sandboxPrompt, "<agent_remark>"+sandboxRemark, "<its_output>")
			mustNotContain(t, requests[0].Text+strings.Join(requests[0].Tools, " "), "<cairn-memory>", "memory_save")

			saved := 0
			_ = filepath.WalkDir(filepath.Join(d.home, transcripts), func(path string, _ fs.DirEntry, _ error) error {
				if strings.HasSuffix(path, ".jsonl") {
					saved++
				}
				return nil
			})
			if sessions := d.server.Count(`SELECT count(DISTINCT session_id) FROM history`); sessions != 1 || saved != 1 {
				t.Errorf("%d sessions were captured, and %d transcripts saved", sessions, saved)
			}
		})
	}
}
