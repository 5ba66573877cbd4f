package testrig

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/cairn/cairn/internal/platform/bus"
	"github.com/cairn/cairn/internal/store/auth"
)

// patience is generous, because it is only ever spent by a failing test.
const patience = 90 * time.Second

// Clock is the real time plus however far a test has advanced it.
type Clock struct{ ahead atomic.Int64 }

// Now returns the clock's time.
func (c *Clock) Now() time.Time { return time.Now().Add(time.Duration(c.ahead.Load())) }

// Advance moves the clock on.
func (c *Clock) Advance(d time.Duration) { c.ahead.Add(int64(d)) }

// Eventually waits for a condition, and fails the test with what it was waiting for.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// Caller returns a person of a role in Project.
func Caller(name string, role auth.Role) auth.Caller {
	return auth.Caller{Project: Project, UserID: name, Name: name, Kind: auth.Person, Role: role}
}

// Token creates a token and returns its secret. It reaches Project unless the grant says otherwise.
func (r *Rig) Token(grant auth.Grant) string {
	if grant.Projects == nil && grant.Role != auth.Admin {
		grant.Projects = []string{Project}
	}
	secret := auth.NewSecret()
	Must(auth.Save(r.T.Context(), r.DB, secret, grant))
	return secret
}

// Origin returns the origin of an event in Project that arrives now.
func (r *Rig) Origin(id string) bus.Origin {
	return bus.Origin{Project: Project, Source: "/test", ID: id, Time: r.Now(), Arrived: r.Now()}
}

// Deliver puts data on an internal queue. It has no Nats-Msg-Id, so a repeat reaches the consumer, as a late one would.
func (r *Rig) Deliver(q bus.Queue, origin bus.Origin, data any) {
	r.T.Helper()
	message := Must(bus.Encode(q.Subject(origin.Project), Must(origin.Event(q.EventType(), data))))
	message.Header = nil
	if err := r.Bus.Publish(r.T.Context(), message)[0]; err != nil {
		r.T.Fatal(err)
	}
}

// Drain waits until the named stages (ingest, classifier, distiller, outbox, committer) have nothing left. None means all.
func (r *Rig) Drain(stages ...string) {
	r.T.Helper()
	if len(stages) == 0 {
		stages = []string{"ingest", "classifier", "distiller", "outbox", "committer"}
	}
	Eventually(r.T, "the queues drain", func() bool {
		depths := Must(r.Bus.Depths(r.T.Context()))
		for _, stage := range stages {
			if depths[stage] > 0 {
				return false
			}
		}
		return true
	})
}

// Count runs a query that gives one number.
func (r *Rig) Count(query string, args ...any) (count int) {
	r.T.Helper()
	if err := r.DB.QueryRow(r.T.Context(), query, args...).Scan(&count); err != nil {
		r.T.Fatalf("%s: %v", query, err)
	}
	return count
}
