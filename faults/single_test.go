//go:build faults

package faults

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/jackc/pgx/v5"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/datadir"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/internal/testkit/embedtest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

// single is one `cairn up`, with its embedded NATS and, unless databaseURL names another, its own Postgres.
type single struct {
	*httpcall.Caller
	t             *testing.T
	binary, log   string
	dir           datadir.Dir
	databaseURL   string
	env           []string
	nats, monitor string
	running       *exec.Cmd
}

func startSingle(t *testing.T, binary, dir, databaseURL string) *single {
	s := &single{
		t: t, binary: binary, log: filepath.Join(t.TempDir(), "cairn.log"), dir: datadir.Dir(dir), databaseURL: databaseURL, monitor: freeAddress(),
	}
	s.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "CAIRN_MODEL_DIR=" + embedtest.Dir(t), "CAIRN_MONITOR=" + s.monitor,
		"CAIRN_LOG_LEVELS=warn", "CAIRN_DATABASE_URL=" + databaseURL,
	}
	t.Cleanup(func() {
		s.kill()
		if t.Failed() {
			t.Logf("the server's log ends:\n%s", clip.End(s.logged(), 6000))
		}
	})
	s.start()
	return s
}

func (s *single) start() {
	log := testrig.Must(os.OpenFile(s.log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600))
	defer log.Close()
	address := freeAddress()
	s.nats = freeAddress()
	s.running = exec.Command(s.binary, "up", "--data", string(s.dir), "--http", address, "--nats", s.nats)
	s.running.Env, s.running.Stdout, s.running.Stderr = s.env, log, log
	s.running.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := s.running.Start(); err != nil {
		s.t.Fatal(err)
	}
	testrig.Eventually(s.t, "the server is ready", func() bool { return s.page("/readyz") == "ready\n" })
	s.Caller = httpcall.New(httpcall.Endpoint{URL: "http://" + address, Token: testrig.Must(s.dir.AdminToken())}, project)
}

func (s *single) kill() {
	if s.running != nil {
		_ = syscall.Kill(-s.running.Process.Pid, syscall.SIGKILL)
		_ = s.running.Wait()
		s.running = nil
	}
}

func (s *single) logged() string { return string(testrig.Must(os.ReadFile(s.log))) }

// page returns what the monitor serves at a path, whatever its status.
func (s *single) page(path string) string {
	response, err := http.Get("http://" + s.monitor + path)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	return string(testrig.Must(io.ReadAll(response.Body)))
}

// numberedTurn has a session of its own, and every fifth states a rule.
func numberedTurn(n int) event.Event {
	turn := events.ResponsePersisted{Project: project, SessionID: fmt.Sprint("event-", n), Prompt: "Go on.", Text: "Done."}
	if n%5 == 0 {
		turn.Prompt = fmt.Sprintf("Never write to the `ledger_%04d` table from the web process.", n)
	}
	return testrig.Must(events.New(events.TypeResponsePersisted, "/faults", turn.SessionID, turn))
}

func (s *single) publish(n int) error {
	ctx, cancel := context.WithTimeout(s.t.Context(), 30*time.Second)
	defer cancel()
	return s.Do(ctx, http.MethodPost, "/v1/events", numberedTurn(n), nil)
}

// publishEach sends the turns from first up to but not including end, which must all be taken.
func (s *single) publishEach(first, end int) {
	s.t.Helper()
	for n := first; n < end; n++ {
		if err := s.publish(n); err != nil {
			s.t.Fatalf("event %d: %v", n, err)
		}
	}
}

func (s *single) settle() (status schema.ServerStatus) {
	s.t.Helper()
	testrig.Eventually(s.t, "nothing is pending or unwritten", func() bool {
		var err error
		status, err = api.GetStatus.Call(s.t.Context(), s, nil)
		return err == nil && status.Pending+status.Unwritten == 0
	})
	return status
}

// missing waits for the work in hand, and returns which of the first count turns are not stored exactly once.
func (s *single) missing(count int) []int {
	s.t.Helper()
	s.settle()
	// Its own Postgres has a socket in a private folder, which postmaster.pid names.
	url := s.databaseURL
	if url == "" {
		data := filepath.Join(s.dir.Postgres(), "data")
		socket := strings.Split(string(testrig.Must(os.ReadFile(filepath.Join(data, "postmaster.pid")))), "\n")[4]
		password := strings.TrimSpace(string(testrig.Must(os.ReadFile(filepath.Join(data, "cairn.password")))))
		url = fmt.Sprintf("host=%s user=cairn password=%s dbname=postgres", socket, password)
	}
	conn := testrig.Must(pgx.Connect(s.t.Context(), url))
	defer conn.Close(s.t.Context())
	const absent = `SELECT n FROM generate_series(0, $1 - 1) n WHERE (SELECT count(*) FROM history WHERE event_id = 'event-' || n) <> 1`
	rows, _ := conn.Query(s.t.Context(), absent, count)
	return testrig.Must(pgx.CollectRows(rows, pgx.RowTo[int]))
}

// wantWhole checks that the first count turns are stored, that their rules are memories, and that git agrees.
func (s *single) wantWhole(count int) {
	s.t.Helper()
	s.settle()
	var verdict struct{ Differences []any }
	if err := s.Do(s.t.Context(), http.MethodPost, "/repo/verify", nil, &verdict); err != nil || len(verdict.Differences) > 0 {
		s.t.Errorf("git and Postgres differ: %v, %v", verdict.Differences, err)
	}
	repository := filepath.Join(string(s.dir), "repos", project)
	if _, err := git(repository, "fsck", "--full"); err != nil {
		s.t.Error(err)
	}
	committed, err := git(repository, "grep", "-h", "ledger_", "HEAD")
	for n := 0; n < count; n += 5 {
		if !strings.Contains(committed, fmt.Sprintf("ledger_%04d", n)) {
			s.t.Errorf("the rule of event %d is not in git (%v)", n, err)
		}
	}
	if missing := s.missing(count); len(missing) > 0 {
		s.t.Errorf("of %d acknowledged events, these are not stored once: %v", count, missing)
	}
}
