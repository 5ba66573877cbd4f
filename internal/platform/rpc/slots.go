package rpc

import (
	"context"
	"sync"
	"time"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/loop"
)

const (
	// maxRunning bounds the requests that are worked on at once, and maxRunningInProject one project's share of them.
	maxRunning          = 128
	maxRunningInProject = 32
	// maxHeldBytes bounds a project's running and waiting requests, each counted as at least leastBytes.
	maxHeldBytes = 256 << 20
	leastBytes   = 64 << 10
)

// Slots bounds the requests of one kind that a replica works on. A project whose requests hang fills only its own share.
type Slots struct {
	running chan struct{}
	inHand  sync.WaitGroup

	mu       sync.Mutex
	projects map[string]*projectSlots
	closed   bool
}

type projectSlots struct {
	running   chan struct{}
	heldBytes int
}

// NewSlots returns Slots that are all free.
func NewSlots() *Slots {
	return &Slots{running: make(chan struct{}, maxRunning), projects: map[string]*projectSlots{}}
}

// Go runs work in a goroutine once the project has a slot, unless ctx ends first. It never blocks.
// It returns an error for the caller if too much of the project's work is waiting already.
func (s *Slots) Go(ctx context.Context, project string, size int, work func()) error {
	size = max(size, leastBytes)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return apierr.Unavailable("the service is stopping: try again shortly")
	}
	own := s.projects[project]
	if own == nil {
		own = &projectSlots{running: make(chan struct{}, maxRunningInProject)}
		s.projects[project] = own
	}
	if own.heldBytes+size > maxHeldBytes {
		return apierr.Unavailable("project %s has too many requests waiting: try again shortly", project)
	}
	own.heldBytes += size
	s.inHand.Go(func() {
		defer s.forget(project, own, size)
		holding(ctx, own.running, func() { holding(ctx, s.running, work) })
	})
	return nil
}

func holding(ctx context.Context, slots chan struct{}, work func()) {
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }()
		work()
	case <-ctx.Done():
	}
}

func (s *Slots) forget(project string, own *projectSlots, size int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	own.heldBytes -= size
	if own.heldBytes == 0 {
		delete(s.projects, project)
	}
}

// Close refuses further work and waits for that in hand. Soon after the time to drain is up it stops waiting,
// so that a request which ignores its context cannot keep the process alive.
func (s *Slots) Close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	finished := make(chan struct{})
	go func() {
		s.inHand.Wait()
		close(finished)
	}()
	select {
	case <-finished:
	case <-time.After(loop.DrainTime + 2*time.Second):
	}
}
