//go:build faults

package faults

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/testkit/pgtest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
)

func TestAFullDiskIsReportedAndOutlived(t *testing.T) {
	d := newDisk(t)
	s := startSingle(t, build(t), filepath.Join(d.point, "data"), "")
	conn := testrig.Must(nats.Connect(s.nats, nats.Token(s.Token), nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond)))
	defer conn.Close()
	s.publishEach(0, 40)

	free := d.fill()
	// The gateway now refuses events by itself. One that comes straight over NATS makes JetStream meet the full disk.
	large := testrig.Must(events.New(events.TypeRunCompleted, "/faults", "large",
		events.RunCompleted{Project: project, RunID: "large", Status: events.RunSuccess, Log: strings.Repeat("a line\n", 1<<19)}))
	testrig.Eventually(t, "JetStream has failed to write", func() bool {
		_, _ = conn.Request(events.Subject(project, events.TypeRunCompleted), testrig.Must(large.MarshalJSON()), time.Second)
		return strings.Contains(s.logged(), "the queues cannot take events")
	})
	status, err := api.GetStatus.Call(t.Context(), s, nil)
	for where, said := range map[string]string{
		"/readyz": s.page("/readyz"), "the status": fmt.Sprint(status.Problems, err), "a refusal": fmt.Sprint(s.publish(40)),
	} {
		if !strings.Contains(said, "is full") {
			t.Errorf("%s says %q", where, said)
		}
	}
	if !strings.Contains(s.page("/metrics"), "cairn_storage_fault 1") {
		t.Error("no metric shows the fault")
	}

	free()
	testrig.Eventually(t, "events are taken again", func() bool { return s.page("/readyz") == "ready\n" && s.publish(40) == nil })
	testrig.Eventually(t, "they are taken over NATS too", func() bool {
		reply, err := conn.Request(events.Subject(project, events.TypeResponsePersisted), testrig.Must(numberedTurn(41).MarshalJSON()), time.Second)
		return err == nil && bytes.Contains(reply.Data, []byte(`"seq"`)) && !bytes.Contains(reply.Data, []byte(`"error"`))
	})
	s.publishEach(42, 50)
	if status := s.settle(); len(status.Problems)+status.DeadLetters > 0 {
		t.Errorf("afterwards the status is %+v", status)
	}
	s.wantWhole(50)
}

// throughAPowerCut cuts the power while events are arriving, and returns the restarted server and how many were acknowledged.
func throughAPowerCut(t *testing.T, binary string) (*single, int) {
	d := newDisk(t)
	s := startSingle(t, binary, filepath.Join(d.point, "data"), "")
	s.publishEach(0, 20)
	s.settle()
	var acknowledged atomic.Int64
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for n := 20; s.publish(n) == nil; n++ {
			acknowledged.Store(int64(n + 1))
		}
	}()
	testrig.Eventually(t, "more events are acknowledged", func() bool { return acknowledged.Load() >= 80 })
	unsynced := filepath.Join(d.point, "unsynced")
	write(t, unsynced, "never synced")
	d.cutPower()
	s.kill()
	<-stopped
	d.unmount()
	d.mount()
	if content, _ := os.ReadFile(unsynced); len(content) > 0 {
		t.Fatal("a write that was never synced survived, so this was no power cut")
	}
	s.start()
	return s, int(acknowledged.Load())
}

func TestAPowerCutLosesNothingThatWasAcknowledged(t *testing.T) {
	s, acknowledged := throughAPowerCut(t, build(t))
	s.wantWhole(acknowledged)
	t.Logf("%d events were acknowledged", acknowledged)
}

func TestAPowerCutCatchesAQueueThatDoesNotSync(t *testing.T) {
	noSync := edit{"internal/server/natsserver/server.go", "SyncAlways: !s.config.NoFsync", "SyncAlways: false"}
	// Postgres syncs whatever reaches it, so some events must still be queued when the power goes.
	slowIngest := edit{"services/ingest/ingest.go", "var accepted []*nats.Msg", "time.Sleep(300 * time.Millisecond)\nvar accepted []*nats.Msg"}
	s, acknowledged := throughAPowerCut(t, build(t, noSync, slowIngest))
	missing := s.missing(acknowledged)
	if len(missing) == 0 {
		t.Error("the planted bug lost nothing")
	}
	t.Logf("caught: %d of %d acknowledged events were lost", len(missing), acknowledged)
}

// linkToPostgres returns a new database's address behind a link, and the link.
func linkToPostgres(t *testing.T) (*url.URL, *link) {
	direct := testrig.Must(pgx.ParseConfig(pgtest.Database(t)))
	l := newLink(t, "unix", fmt.Sprintf("%s/.s.PGSQL.%d", direct.Host, direct.Port))
	user := url.UserPassword(direct.User, direct.Password)
	return &url.URL{Scheme: "postgres", User: user, Host: l.address, Path: direct.Database, RawQuery: "sslmode=disable"}, l
}

func TestADamagedQueueFileIsReportedWithWhatToSendAgain(t *testing.T) {
	const count, damaged = 60, 30
	database, toPostgres := linkToPostgres(t)
	s := startSingle(t, build(t), t.TempDir(), database.String())
	s.publishEach(0, 1)
	s.settle()
	toPostgres.cut() // so that the events stay queued
	s.publishEach(1, count)
	queues := filepath.Join(s.dir.NATS(), "jetstream", "$G", "streams")
	blockFile := func() string {
		return testrig.Must(filepath.Glob(filepath.Join(queues, "CAIRN_RESPONSES", "msgs", "*.blk")))[0]
	}
	holds := func(n int) int {
		return bytes.Index(testrig.Must(os.ReadFile(blockFile())), fmt.Appendf(nil, `"session_id":"event-%d"`, n))
	}
	testrig.Eventually(t, "ingest has let go of them", func() bool {
		return holds(count-1) >= 0 && strings.Contains(s.page("/metrics"), fmt.Sprintf(`cairn_events_total{outcome="handled",stage="ingest"} %d`, count))
	})
	conn := testrig.Must(nats.Connect(s.nats, nats.Token(s.Token)))
	testrig.Eventually(t, "the first queue is empty", func() bool {
		return bytes.Contains(testrig.Must(conn.Request("$JS.API.STREAM.INFO.CAIRN_IN", nil, time.Minute)).Data, []byte(`"messages":0`))
	})
	conn.Close()
	s.kill()

	content := testrig.Must(os.ReadFile(blockFile()))
	content[holds(damaged)+3] ^= 1
	write(t, blockFile(), string(content))
	for _, consumerFile := range testrig.Must(filepath.Glob(filepath.Join(queues, "*", "obs", "*", "o.dat"))) {
		write(t, consumerFile, "cut")
	}
	toPostgres.mend()
	s.start()

	status := s.settle()
	if status.LostEvents != 1 || len(status.Problems) != 1 || !strings.Contains(status.Problems[0], fmt.Sprintf(`"event-%d"`, damaged)) {
		t.Errorf("the status is %+v", status)
	}
	if !strings.Contains(s.logged(), "events were lost") || !strings.Contains(s.page("/metrics"), "cairn_lost_events 1") {
		t.Error("the loss is not in both the log and the metrics")
	}
	t.Log(status.Problems)
	s.publishEach(damaged, damaged+1)
	s.wantWhole(count)
}

func TestPgBouncerInSessionMode(t *testing.T) {
	database, _ := linkToPostgres(t)
	host, port, _ := strings.Cut(database.Host, ":")
	password, _ := database.User.Password()
	bouncer := freeAddress()
	settings := filepath.Join(t.TempDir(), "pgbouncer.ini")
	write(t, settings, fmt.Sprintf("[databases]\ncairn = host=%s port=%s dbname=%s user=%s password=%s\n"+
		"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = %s\nunix_socket_dir =\nauth_type = any\npool_mode = session\n",
		host, port, database.Path, database.User.Username(), password, strings.TrimPrefix(bouncer, "127.0.0.1:")))
	command := []string{systemProgram(t, "pgbouncer"), settings}
	if os.Geteuid() == 0 { // it refuses to run as root
		command = slices.Insert(command, 1, "--user", "nobody")
	}
	supervise(t, t.TempDir(), "pgbouncer", nil, command...)
	pooled := "postgres://cairn@" + bouncer + "/cairn?sslmode=disable"
	testrig.Eventually(t, "PgBouncer answers", func() bool {
		conn, err := pgx.Connect(t.Context(), pooled)
		return err == nil && conn.Close(t.Context()) == nil
	})

	s := startSingle(t, build(t), t.TempDir(), pooled)
	s.publishEach(0, 10)
	s.settle()
	s.kill() // the next committer needs the lock that this one held
	s.start()
	s.publishEach(10, 20)
	s.wantWhole(20)
}
