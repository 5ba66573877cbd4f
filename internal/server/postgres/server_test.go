package postgres_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/server/postgres"
	"github.com/cairn/cairn/internal/testkit/pgtest"
)

func start(t *testing.T, dir string) *postgres.Server {
	t.Helper()
	server, err := postgres.Start(t.Context(), postgres.Config{Dir: dir, NoFsync: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Stop() })
	return server
}

func prepared(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	pgtest.Prepare(t, dir)
	return dir
}

// query runs statements and returns the first value that the last one gives.
func query(t *testing.T, url, statements string) string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), statements).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return string(results[len(results)-1].Rows[0][0])
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func serverPID(t *testing.T, dir string) (pid int) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, "data", "postmaster.pid"))
	must(t, err)
	_, err = fmt.Sscan(string(text), &pid)
	must(t, err)
	return pid
}

func TestFirstStartBeneathAPrivateFolderThenRestart(t *testing.T) {
	t.Parallel()
	parent := t.TempDir()
	must(t, os.Chmod(parent, 0o700))
	dir := filepath.Join(parent, "données, with spaces [1] "+strings.Repeat("long", 30))
	must(t, os.MkdirAll(filepath.Join(dir, "initdb-123", "base"), 0o700))

	first := start(t, dir)
	if got := query(t, first.URL(), "SELECT current_setting('listen_addresses') || current_setting('server_encoding')"); got != "UTF8" {
		t.Errorf("listen_addresses and encoding = %q, want no address and UTF8", got)
	}
	query(t, first.URL(), "CREATE TABLE kept AS SELECT 'value'; SELECT 1")
	if _, err := pgx.Connect(t.Context(), strings.Replace(first.URL(), "@", "wrong@", 1)); err == nil {
		t.Error("a wrong password was accepted")
	}
	if _, err := os.Stat(filepath.Join(dir, "initdb-123")); err == nil {
		t.Error("an interrupted initialisation was left behind")
	}
	must(t, first.Stop())

	start(t, dir)
	if got := query(t, first.URL(), "TABLE kept"); got != "value" {
		t.Errorf("after a restart, the first URL reads %q", got)
	}
}

func TestSecondStartLeavesTheFirstAlone(t *testing.T) {
	t.Parallel()
	dir := prepared(t)
	first := start(t, dir)
	_, err := postgres.Start(t.Context(), postgres.Config{Dir: dir})
	if err == nil || !strings.Contains(err.Error(), "cairn down") {
		t.Errorf("second start: %v", err)
	}
	query(t, first.URL(), "SELECT 1")
}

func TestCopyOfARunningFolderStartsBesideIt(t *testing.T) {
	t.Parallel()
	dir, copied := prepared(t), prepared(t)
	first := start(t, dir)
	text, err := os.ReadFile(filepath.Join(dir, "data", "postmaster.pid"))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(copied, "data", "postmaster.pid"), text, 0o644))
	query(t, start(t, copied).URL(), "SELECT 1")
	query(t, first.URL(), "SELECT 1")
}

func TestDeathClosesDoneAndTheNextStartRecovers(t *testing.T) {
	t.Parallel()
	dir := prepared(t)
	server := start(t, dir)
	query(t, server.URL(), "CREATE TABLE kept AS SELECT 'value'; SELECT 1")
	must(t, syscall.Kill(serverPID(t, dir), syscall.SIGKILL))
	<-server.Done()
	if err := server.Stop(); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Errorf("Stop after death: %v", err)
	}
	if got := query(t, start(t, dir).URL(), "TABLE kept"); got != "value" {
		t.Errorf("read %q after recovery", got)
	}
}

// TestMain lets the test binary act as a parent for the tests to kill.
func TestMain(m *testing.M) {
	dir := os.Getenv("POSTGRES_TEST_PARENT")
	if dir == "" {
		os.Exit(m.Run())
	}
	_, err := postgres.Start(context.Background(), postgres.Config{Dir: dir, NoFsync: true})
	fmt.Println(err)
	_, _ = io.Copy(io.Discard, os.Stdin)
}

func startParent(t *testing.T, dir string) *exec.Cmd {
	t.Helper()
	parent := exec.Command(os.Args[0])
	parent.Env = append(os.Environ(), "POSTGRES_TEST_PARENT="+dir)
	_, inErr := parent.StdinPipe()
	output, outErr := parent.StdoutPipe()
	must(t, errors.Join(inErr, outErr, parent.Start()))
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "<nil>\n" {
		t.Fatalf("parent: %s", line)
	}
	return parent
}

func TestServerStopsWhenItsParentIsKilled(t *testing.T) {
	t.Parallel()
	dir := prepared(t)
	parent := startParent(t, dir)
	must(t, parent.Process.Kill())
	_ = parent.Wait()
	deadline := time.After(time.Minute)
	for {
		if _, err := os.Stat(filepath.Join(dir, "data", "postmaster.pid")); os.IsNotExist(err) {
			break
		}
		select {
		case <-deadline:
			t.Fatal("the server outlived its parent")
		case <-time.After(10 * time.Millisecond):
		}
	}
	query(t, start(t, dir).URL(), "SELECT 1")
}

// children lists a process's children from /proc, since slim Linux images have no ps, and from ps elsewhere.
func children(t *testing.T, parent int) (pids []int) {
	t.Helper()
	var table []byte
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range stats {
		stat, _ := os.ReadFile(path)
		table = append(table, stat...)
	}
	if len(table) == 0 {
		table, _ = exec.Command("ps", "-A", "-o", "pid,ucomm,state,ppid").Output()
	}
	for line := range strings.Lines(string(table)) {
		var pid, ppid int
		var name, state string
		if _, err := fmt.Sscan(line, &pid, &name, &state, &ppid); err == nil && ppid == parent {
			pids = append(pids, pid)
		}
	}
	if len(pids) != 2 {
		t.Fatalf("children are %v, want the server and its watchdog", pids)
	}
	return pids
}

func TestOrphanIsReplacedWhenTheWatchdogDiedToo(t *testing.T) {
	t.Parallel()
	dir := prepared(t)
	parent := startParent(t, dir)
	orphan := serverPID(t, dir)
	for _, pid := range children(t, parent.Process.Pid) {
		if pid != orphan {
			must(t, syscall.Kill(pid, syscall.SIGKILL))
		}
	}
	must(t, parent.Process.Kill())
	_ = parent.Wait()

	query(t, start(t, dir).URL(), "SELECT 1")
	if serverPID(t, dir) == orphan {
		t.Error("the orphan is still the server")
	}
}

func TestUnusableDataIsExplainedAndKept(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{"PG_VERSION": "Install version 99", "notes.txt": "Nothing was changed"} {
		dir := t.TempDir()
		path := filepath.Join(dir, "data", file)
		must(t, errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("99\n"), 0o600)))
		if _, err := postgres.Start(t.Context(), postgres.Config{Dir: dir}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with only %s: %v", file, err)
		}
		_, err := os.Stat(path)
		must(t, err)
	}
}

func TestProgramReadsTheURL(t *testing.T) {
	t.Parallel()
	dump, err := postgres.Program("pg_dump")
	must(t, err)
	if output, err := exec.Command(dump, pgtest.Database(t)).CombinedOutput(); err != nil {
		t.Errorf("pg_dump: %v\n%s", err, output)
	}
	if _, err := postgres.Program("pg_absent"); err == nil || !strings.Contains(err.Error(), "Install it") {
		t.Errorf("a missing program: %v", err)
	}
}
