//go:build eval

package e2e_test

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cairn/cairn/internal/cli"
	"github.com/cairn/cairn/internal/testkit/evaldata"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

// In these real transcripts, the same wrapped test command fails in every session.
func TestLearningFromRealTranscriptsBriefsTheThirdSession(t *testing.T) {
	s := servertest.Start(t)
	t.Setenv("CAIRN_URL", s.URL)
	t.Setenv("CAIRN_TOKEN", s.AdminToken)
	folder := evaldata.Path(t, "samples/transcripts/claude-code/PackmindHub__context-evaluator")
	for i, session := range []string{"3c794a22", "a0af77b8"} { // the first two, in order of time
		files := testrig.Must(filepath.Glob(filepath.Join(folder, session+"*")))
		if len(files) != 1 || cli.Main([]string{"import", "-p", testrig.Project, files[0]}, strings.NewReader(""), t.Output(), t.Output()) != 0 {
			t.Fatalf("could not import session %s from %s", session, folder)
		}
		s.Settle()
		briefing := mustCall[schema.Briefing](s, http.MethodPost, "/briefing", schema.BriefingRequest{})
		if named := strings.Contains(briefing.Text, "Use `bun run test`"); named != (i == 1) {
			t.Errorf("after %d sessions the briefing is %q", i+1, briefing.Text)
		}
	}
}
