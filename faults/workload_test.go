//go:build faults

package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	publishers = 16
	// Of every cycle of events, two state the same rule in different sessions, one is a run and one is invalid.
	cycle = 50
)

// told is what the clients were told, which the cluster is then held to.
type told struct {
	sync.Mutex
	turns, runs, invalid []string
	// rules maps the table that a rule names to the turns that stated it.
	rules map[string][]string
	// entries are the ids of memories that POST /memories returned, and served those that a cue named.
	entries, served []string
	// sessions are those to be reflected on, and answered maps each to the reflection whose answer was acknowledged.
	sessions []string
	answered map[string]string
	// edits are the marks of a person's pushed changes.
	edits     []string
	announced map[string]events.MemoryStored
	// broken holds what a client saw go wrong at the time.
	broken []string
}

func (h *told) record(change func()) {
	h.Lock()
	defer h.Unlock()
	change()
}

// workload is the clients of one run.
type workload struct {
	*cluster
	told
	conn *events.Conn
	// admin publishes what no well-behaved client would.
	admin jetstream.JetStream
}

func newWorkload(c *cluster) *workload {
	_, token := c.serviceToken()
	w := &workload{cluster: c, told: told{rules: map[string][]string{}, answered: map[string]string{}, announced: map[string]events.MemoryStored{}}}
	// A connection is refused while no gateway can answer the callout, so a client has to keep trying.
	patient := []nats.Option{nats.IgnoreAuthErrorAbort(), nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1),
		nats.ReconnectWait(200 * time.Millisecond), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})}
	w.conn = testrig.Must(events.Connect(c.natsURL, token, patient...))
	admin := testrig.Must(nats.Connect(c.natsURL, append(patient, nats.Token(c.adminToken))...))
	c.t.Cleanup(func() { w.conn.Close(); admin.Close() })
	w.admin = testrig.Must(jetstream.New(admin))
	return w
}

// insist repeats a call until it is acknowledged, as a client with a spool would.
func insist(ctx context.Context, call func(ctx context.Context, attempt int) error) bool {
	for attempt := rand.IntN(replicas); ctx.Err() == nil; attempt++ {
		trying, cancel := context.WithTimeout(ctx, 3*time.Second)
		err := call(trying, attempt)
		if cancel(); err == nil {
			return true
		}
		time.Sleep(100 * time.Millisecond)
	}
	return false
}

// publishRange spreads the events with some numbers over a length of time, half over HTTP and half over NATS.
func (w *workload) publishRange(ctx context.Context, first, end int, length time.Duration) {
	var publishing sync.WaitGroup
	began := time.Now()
	for publisher := range publishers {
		publishing.Go(func() {
			for n := first + publisher; n < end; n += publishers {
				time.Sleep(length*time.Duration(n-first)/time.Duration(end-first) - time.Since(began))
				w.publish(ctx, n, publisher%2 == 0)
			}
		})
	}
	publishing.Wait()
}

func (w *workload) publish(ctx context.Context, n int, overHTTP bool) {
	id, table := fmt.Sprint("event-", n), fmt.Sprintf("ledger_%04d", n/cycle)
	turn := events.ResponsePersisted{Project: project, SessionID: id, Text: "Done."}
	eventType, data, note := events.TypeResponsePersisted, any(&turn), func() { w.turns = append(w.turns, id) }
	switch n % cycle {
	case 0, 7:
		turn.Prompt = fmt.Sprintf("Never write to the `%s` table from the web process.", table)
		note = func() { w.turns, w.rules[table] = append(w.turns, id), append(w.rules[table], id) }
	case 13:
		eventType, data = events.TypeRunCompleted, events.RunCompleted{Project: project, RunID: id, Status: events.RunSuccess}
		note = func() { w.runs = append(w.runs, id) }
	case 21:
		turn.Text, note = "", func() { w.invalid = append(w.invalid, id) }
	}
	e := testrig.Must(events.New(eventType, "/faults", id, data))
	send := func(ctx context.Context, attempt int) (err error) {
		switch {
		case n%cycle == 21:
			_, err = w.admin.Publish(ctx, events.Subject(project, eventType), testrig.Must(e.MarshalJSON()))
		case overHTTP:
			err = w.gateways[attempt%replicas].Publish(ctx, cloudevent.Structured, testrig.Must(json.Marshal(e)))
		default:
			err = w.conn.Publish(ctx, e)
		}
		return err
	}
	if insist(ctx, send) {
		w.record(note)
	}
	if n%10 == 0 {
		insist(ctx, send)
	}
}

// redeliver puts some internal messages back on their queues without their ids, as if they came after JetStream's window.
func (w *workload) redeliver(ctx context.Context) {
	overheard := testrig.Must(w.admin.Conn().SubscribeSync("cairn.work.>"))
	defer func() { _ = overheard.Unsubscribe() }()
	for n := 0; ctx.Err() == nil; n++ {
		if message, err := overheard.NextMsgWithContext(ctx); err == nil && n%17 == 0 && message.Header != nil {
			_, _ = w.admin.PublishAsync(message.Subject, message.Data)
		}
	}
}

// subscribe checks each announcement against git as it arrives.
func (w *workload) subscribe(ctx context.Context) {
	for ctx.Err() == nil {
		_ = w.conn.Subscribe(ctx, project, "checker", func(_ context.Context, e event.Event) error {
			var stored events.MemoryStored
			if e.Type() != events.TypeMemoryStored || e.DataAs(&stored) != nil {
				return nil
			}
			file, err := git(w.path("repos", project), "cat-file", "blob", stored.Commit+":"+stored.Memory.Path)
			w.record(func() {
				if w.announced[e.ID()] = stored; err != nil || !strings.Contains(file, stored.Memory.Content) {
					w.broken = append(w.broken, fmt.Sprintf("announced means stored: %s is not in commit %s: %v", e.ID(), stored.Commit, err))
				}
			})
			return nil
		})
		time.Sleep(200 * time.Millisecond)
	}
}

// every calls step with a count until ctx ends.
func every(ctx context.Context, interval time.Duration, step func(n int)) {
	for n := 0; ctx.Err() == nil; n++ {
		step(n)
		time.Sleep(interval)
	}
}

func (w *workload) read(ctx context.Context) {
	every(ctx, 200*time.Millisecond, func(n int) {
		var reply schema.CueReply
		_ = w.call(ctx, n, http.MethodPost, "/cues", schema.CueRequest{Query: fmt.Sprintf("May the web process write to ledger_%04d?", n%20)}, &reply)
		for _, cue := range reply.Cues {
			w.record(func() { w.served = append(w.served, cue.ID) })
		}
	})
}

func (w *workload) enter(ctx context.Context) {
	every(ctx, time.Second, func(n int) {
		var m schema.Memory
		entry := schema.NewMemory{Type: schema.TypeCue, Category: "entries", Title: fmt.Sprint("Runbook ", n), Content: fmt.Sprint("Alerts are explained on page ", n)}
		if w.call(ctx, n, http.MethodPost, "/memories", entry, &m) == nil {
			w.record(func() { w.entries = append(w.entries, m.ID) })
		}
	})
}

// edit is a person with a clone, who adds a file or changes one of Cairn's, and pushes.
func (w *workload) edit(ctx context.Context) {
	clone := w.path("clone")
	testrig.Must(git(w.dir, "clone", "remote.git", "clone"))
	every(ctx, 2*time.Second, func(n int) {
		mark := fmt.Sprintf("Checked in review %d.", n)
		_, fetchErr := git(clone, "fetch")
		if _, err := git(clone, "checkout", "--force", "-B", "main", "origin/main"); err != nil || fetchErr != nil {
			return
		}
		path, text := filepath.Join(clone, "knowledge", fmt.Sprintf("note-%d.md", n)), fmt.Sprintf("# Note %d\n", n)
		if own, _ := filepath.Glob(filepath.Join(clone, "knowledge", "cues", "entries", "*.md")); n%2 == 1 && len(own) > 0 {
			path = own[n%len(own)]
			text = string(testrig.Must(os.ReadFile(path)))
		}
		write(w.t, path, text+"\n"+mark+"\n")
		for _, args := range [][]string{{"add", "."}, {"commit", "-m", mark}, {"push", "origin", "main"}} {
			if _, err := git(clone, args...); err != nil {
				return
			}
		}
		w.record(func() { w.edits = append(w.edits, mark) })
	})
}
