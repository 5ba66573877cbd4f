//go:build faults

package faults

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/cairn/cairn/internal/testkit/testrig"
)

// asNATS makes the test binary act as nats-server, with the same flags, which saves linking a second copy.
const asNATS = "FAULTS_AS_NATS=1"

// cutPowerArgument makes the test binary cut the power of the file system that it names, which only root may do.
const cutPowerArgument = "cut-power"

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == cutPowerArgument {
		dropUnsynced(os.Args[2])
		return
	}
	if os.Getenv("FAULTS_AS_NATS") == "" {
		m.Run()
		return
	}
	options := testrig.Must(server.ConfigureOptions(flag.NewFlagSet("nats-server", flag.ExitOnError), os.Args[1:], nil, nil, nil))
	node := testrig.Must(server.NewServer(options))
	node.ConfigureLogger()
	node.Start()
	node.WaitForShutdown()
}

// edit replaces text in a source file for one build, so the product needs no switch for a planted bug.
type edit struct{ file, old, new string }

func build(t *testing.T, edits ...edit) (binary string) {
	t.Helper()
	return buildCommand(t, "../cmd/cairn", edits...)
}

func buildCommand(t *testing.T, command string, edits ...edit) (binary string) {
	t.Helper()
	dir, replaced := t.TempDir(), map[string]string{}
	for i, e := range edits {
		source := testrig.Must(filepath.Abs(filepath.Join("..", e.file)))
		from := source
		if earlier, ok := replaced[source]; ok {
			from = earlier
		}
		text := string(testrig.Must(os.ReadFile(from)))
		if !strings.Contains(text, e.old) {
			t.Fatalf("%s no longer holds %q: update the edit", e.file, e.old)
		}
		replaced[source] = filepath.Join(dir, fmt.Sprint(i, ".go"))
		write(t, replaced[source], strings.Replace(text, e.old, e.new, 1))
	}
	overlay := filepath.Join(dir, "overlay.json")
	write(t, overlay, string(testrig.Must(json.Marshal(map[string]any{"Replace": replaced}))))
	binary = filepath.Join(dir, "cairn")
	if output, err := exec.Command("go", "build", "-tags=faults", "-overlay", overlay, "-ldflags=-s -w", "-o", binary, command).CombinedOutput(); err != nil {
		t.Fatalf("build cairn: %v\n%s", err, output)
	}
	return binary
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Error(err)
	}
}
