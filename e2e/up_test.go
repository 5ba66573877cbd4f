package e2e_test

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/cairn/cairn/internal/lib/datadir"
	"github.com/cairn/cairn/internal/testkit/embedtest"
	"github.com/cairn/cairn/internal/testkit/pgtest"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/schema"
)

// localShell is a user whose `cairn up` takes free ports and a data folder of its own.
func localShell(t *testing.T) (*shell, datadir.Dir) {
	dir := datadir.Dir(t.TempDir())
	pgtest.Prepare(t, dir.Postgres())
	sh := newShell(t, "CAIRN_DATA_DIR="+string(dir), "CAIRN_MODEL_DIR="+embedtest.Dir(t), "CAIRN_HTTP=127.0.0.1:0", "CAIRN_NATS=127.0.0.1:0")
	t.Cleanup(func() { sh.run("down") })
	return sh, dir
}

func TestUpRunsTheDemoAndKeepsItThroughAKill(t *testing.T) {
	t.Parallel()
	sh, dir := localShell(t)
	mustContain(t, sh.run("up", "--detach", "--demo"), "Cairn is running", "knowledge/conventions/", "commit ", "Rapid Direction Cues", "integer cents",
		"Cairn keeps 2 lessons", "is about to run go test ./billing")
	if info := testrig.Must(os.Stat(dir.AdminTokenFile())); info.Mode().Perm() != 0o600 {
		t.Errorf("admin.token has mode %v", info.Mode())
	}
	mustContain(t, sh.fail("up"), "another cairn", "cairn down")
	fromDemo := strings.Count(sh.run("list", "-p", "demo"), "\n")
	sh.run("remember", "-p", "demo", "Someone added this by hand.")
	token, learnt := testrig.Must(dir.AdminToken()), sh.run("list", "-p", "demo")

	if err := syscall.Kill(testrig.Must(dir.Running()).PID, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	testrig.Eventually(t, "the server is gone", func() bool { _, _, err := sh.try("", "status"); return err != nil })
	mustContain(t, sh.run("up", "--detach", "--demo"), fmt.Sprintf("already has %d lessons", fromDemo))
	if after := sh.run("list", "-p", "demo"); after != learnt || testrig.Must(dir.AdminToken()) != token {
		t.Errorf("after a restart and the same demo, the token or the memories changed:\n%s\nwas\n%s", after, learnt)
	}
	mustContain(t, sh.run("subscribe", "all", "-p", "demo", "--count", "1"), "created")
	mustContain(t, sh.run("down"), "stopped")
	mustContain(t, sh.fail("status"), "cairn up")
}

func TestAFailedStartNamesTheNextStep(t *testing.T) {
	t.Parallel()
	sh, _ := localShell(t)
	taken := testrig.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer taken.Close()
	mustContain(t, sh.fail("up", "--http", taken.Addr().String()), "address already in use", "--http")
	mustContain(t, sh.fail("up", "--nats", taken.Addr().String()), "address already in use", "--nats")
	mustContain(t, sh.fail("serve", "retriever"), "CAIRN_DATABASE_URL")
	mustContain(t, sh.fail("serve", "retreiver"), `did you mean "retriever"`)

	sh.env = append(sh.env, "PATH="+t.TempDir())
	mustContain(t, sh.fail("up"), "git is not installed", "commit_enabled")

	settings := filepath.Join(sh.dir, "cairn.yaml")
	if err := os.WriteFile(settings, []byte("comit_enabled: false\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = os.Remove(settings) }()
	mustContain(t, sh.fail("up"), "cairn.yaml:1", `did you mean "commit_enabled"`)
}

func TestCuratingFromTheCommandLine(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	admin := shellOn(s, s.AdminToken)
	sh := newShell(t, "CAIRN_PROJECT=shop", "EDITOR=sed -i.bak s/cents/pence/")
	if stdout, stderr, err := sh.try(admin.run("token", "create", "reviewer", "--role", "reviewer", "--expires", "2d"), "login", s.URL+"/"); err != nil {
		t.Fatal(stdout, stderr)
	}

	var m schema.Memory
	if err := json.Unmarshal([]byte(sh.run("remember", "Money is kept in integer cents. \x1b[2JFloats round.", "--tag", "money", "--json")), &m); err != nil {
		t.Fatal(err)
	}
	short := m.ID[:7]
	mustContain(t, sh.run("edit", short), "integer pence")
	sh.run("edit", short, "--category", "schema")
	sh.run("verify", short)
	shown := sh.run("show", short)
	mustContain(t, shown, "integer pence", "95%, verified", "schema", "money")
	mustNotContain(t, shown, "\x1b")
	sh.run("forget", short)
	mustNotContain(t, sh.run("list"), short)
	mustContain(t, sh.run("list", "--status", "deleted", "MONEY"), short)
	sh.run("restore", short)
	mustContain(t, sh.run("cues", "how is money kept, in pence?"), "integer pence")
	mustContain(t, sh.run("brief"), "integer pence")
	mustContain(t, sh.run("__complete", "show", ""), short)

	two := structuredEvent("a", "cairn.response.persisted", `{"project":"shop","text":"The deploy to Lisbon is done."}`)
	if stdout, stderr, _ := sh.try("\xef\xbb\xbf"+two+"\r\n["+two+"]\r\n", "publish", "--wait"); stdout != "Accepted 2.\n" {
		t.Errorf("publish said %q, %q", stdout, stderr)
	}
	mustContain(t, sh.run("history", "Lisbon deploy"), "Lisbon")

	mustContain(t, sh.fail("dead-letters"), "administer")
	listed := admin.run("token", "list")
	admin.run("token", "revoke", strings.Fields(strings.Split(listed, "\n")[2])[0])
	mustContain(t, sh.fail("list"), "revoked")
}
