package e2e_test

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
)

func TestTheExamplesWorkTogether(t *testing.T) {
	t.Parallel()
	programs := t.TempDir()
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", programs, "./agent", "./subscriber", "./orchestrator")
	build.Dir, build.Env = filepath.Join(packageDir, "..", "examples"), buildEnvironment
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	s := servertest.Start(t)
	token := s.Token(auth.Grant{Name: "examples", Kind: auth.Service, Role: auth.Writer})
	example := func(name string, args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), filepath.Join(programs, name), args...)
		cmd.Env = []string{"CAIRN_URL=" + s.URL, "CAIRN_NATS_URL=" + s.NATSURL, "CAIRN_TOKEN=" + token, "CAIRN_PROJECT=" + testrig.Project}
		return cmd
	}
	output := func(name string, args ...string) string {
		said, err := example(name, args...).CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", name, err, said)
		}
		return string(said)
	}

	output("agent", moneyRule, "Understood.")
	s.Settle()
	mustContain(t, output("agent", "Should the refund's money amount be a float?", "No."), "Rapid Direction Cues", "integer cents")
	mustContain(t, output("orchestrator", "Add a discount"), "integer cents", "Task: Add a discount")

	subscriber := example("subscriber")
	lines := bufio.NewReader(testrig.Must(subscriber.StdoutPipe()))
	if err := subscriber.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = subscriber.Wait() })
	mustContain(t, testrig.Must(lines.ReadString('\n')), "created knowledge/conventions/", "integer cents")

	s.Stop()
	mustContain(t, output("orchestrator", "Add a discount"), "carrying on without a briefing", "Task: Add a discount")
}

func TestThePublicPackagesStayLight(t *testing.T) {
	t.Parallel()
	list := exec.Command("go", "list", "-deps", "../pkg/...")
	list.Dir, list.Env = packageDir, buildEnvironment
	dependencies := string(testrig.Must(list.Output()))
	mustContain(t, dependencies, "nats-io/nats.go")
	mustNotContain(t, dependencies, "nats-server", "jackc/pgx", "internal/model/encoder")
}
