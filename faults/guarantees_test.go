//go:build faults

package faults

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
	"github.com/cairn/cairn/pkg/schema"
)

var (
	firstSeed  = flag.Uint64("seed", 1, "the first seed")
	seeds      = flag.Uint64("seeds", 1, "how many seeds to run")
	eventCount = flag.Int("events", 1000, "events in each run")
	length     = flag.Duration("length", 25*time.Second, "the time over which the events and faults are spread")
)

// underFaults runs one seed, and returns the violations that it found.
func underFaults(t *testing.T, binary string, seed uint64, count int) violations {
	w := newWorkload(startCluster(t, binary))
	w.addSideProjects()
	faults := w.schedule(seed, *length)
	for _, f := range faults {
		t.Logf("seed %d, at %6v: %s", seed, f.at, f.name)
	}
	var subscribing, clients, injuring sync.WaitGroup
	listening, stopListening := context.WithCancel(t.Context())
	subscribing.Go(func() { w.subscribe(listening) })
	defer subscribing.Wait()
	defer stopListening()

	running, stop := context.WithTimeout(t.Context(), *length+10*time.Minute)
	defer clients.Wait()
	defer stop()
	for _, client := range []func(context.Context){w.redeliver, w.read, w.enter, w.edit, w.converse, w.readSideProjects} {
		clients.Go(func() { client(running) })
	}
	injuring.Go(func() { runSchedule(faults) })
	w.publishRange(running, 0, count, *length)
	injuring.Wait()
	// On a slow machine the faults may have starved a client, and its checks would then prove nothing.
	w.await("every kind of client has got through", func() (err error) {
		w.record(func() {
			if len(w.entries) < 2 || len(w.served) == 0 || len(w.edits) < 2 || len(w.answered) == 0 {
				err = fmt.Errorf("%d entries, %d cues, %d edits, %d reflections", len(w.entries), len(w.served), len(w.edits), len(w.answered))
			}
		})
		return err
	})
	stop()
	clients.Wait()

	if acknowledged := len(w.turns) + len(w.runs) + len(w.invalid); acknowledged != count {
		t.Fatalf("only %d of %d events were ever acknowledged", acknowledged, count)
	}
	found := w.checkEvents()
	for n := range sideProjects {
		w.await("each project is served", func() error { return w.askSideProject(t.Context(), 0, n) })
	}
	if len(found) == 0 {
		found = w.checkReflections()
	}
	if len(found) == 0 {
		found = w.checkRepository()
	}
	w.record(func() {
		t.Logf("seed %d: %d events, %d rules, %d entries, %d cues, %d pushed edits, %d reflections, %d announcements, %d violations",
			seed, count, len(w.rules), len(w.entries), len(w.served), len(w.edits), len(w.sessions), len(w.announced), len(found))
	})
	return found
}

func TestTheGuaranteesHoldUnderFaults(t *testing.T) {
	binary := build(t)
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			if found := underFaults(t, binary, seed, *eventCount); len(found) > 0 {
				t.Errorf("%d violations, beginning:\n%s", len(found), strings.Join(found[:min(len(found), 20)], "\n"))
			}
		})
	}
}

func TestPlantedBugsAreCaught(t *testing.T) {
	const delivery, inbox = "internal/platform/bus/delivery.go", "internal/platform/bus/inbox.go"
	for name, bug := range map[string]struct {
		breaks string
		edits  []edit
	}{
		"acknowledge before commit": {kept, []edit{{delivery, "\tl.deliver(ctx, batch)\n", "l.acknowledge(ctx, batch...)\nl.deliver(ctx, batch)\n"}}},
		"no inbox check": {once, []edit{
			{inbox, "var fresh []*Message", "seen = nil\nvar fresh []*Message"},
			{inbox, "int(marked.RowsAffected()) != len(keys)", "marked.RowsAffected() < 0"},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			found := underFaults(t, build(t, bug.edits...), *firstSeed, 1000)
			at := slices.IndexFunc(found, func(violation string) bool { return strings.HasPrefix(violation, bug.breaks+":") })
			if at < 0 {
				t.Fatalf("no violation of %q among %q", bug.breaks, found)
			}
			t.Logf("caught: %s", found[at])
		})
	}
}

// The services' clock and their retries run 240 times as fast, so that 15 seconds are an hour to them.
func TestAnHourWithoutPostgres(t *testing.T) {
	const speedUp = 240
	t.Setenv("FAULTS_SPEED_UP", fmt.Sprint(speedUp))
	w := newWorkload(startCluster(t, buildCommand(t, "./fastclock")))
	w.publishRange(t.Context(), 0, cycle, 0)
	w.checkEvents()
	ask := func(n int) error {
		var reply schema.CueReply
		err := w.call(t.Context(), n, http.MethodPost, "/cues", schema.CueRequest{Query: "May the web process write to ledger_0000?"}, &reply)
		if err == nil && len(reply.Cues) == 0 {
			return fmt.Errorf("no cue")
		}
		return err
	}
	for n := range 40 { // enough for the retrievers to have agreed on its owner
		w.await("a cue is served", func() error { return ask(n) })
	}

	w.postgresLink.cut()
	n := cycle
	for began := time.Now(); time.Since(began) < time.Hour/speedUp; n++ {
		w.publish(t.Context(), n, n%2 == 0)
		if err := ask(n); err != nil {
			t.Errorf("%v into the outage: %v", speedUp*time.Since(began), err)
		}
	}
	w.postgresLink.mend()
	t.Logf("%d events and as many queries during the outage", n-cycle)
	if found := w.checkEvents(); len(found) > 0 {
		t.Errorf("%q", found)
	}
}

func TestAnOutsideNATSTakesCairnsTokens(t *testing.T) {
	c := startCluster(t, build(t))
	for _, token := range []string{"", "cairn_000000000000_" + strings.Repeat("0", 48)} {
		if _, err := events.Connect(c.natsURL, token); err == nil || !strings.Contains(strings.ToLower(err.Error()), "authorization") {
			t.Errorf("the token %q gave %v", token, err)
		}
	}
	id, token := c.serviceToken()
	closed := make(chan struct{})
	conn := testrig.Must(events.Connect(c.natsURL, token, nats.ReconnectWait(50*time.Millisecond),
		nats.ClosedHandler(func(*nats.Conn) { close(closed) }), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})))
	defer conn.Close()
	publish := func(project string) error {
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		return conn.Publish(ctx, testrig.Must(events.New(events.TypeResponsePersisted, "/faults", "1", events.ResponsePersisted{Project: project, Text: "Done."})))
	}
	c.await("its own project takes an event", func() error { return publish(project) })
	if err := publish("other"); err == nil || !strings.Contains(err.Error(), "Permissions Violation") {
		t.Errorf("publishing to another project gave %v", err)
	}
	if err := c.call(t.Context(), 1, http.MethodDelete, "/v1/tokens/"+id, nil, nil); err != nil {
		t.Fatal(err)
	}
	select {
	case <-closed:
	case <-time.After(time.Minute):
		t.Error("the revoked token's connection stayed open")
	}
}
