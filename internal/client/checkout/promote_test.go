package checkout

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/pkg/schema"
)

func TestGitAppliesTheProposal(t *testing.T) {
	t.Parallel()
	memory := schema.Memory{Title: "Keep cents", Content: "Keep cents.\nFloats drift."}
	for before, want := range map[string]string{
		"":                             "## Lessons\n\n- Keep cents.\n  Floats drift.\n",
		"# Guide\r\nBe brief":          "# Guide\r\nBe brief\r\n\r\n## Lessons\r\n\r\n- Keep cents.\r\n  Floats drift.\r\n",
		"## Lessons\n\n- One\n\n# End": "## Lessons\n\n- One\n- Keep cents.\n  Floats drift.\n\n# End",
	} {
		root := t.TempDir()
		file := filepath.Join(root, fileName)
		if before != "" {
			if err := os.WriteFile(file, []byte(before), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		proposal, err := Propose(root, "", memory)
		if err != nil {
			t.Fatal(err)
		}
		apply := exec.Command("git", "-C", root, "apply")
		apply.Stdin = strings.NewReader(proposal.Diff)
		out, err := apply.CombinedOutput()
		if got, _ := os.ReadFile(file); err != nil || string(got) != want || string(proposal.after) != want {
			t.Errorf("%v %s\ngot %q from\n%s", err, out, got, proposal.Diff)
		}
		if _, err := Propose(root, "", memory); !errors.Is(err, ErrPresent) {
			t.Errorf("a second time: %v", err)
		}
	}
}
