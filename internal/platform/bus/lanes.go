package bus

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/semaphore"
)

// A queue is first in, first out, so one project's import would hold up every event behind it. A stage therefore never
// lets its queue wait. It starts on an event at once if the event's lane is idle, and otherwise moves it to the backlog,
// where it waits behind its own lane alone.

const (
	// bulkAge is how old an event must be on arrival to count as an import, for which nobody is waiting.
	bulkAge = 10 * time.Minute
	// maxFresh bounds the batches in hand that came straight from the queue, and maxFromBacklog the others.
	maxFresh       = 8
	maxFromBacklog = 4
	// sweepInterval is how soon a replica finds the backlog of another, to help with it or to take it over.
	sweepInterval = 5 * time.Second
)

// lane is a run of events that are handled in order: a project's live ones, or its imported ones.
type lane struct {
	Project string
	Bulk    bool
}

// lanes gives each lane that has work a goroutine.
type lanes struct {
	*consumerLoop
	backlog backlog
	fresh   *semaphore.Weighted
	// turns is first come, first served, and a lane queues for it again after each batch. So lanes with a backlog take turns.
	turns   *semaphore.Weighted
	running sync.WaitGroup
	swept   time.Time

	mu sync.Mutex
	// busy has an entry for each lane with a goroutine. It is true if the lane's backlog may have grown since it was last read.
	busy map[lane]bool
	// inBulk has the sessions that each bulk lane has been given since it was last idle.
	inBulk map[lane]map[string]bool
}

func newLanes(l *consumerLoop) *lanes {
	return &lanes{
		consumerLoop: l, backlog: backlog{db: l.db, queue: l.Queue}, busy: map[lane]bool{}, inBulk: map[lane]map[string]bool{},
		fresh: semaphore.NewWeighted(maxFresh), turns: semaphore.NewWeighted(maxFromBacklog),
	}
}

// sort starts on the messages whose lanes are idle, and moves the others to the backlog. Only the fetching loop calls it.
func (l *lanes) sort(ctx context.Context, batch []*Message) {
	byLane := map[lane][]*Message{}
	for _, m := range batch {
		m.lane = l.laneFor(m)
		byLane[m.lane] = append(byLane[m.lane], m)
	}
	maps.DeleteFunc(byLane, func(key lane, messages []*Message) bool { return l.startIfIdle(ctx, key, messages) })
	if len(byLane) == 0 {
		return
	}
	waiting := slices.Concat(slices.Collect(maps.Values(byLane))...)
	stop := keepInProgress(ctx, waiting)
	defer stop()
	if err := l.retryThroughOutage(func() error { return l.backlog.add(ctx, waiting) }); err != nil {
		if !IsOutage(err) {
			l.Logger.Error("move events to the backlog", "queue", l.Queue, "error", err)
		}
		return // left unanswered, so that they return after ackWait
	}
	l.acknowledge(ctx, waiting...)
	for key := range byLane {
		l.wake(ctx, key)
	}
}

// laneFor keeps a session's recent events behind its old ones. A spool that is sent after an outage has both.
func (l *lanes) laneFor(m *Message) lane {
	var session string
	if l.SessionPath != "" {
		session = gjson.GetBytes(m.Event.Data(), l.SessionPath).String()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	bulk := lane{Project: m.Project, Bulk: true}
	if m.Arrived.Sub(m.Time) <= bulkAge {
		return lane{Project: m.Project, Bulk: l.inBulk[bulk][session]}
	}
	if l.inBulk[bulk] == nil {
		l.inBulk[bulk] = map[string]bool{}
	}
	l.inBulk[bulk][session] = session != ""
	return bulk
}

func (l *lanes) startIfIdle(ctx context.Context, key lane, batch []*Message) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, isBusy := l.busy[key]; isBusy || !l.fresh.TryAcquire(1) {
		return false
	}
	l.busy[key] = false
	l.running.Go(func() {
		l.workOn(ctx, batch)
		l.fresh.Release(1)
		l.workOffBacklog(ctx, key)
	})
	return true
}

// wake sees to it that a lane's backlog is read again.
func (l *lanes) wake(ctx context.Context, key lane) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, isBusy := l.busy[key]; !isBusy {
		l.running.Go(func() { l.workOffBacklog(ctx, key) })
	}
	l.busy[key] = true
}

// sweep wakes every lane that has a backlog, if it has not done so lately. Only the fetching loop calls it.
func (l *lanes) sweep(ctx context.Context) {
	if time.Since(l.swept) < sweepInterval {
		return
	}
	l.swept = time.Now()
	var waiting []lane
	err := l.retryThroughOutage(func() (err error) {
		waiting, err = l.backlog.lanes(l.stopping)
		return err
	})
	if err != nil && !IsOutage(err) {
		l.Logger.Error("read the backlog", "queue", l.Queue, "error", err)
	}
	for _, key := range waiting {
		l.wake(ctx, key)
	}
}

func (l *lanes) workOffBacklog(ctx context.Context, key lane) {
	for l.stayBusy(key) {
		for l.takeTurn(ctx, key) {
		}
	}
}

// stayBusy reports whether the lane has been woken since it last asked. If not, the lane is idle from now on.
func (l *lanes) stayBusy(key lane) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.busy[key] {
		delete(l.busy, key)
		delete(l.inBulk, key)
		return false
	}
	l.busy[key] = false
	return true
}

// takeTurn handles one batch from a lane's backlog, and reports whether there was one.
func (l *lanes) takeTurn(ctx context.Context, key lane) bool {
	if l.turns.Acquire(l.stopping, 1) != nil {
		return false
	}
	defer l.turns.Release(1)
	var leased []*Message
	err := l.retryThroughOutage(func() (err error) {
		leased, err = l.backlog.lease(ctx, key, l.BatchSize)
		return err
	})
	if err != nil && !IsOutage(err) {
		l.Logger.Error("read the backlog", "queue", l.Queue, "error", err)
	}
	l.workOn(ctx, l.decodeAll(ctx, leased))
	return len(leased) > 0
}
