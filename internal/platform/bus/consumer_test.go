package bus_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/platform/config"
	"github.com/cairn/cairn/internal/testkit/testrig"
)

// consume runs a stage that records each event in a table and emits it onward, unless check refuses it.
func consume(rig *testrig.Rig, check func(*bus.Message) error) (stop func()) {
	testrig.Must(rig.DB.Exec(rig.T.Context(), `CREATE TABLE IF NOT EXISTS handled (id text)`))
	return rig.Go(func(ctx context.Context) error {
		return rig.Bus.Consume(ctx, bus.Consumer{
			Name: bus.Responses.Stage(), Queue: bus.Responses, BatchSize: 8, Logger: rig.Logger,
			Handle: func(_ context.Context, batch []*bus.Message) (bus.Save, error) {
				return func(ctx context.Context, tx *bus.Tx) error {
					for _, m := range batch {
						testrig.Must(tx.Exec(ctx, `INSERT INTO handled VALUES ($1)`, m.ID))
						if err := errors.Join(tx.Emit(bus.Candidates, m.Origin, m.ID), check(m)); err != nil {
							return err
						}
					}
					return nil
				}, nil
			},
		})
	})
}

func accept(*bus.Message) error { return nil }

func TestEverythingDeliveredTwiceToTwoReplicasIsHandledOnce(t *testing.T) {
	t.Parallel()
	rig := testrig.New(t)
	consume(rig, accept)
	consume(rig, accept)
	for i := range 100 {
		rig.Deliver(bus.Responses, rig.Origin(fmt.Sprint(i/2)), "turn")
	}
	rig.Drain("classifier", "outbox")
	if handled, emitted := rig.Count(`SELECT count(*) FROM handled`), len(rig.Events(string(bus.Candidates))); handled != 50 || emitted != 50 {
		t.Fatalf("handled %d and emitted %d, want 50 of each", handled, emitted)
	}
}

func TestBadEventsBecomeDeadLettersAndBlockNothing(t *testing.T) {
	t.Parallel()
	rig := testrig.New(t)
	for _, id := range []string{"first", "invalid", "buggy", "panics", "last"} {
		rig.Deliver(bus.Responses, rig.Origin(id), "turn")
	}
	rig.Bus.Publish(t.Context(), &nats.Msg{Subject: bus.Responses.Subject(testrig.Project), Data: []byte("{\x00\xff")})
	var mended atomic.Bool
	var buggyTries atomic.Int32
	consume(rig, func(m *bus.Message) error {
		switch {
		case mended.Load():
		case m.ID == "invalid":
			return apierr.Invalid("no good")
		case m.ID == "buggy":
			buggyTries.Add(1)
			return errors.New("a bug")
		case m.ID == "panics":
			panic("a worse bug")
		}
		return nil
	})
	rig.Drain("classifier")

	letters := testrig.Must(rig.Bus.DeadLetters(t.Context(), 0, 10))
	reasons := fmt.Sprint(letters)
	for _, want := range []string{"malformed JSON", "no good", "a bug", "a worse bug"} {
		if !strings.Contains(reasons, want) {
			t.Errorf("no dead letter says %q: %s", want, reasons)
		}
	}
	if handled := rig.Count(`SELECT count(*) FROM handled`); handled != 2 || len(letters) != 4 || buggyTries.Load() != 5 {
		t.Fatalf("handled %d, buried %d, tried the bug %d times; want 2, 4, 5", handled, len(letters), buggyTries.Load())
	}

	mended.Store(true)
	for _, letter := range letters {
		if err := rig.Bus.RetryDeadLetter(t.Context(), letter.ID); err != nil {
			t.Fatal(err)
		}
	}
	rig.Drain("classifier")
	if handled, left := rig.Count(`SELECT count(*) FROM handled`), rig.Count(`SELECT count(*) FROM dead_letters`); handled != 5 || left != 1 {
		t.Fatalf("after a retry: handled %d with %d dead letters; want 5 and the malformed one", handled, left)
	}
}

func TestAnOutageIsWaitedOutAcrossARestart(t *testing.T) {
	t.Parallel()
	rig := testrig.New(t)
	rig.Deliver(bus.Responses, rig.Origin("turn"), "turn")
	var tries atomic.Int32
	stop := consume(rig, func(*bus.Message) error { tries.Add(1); return apierr.Unavailable("down") })
	testrig.Eventually(t, "it has failed more than five times", func() bool { return tries.Load() > 6 })
	stop()
	consume(rig, accept)
	rig.Drain("classifier")
	if handled, dead := rig.Count(`SELECT count(*) FROM handled`), rig.Count(`SELECT count(*) FROM dead_letters`); handled != 1 || dead != 0 {
		t.Fatalf("handled %d with %d dead letters", handled, dead)
	}
}

func TestAFullQueueRefusesByNameAndKeepsWhatItHas(t *testing.T) {
	t.Parallel()
	rig := testrig.New(t, func(s *config.Settings) { s.StreamMaxBytes = 1 << 16 })
	message := func() *nats.Msg { return &nats.Msg{Subject: "cairn.in.shop.run.completed", Data: make([]byte, 40_000)} }
	results := rig.Bus.Publish(t.Context(), message(), message())
	if results[0] != nil || results[1] == nil || !strings.Contains(results[1].Error(), "is full") {
		t.Fatalf("got %v, want the second refused as full", results)
	}
	if depth := testrig.Must(rig.Bus.Depths(t.Context()))["ingest"]; depth != 1 {
		t.Fatalf("the queue holds %d messages", depth)
	}
}
