package backup

import (
	"archive/zip"
	"bytes"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/server/natsserver"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/testkit/pgtest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func save(t *testing.T, data []byte) string {
	file := filepath.Join(t.TempDir(), "backup.zip")
	check(t, os.WriteFile(file, data, 0o600))
	return file
}

func TestRestoreBringsBackStreamsTablesAndFiles(t *testing.T) {
	ctx, old := t.Context(), testrig.New(t)
	const password = "Xq7vR2mZp9Lk"
	publish := func(subject, data string) { testrig.Must(old.Bus.JetStream.Publish(ctx, subject, []byte(data))) }
	publish("cairn.in.shop.response.persisted", `{"data":{"text":"postgres://admin:`+password+`@db.example.com/shop"}}`)
	old.Deliver(bus.Responses, old.Origin("waiting"), "turn")
	publish("cairn.events.shop.memory.stored", "seen")
	publish("cairn.events.shop.memory.stored", "unseen")
	subscriber := testrig.Must(old.Bus.JetStream.CreateConsumer(ctx, events.StreamEvents, jetstream.ConsumerConfig{Durable: "subscriber"}))
	check(t, testrig.Must(subscriber.Next()).DoubleAck(ctx))
	const letter = `INSERT INTO dead_letters (origin, consumer, project, subject, event_id, headers, payload, reason) VALUES ($1, '', '', '', '', '{}', '\x00ff', E'tab\there')`
	testrig.Must(old.DB.Exec(ctx, letter, "first"))
	repo := filepath.Join(old.Settings.ReposDir, "shop")
	check(t, os.MkdirAll(filepath.Join(repo, ".git", "refs"), 0o755))
	check(t, os.WriteFile(filepath.Join(repo, ".git", "index.lock"), nil, 0o644))
	check(t, os.WriteFile(filepath.Join(repo, "hook"), []byte("script"), 0o755))
	check(t, os.Symlink("../elsewhere", filepath.Join(repo, "link")))

	// One event moves downstream after its queue was first copied, and must still be met.
	var written bytes.Buffer
	testrig.Must(Write(ctx, old.Env, func(_ context.Context, work func() error) error {
		old.Deliver(bus.Candidates, old.Origin("late"), "lesson")
		return work()
	}, &written))
	archive := testrig.Must(Open(save(t, written.Bytes())))
	defer archive.Close()

	settings, databaseURL := config.Defaults(), pgtest.Database(t)
	settings.ReposDir = t.TempDir()
	server := testrig.Must(natsserver.Start(natsserver.Config{Address: "127.0.0.1:0", Dir: t.TempDir(), NoFsync: true, Verifier: old.Tokens, Logger: slog.New(slog.DiscardHandler)}))
	defer server.Stop()
	conn := testrig.Must(server.Connect())
	defer conn.Close()
	for _, used := range []struct {
		database string
		conn     *nats.Conn
		cause    string
	}{{old.DatabaseURL, conn, "already has tables"}, {databaseURL, old.Bus.Conn, "already has the stream"}} {
		if err := archive.Restore(ctx, settings, used.database, used.conn); err == nil || !strings.Contains(err.Error(), used.cause) {
			t.Fatalf("restoring over a server: %v", err)
		}
	}
	check(t, archive.Restore(ctx, settings, databaseURL, conn))

	pool := testrig.Must(db.Open(ctx, databaseURL))
	defer pool.Close()
	restored := testrig.Must(bus.New(conn, pool, old.Logger))
	if depths := testrig.Must(restored.Depths(ctx)); depths["ingest"] != 1 || depths["classifier"] != 1 || depths["committer"] != 1 {
		t.Errorf("queues: %v", depths)
	}
	raw := string(testrig.Must(testrig.Must(restored.JetStream.Stream(ctx, events.StreamIn)).GetMsg(ctx, 1)).Data)
	if strings.Contains(raw, password) || !strings.Contains(raw, "db.example.com") {
		t.Errorf("the event that was not yet redacted is %s", raw)
	}
	next := testrig.Must(testrig.Must(restored.JetStream.Consumer(ctx, events.StreamEvents, "subscriber")).Next())
	if string(next.Data()) != "unseen" {
		t.Errorf("the subscriber goes on with %q", next.Data())
	}
	testrig.Must(pool.Exec(ctx, letter, "second, whose id must follow the first's"))
	var alike int
	check(t, pool.QueryRow(ctx, `SELECT count(*) FROM dead_letters WHERE payload = '\x00ff' AND reason = E'tab\there'`).Scan(&alike))
	if alike != 2 {
		t.Errorf("%d dead letters", alike)
	}

	repo = filepath.Join(settings.ReposDir, "shop")
	if testrig.Must(os.Stat(filepath.Join(repo, "hook"))).Mode()&0o100 == 0 || testrig.Must(os.Readlink(filepath.Join(repo, "link"))) != "../elsewhere" ||
		len(testrig.Must(os.ReadDir(filepath.Join(repo, ".git")))) != 1 {
		t.Error("the repository lost a mode, a link or an empty folder, or kept a lock")
	}
}

func zipOf(entries ...string) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for i := 0; i < len(entries); i += 2 {
		testrig.Must(testrig.Must(archive.CreateHeader(&zip.FileHeader{Name: entries[i]})).Write([]byte(entries[i+1])))
	}
	_ = archive.Close()
	return data.Bytes()
}

func TestOpenNamesWhatIsWrongWithAFile(t *testing.T) {
	good := zipOf(manifestEntry, `{"format": 1, "schema": 1}`, "postgres/inbox", "some rows")
	for cause, data := range map[string][]byte{
		"cut short":               good[:len(good)/2],
		"damaged: postgres/inbox": bytes.Replace(good, []byte("some rows"), []byte("same rows"), 1),
		"no manifest":             zipOf("notes.txt", "hello"),
		"newer cairn, v9":         zipOf(manifestEntry, `{"format": 1, "schema": 9999, "cairn_version": "v9"}`),
		"newer cairn, v8":         zipOf(manifestEntry, `{"format": 2, "cairn_version": "v8"}`),
	} {
		if _, err := Open(save(t, data)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("error = %v, want %q", err, cause)
		}
	}
}

func TestAnEntryCannotLeaveTheRepositoriesFolder(t *testing.T) {
	archive := testrig.Must(Open(save(t, zipOf(manifestEntry, `{"format": 1}`, "repos/../outside", "text"))))
	defer archive.Close()
	parent := t.TempDir()
	err := archive.restoreRepositories(t.Context(), filepath.Join(parent, "repos"))
	if _, missing := os.Stat(filepath.Join(parent, "outside")); err == nil || missing == nil {
		t.Fatalf("error = %v, and the file is outside: %v", err, missing == nil)
	}
}
