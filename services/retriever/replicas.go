package retriever

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/store/auth"
)

// NATS gives a request to any replica. So that each holds only its share of the indexes, it passes the request on to the
// project's owner: the replica whose name, hashed with the project's, is highest. All agree on that without being told,
// and when one comes or goes only its own share moves. Any replica can answer for any project, so a moment's
// disagreement costs only a load.

const (
	// aliveSubject and goneSubject carry a replica's name.
	aliveSubject = "cairn.service.retriever.alive"
	goneSubject  = "cairn.service.retriever.gone"

	heartbeat = time.Second
	// silence is how long a replica that hangs, or is cut off, keeps its projects. One that has died loses them at once.
	silence = 3 * heartbeat
)

// replicas knows the retrievers that are running.
type replicas struct {
	conn *nats.Conn
	self string

	mu     sync.Mutex
	others map[string]*replica
}

type replica struct {
	name    string
	heardAt time.Time
	// present ends when it is taken to be gone.
	present context.Context
	leave   context.CancelFunc
}

func newReplicas(conn *nats.Conn) *replicas {
	return &replicas{conn: conn, self: rand.Text(), others: map[string]*replica{}}
}

// run announces this replica until ctx ends. After each heartbeat at which there are others, it calls shared.
func (r *replicas) run(ctx context.Context, shared func()) error {
	for subject, note := range map[string]func(string){aliveSubject: r.noteAlive, goneSubject: r.noteGone} {
		subscription, err := r.conn.Subscribe(subject, func(m *nats.Msg) { note(string(m.Data)) })
		if err != nil {
			return fmt.Errorf("listen for other retrievers: %w", err)
		}
		defer func() { _ = subscription.Unsubscribe() }() // it fails only when the connection is gone
	}
	tick := time.NewTicker(heartbeat)
	defer tick.Stop()
	for {
		r.announce(aliveSubject)
		select {
		case <-tick.C:
			if remaining := r.dropSilent(); remaining > 0 {
				shared()
			}
		case <-ctx.Done():
			r.announce(goneSubject)
			return nil
		}
	}
}

// announce may be lost, since it is repeated or times out.
func (r *replicas) announce(subject string) { _ = r.conn.Publish(subject, []byte(r.self)) }

func (r *replicas) noteAlive(name string) {
	if name == r.self {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.others[name] == nil {
		present, leave := context.WithCancel(context.Background())
		r.others[name] = &replica{name: name, present: present, leave: leave}
		r.announce(aliveSubject) // A newcomer need not wait for the next heartbeat.
	}
	r.others[name].heardAt = time.Now()
}

func (r *replicas) noteGone(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if other := r.others[name]; other != nil {
		other.leave()
		delete(r.others, name)
	}
}

func (r *replicas) dropSilent() (remaining int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, other := range r.others {
		if time.Since(other.heardAt) > silence {
			other.leave()
			delete(r.others, name)
		}
	}
	return len(r.others)
}

// ownerOf returns nil if the project is this replica's.
func (r *replicas) ownerOf(project string) (owner *replica) {
	rank := func(name string) uint64 {
		hash := sha256.Sum256([]byte(name + "/" + project))
		return binary.BigEndian.Uint64(hash[:])
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	highest := rank(r.self)
	for name, other := range r.others {
		if next := rank(name); next > highest {
			owner, highest = other, next
		}
	}
	return owner
}

// handler answers one operation.
type handler[In, Out any] = func(context.Context, auth.Caller, In) (Out, error)

// handleAtOwner serves an operation that reads a project's indexes. It returns the handler that passes a request on.
func handleAtOwner[In, Out any](r *replicas, server *rpc.Server, op rpc.Op[In, Out], answer handler[In, Out]) handler[In, Out] {
	atOwner := func(ctx context.Context, caller auth.Caller, in In) (Out, error) {
		for owner := r.ownerOf(caller.Project); owner != nil; owner = r.ownerOf(caller.Project) {
			asking, cancel := context.WithCancel(ctx)
			stopWatching := context.AfterFunc(owner.present, cancel)
			out, err := op.Of(owner.name).Call(asking, r.conn, caller, in)
			stopWatching()
			cancel()
			if errors.Is(err, rpc.ErrReplicaGone) {
				r.noteGone(owner.name)
			}
			if err == nil || owner.present.Err() == nil {
				return out, err
			}
		}
		return answer(ctx, caller, in)
	}
	rpc.Handle(server, op, atOwner)
	rpc.Handle(server, op.Of(r.self), answer)
	return atOwner
}
