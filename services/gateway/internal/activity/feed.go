package activity

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cairn/cairn/internal/domain/apierr"
)

const (
	replayEvents   = 100
	replayAge      = 24 * time.Hour
	replayProjects = 200
	maxFollowers   = 1000
	// maxLag is how many events a follower can fall behind before it is dropped.
	maxLag = 4096
)

// Feed holds each project's latest events in memory, and its followers.
type Feed struct {
	mu        sync.Mutex
	latest    map[string][]*Event
	followers map[chan *Event]string
}

// NewFeed returns an empty feed.
func NewFeed() *Feed {
	return &Feed{latest: map[string][]*Event{}, followers: map[chan *Event]string{}}
}

// Add takes a structured event. It never waits for a follower.
func (f *Feed) Add(project string, structured []byte) {
	e := new(Event)
	if json.Unmarshal(structured, e) != nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	held, known := f.latest[project]
	if !known && len(f.latest) >= replayProjects {
		f.dropQuietestProject()
	}
	f.latest[project] = append(held[max(0, len(held)+1-replayEvents):], e)
	for follower, followed := range f.followers {
		if followed != project {
			continue
		}
		select {
		case follower <- e:
		default:
			close(follower)
			delete(f.followers, follower)
		}
	}
}

func (f *Feed) dropQuietestProject() {
	var quietest string
	var since time.Time
	for project, held := range f.latest {
		if last := held[len(held)-1].Time; quietest == "" || last.Before(since) {
			quietest, since = project, last
		}
	}
	delete(f.latest, quietest)
}

// Follow returns a project's held events after the one with the given id, or all of them if that is not held, and then
// each new one. The channel is closed if its reader falls far behind.
func (f *Feed) Follow(project, after string) (live <-chan *Event, leave func(), err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.followers) >= maxFollowers {
		return nil, nil, apierr.Unavailable("the limit of %d open activity streams has been reached", maxFollowers)
	}
	follower, held := make(chan *Event, maxLag), f.latest[project]
	for _, e := range held[slices.IndexFunc(held, func(e *Event) bool { return e.ID == after })+1:] {
		if time.Since(e.Time) < replayAge {
			follower <- e
		}
	}
	f.followers[follower] = project
	return follower, func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.followers, follower)
	}, nil
}

// Session names one user's session, or with Anyones, every session that has the id.
type Session struct {
	Project string `json:"project"`
	ID      string `json:"id"`
	UserID  string `json:"user_id"`
	Anyones bool   `json:"anyones"`
	// Everything stands for every session of every project.
	Everything bool
}

// Forget stops replaying the operations of a session and its sub-agents.
func (f *Feed) Forget(session Session) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if session.Everything {
		clear(f.latest)
	}
	held, groups := f.latest[session.Project], map[string]bool{}
	for _, e := range held {
		within := e.Data.SessionID == session.ID || strings.HasPrefix(e.Data.SessionID, session.ID+"/")
		if within && (session.Anyones || e.Data.UserID == session.UserID) {
			groups[e.Data.EventGroupID] = true
		}
	}
	f.latest[session.Project] = slices.DeleteFunc(held, func(e *Event) bool { return groups[e.Data.EventGroupID] })
	if len(f.latest[session.Project]) == 0 {
		delete(f.latest, session.Project)
	}
}
