package natsserver

import (
	"bytes"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/store/db"
	"github.com/cairn/cairn/internal/testkit/pgtest"
)

const queued = 12

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// broker is a server with its queues, which notes the losses that it is told of.
type broker struct {
	*Server
	t      *testing.T
	bus    *bus.Bus
	losses []bus.Loss
}

func startBroker(t *testing.T, dir string) *broker {
	b, quiet := &broker{t: t}, slog.New(slog.DiscardHandler)
	b.Server = must(Start(Config{
		Address: "127.0.0.1:0", Dir: dir, NoFsync: true, Logger: quiet, Lost: func(loss bus.Loss) { b.losses = append(b.losses, loss) },
	}))
	b.bus = must(bus.New(must(b.Connect(nats.MaxReconnects(-1), nats.ReconnectWait(10*time.Millisecond))), nil, quiet))
	if err := b.bus.CreateStreams(t.Context(), 1<<30, 1); err != nil {
		t.Fatal(err)
	}
	return b
}

func (b *broker) stop() {
	b.bus.Conn.Close()
	b.Stop()
}

func (b *broker) publish(n int) error {
	message := &nats.Msg{Subject: "cairn.in.shop.response.persisted", Data: fmt.Appendf(nil, `{"id":"e%d","text":"some words"}`, n)}
	message.Header = nats.Header{"Content-Type": {"application/json"}}
	return b.bus.Publish(b.t.Context(), message)[0]
}

// take acknowledges up to count messages, and returns their sequences.
func (b *broker) take(count int) (sequences []uint64) {
	settings := jetstream.ConsumerConfig{Durable: bus.In.Stage(), AckPolicy: jetstream.AckExplicitPolicy}
	consumer := must(b.bus.JetStream.CreateOrUpdateConsumer(b.t.Context(), string(bus.In), settings))
	for message := range must(consumer.FetchNoWait(count)).Messages() {
		if err := message.DoubleAck(b.t.Context()); err != nil {
			b.t.Fatal(err)
		}
		sequences = append(sequences, must(message.Metadata()).Sequence.Stream)
	}
	return sequences
}

// awaitRestart returns once a server other than old has taken one more event.
func (b *broker) awaitRestart(old *server.Server) {
	for deadline := time.Now().Add(time.Minute); b.current.Load() == old || b.StorageFault() != nil || b.publish(queued+1) != nil; {
		if time.Now().After(deadline) {
			b.t.Fatalf("no new server takes events; the fault is %v", b.StorageFault())
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// filledQueue returns a stopped server's folder, with events e1 to e12 of which the first two are finished, and their file.
func filledQueue(t *testing.T) (dir, blockFile string) {
	dir = t.TempDir()
	b := startBroker(t, dir)
	defer b.stop()
	for n := 1; n <= queued; n++ {
		if err := b.publish(n); err != nil {
			t.Fatal(err)
		}
		if n == 5 {
			b.take(2)
			for must(b.bus.JetStream.Stream(t.Context(), string(bus.In))).CachedInfo().State.Msgs > 3 {
				time.Sleep(time.Millisecond) // the removal follows the acknowledgement
			}
		}
	}
	return dir, filepath.Join(b.streamFolder(string(bus.In)), "msgs", "1.blk")
}

func TestADamagedByteCostsOnlyItsOwnEventAndIsReported(t *testing.T) {
	for name, damage := range map[string]struct {
		// near is text in the file, and offset how far from it the damaged byte is.
		near   string
		offset int
		lost   uint64
	}{
		"nothing":             {"", -1, 0},
		"an event's text":     {`"e7"`, 14, 7},
		"the last event":      {`"e12"`, 14, 12},
		"a record's length":   {`"e7"`, len(`"e7","text":"some words"}`) + recordChecksum + 2, 8},
		"a record's sequence": {`"e7"`, len(`"e7","text":"some words"}`) + recordChecksum + 5, 8},
		"a finished event":    {`"e2"`, 14, 0},
		"the first event":     {`"e1"`, 14, 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, blockFile := filledQueue(t)
			if content := must(os.ReadFile(blockFile)); damage.offset >= 0 {
				content[bytes.Index(content, []byte(damage.near))+damage.offset] ^= 0x10
				if err := os.WriteFile(blockFile, content, 0o600); err != nil {
					t.Fatal(err)
				}
			}
			b := startBroker(t, dir)
			defer b.stop()
			if err := b.publish(queued + 1); err != nil {
				t.Fatal(err)
			}
			want := slices.DeleteFunc([]uint64{3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13}, func(n uint64) bool { return n == damage.lost })
			if got := b.take(100); !slices.Equal(got, want) {
				t.Errorf("delivered %v, want %v", got, want)
			}
			reported := len(b.losses) == 1 && b.losses[0].Events == 1 && b.losses[0].EventID == fmt.Sprint("e", damage.lost)
			if damage.lost > 0 && !reported || damage.lost == 0 && len(b.losses) > 0 {
				t.Errorf("reported %+v", b.losses)
			}
		})
	}
}

func TestACutConsumerFileIsRebuilt(t *testing.T) {
	t.Parallel()
	dir, blockFile := filledQueue(t)
	files := must(filepath.Glob(filepath.Join(blockFile, "..", "..", "obs", "*", "*")))
	for _, file := range files {
		if err := os.Truncate(file, 5); err != nil {
			t.Fatal(err)
		}
	}
	b := startBroker(t, dir)
	defer b.stop()
	if got := b.take(100); len(files) == 0 || len(got) != queued-2 {
		t.Errorf("with %d files cut, %v were delivered", len(files), got)
	}
}

// The fault suite fills a real disk. Here NATS only says that a write failed.
func TestAFailedWriteRestartsTheServerUnderItsConnections(t *testing.T) {
	t.Parallel()
	dir, _ := filledQueue(t)
	b := startBroker(t, dir)
	defer b.stop()
	url, first := b.URL(), b.current.Load()
	first.Errorf("write: %v", &fs.PathError{Op: "write", Err: syscall.ENOSPC})
	b.awaitRestart(first)
	if got := b.take(100); len(got) < queued-1 || b.URL() != url {
		t.Errorf("%v were delivered at %s, which was %s", got, b.URL(), url)
	}
}

func TestDamageUnderARunningServerIsFoundAndReported(t *testing.T) {
	t.Parallel()
	dir, blockFile := filledQueue(t)
	b := startBroker(t, dir) // it has verified the file, and NATS has not read it yet
	defer b.stop()
	first := b.current.Load()
	content := must(os.ReadFile(blockFile))
	content[bytes.Index(content, []byte(`"e7"`))+14] ^= 0x10
	if err := os.WriteFile(blockFile, content, 0o600); err != nil {
		t.Fatal(err)
	}
	got := slices.Concat(b.take(4), b.take(5))
	if slices.Contains(got, 7) || !slices.Contains(got, queued) {
		t.Fatalf("delivered %v", got)
	}

	pool := must(db.Open(t.Context(), pgtest.Database(t)))
	defer pool.Close()
	watched := must(bus.New(b.bus.Conn, pool, slog.New(slog.DiscardHandler)))
	asked := false
	watched.RepairStorage = func() { asked = true; b.Repair() }
	for watcher, looks := watched.NewWatcher(), 0; !asked; looks++ {
		if err := watcher.Look(t.Context()); err != nil || looks > 1000 {
			t.Fatalf("after %d looks: %v", looks, err)
		}
	}
	b.awaitRestart(first)
	if len(b.losses) != 1 || b.losses[0].EventID != "e7" {
		t.Errorf("reported %+v", b.losses)
	}
}
