// Package spool keeps events on a developer's machine until the server has them. It is bounded and private: clients
// scrub only their environment's secrets, so an event may hold others until the server redacts it.
package spool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/cairn/cairn/internal/client/clientstate"
)

// The spool's limits. Past either, new events are refused, and the transcript is the way to recover them.
const (
	MaxEvents = 5000
	MaxBytes  = 64 << 20
)

const (
	waitingSuffix = ".json"
	refusedSuffix = ".refused"
	overflowFile  = "overflowed"
	lockFile      = "lock"
	keepRefused   = 7 * 24 * time.Hour
)

var (
	// ErrFull means that the spool is at a limit.
	ErrFull = errors.New("the spool is full")
	// ErrInvalid is wrapped by a Send for an event that the server will never accept.
	ErrInvalid = errors.New("the server refused the event")
	// ErrDenied is wrapped by a Send for an event that must wait for another token, while others may go.
	ErrDenied = errors.New("the token may not publish the event")
)

// Send delivers one event, and returns nil only once the server has it durably. Sending twice is harmless.
type Send func(ctx context.Context, event []byte) error

// Spool holds the events meant for one server.
type Spool struct{ dir clientstate.Dir }

// Open gives the spool for a server. Each has its own, so that logging in elsewhere never sends it another's turns.
func Open(state clientstate.Dir, server string) Spool {
	return Spool{clientstate.Dir(state.Path("spool", clientstate.Key(server)))}
}

// Depth is what a spool holds.
type Depth struct {
	Waiting int `json:"waiting"`
	Refused int `json:"refused"`
	Bytes   int `json:"bytes"`
	// Overflowed reports that events were turned away in the last week.
	Overflowed bool `json:"overflowed"`
}

// Path is the spool's folder.
func (s Spool) Path() string { return string(s.dir) }

// Put stores an event, and returns the name by which to Deliver it.
func (s Spool) Put(event []byte) (string, error) {
	if depth := s.Depth(); depth.Waiting+depth.Refused >= MaxEvents || depth.Bytes+len(event) > MaxBytes {
		return "", errors.Join(ErrFull, s.dir.Write(nil, overflowFile))
	}
	// The name sorts by age and carries the size, so that measuring the spool takes one listing.
	name := fmt.Sprintf("%019d-%d-%d%s", time.Now().UnixNano(), os.Getpid(), len(event), waitingSuffix)
	return name, s.dir.Write(event, name)
}

// Depth measures the spool.
func (s Spool) Depth() Depth {
	var depth Depth
	for _, name := range s.names() {
		stem, suffix, _ := strings.Cut(name, ".")
		size, _ := strconv.Atoi(stem[strings.LastIndexByte(stem, '-')+1:])
		depth.Bytes += size
		switch {
		case "."+suffix == waitingSuffix:
			depth.Waiting++
		case "."+suffix == refusedSuffix:
			depth.Refused++
		case name == overflowFile:
			depth.Overflowed = true
		}
	}
	return depth
}

func (s Spool) names() []string {
	dir, err := os.Open(s.Path())
	if err != nil {
		return nil // Nothing was ever spooled.
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	return names
}

// Deliver sends one stored event and removes it. An invalid one is set aside for a week, where a person can see it.
func (s Spool) Deliver(ctx context.Context, name string, send Send) error {
	path := s.dir.Path(name)
	event, err := os.ReadFile(path)
	if err == nil {
		err = send(ctx, event)
	}
	switch {
	case err == nil:
		_ = os.Remove(path) // If this fails, the event is sent again, to no effect.
	case errors.Is(err, fs.ErrNotExist) && event == nil:
		return nil // Another process delivered it.
	case errors.Is(err, ErrInvalid):
		_ = os.Rename(path, strings.TrimSuffix(path, waitingSuffix)+refusedSuffix)
	}
	return err
}

// Flush delivers what is waiting, oldest first, until the server fails. It does nothing while another Flush runs.
func (s Spool) Flush(ctx context.Context, send Send) (sent int, err error) {
	names := s.names()
	if len(names) == 0 {
		return 0, nil
	}
	lock := flock.New(s.dir.Path(lockFile))
	if held, err := lock.TryLock(); !held {
		return 0, err
	}
	defer lock.Close()
	slices.Sort(names)
	var refusal error
	for _, name := range names {
		if !strings.HasSuffix(name, waitingSuffix) {
			s.expire(name)
			continue
		}
		switch err := s.Deliver(ctx, name, send); {
		case err == nil:
			sent++
		case errors.Is(err, ErrInvalid), errors.Is(err, ErrDenied):
			refusal = err
		default:
			return sent, err
		}
	}
	return sent, refusal
}

func (s Spool) expire(name string) {
	if info, err := os.Stat(s.dir.Path(name)); err == nil && name != lockFile && time.Since(info.ModTime()) > keepRefused {
		_ = os.Remove(s.dir.Path(name))
	}
}

// Flushing reports whether some process is in Flush.
func (s Spool) Flushing() bool {
	lock := flock.New(s.dir.Path(lockFile))
	defer lock.Close()
	held, err := lock.TryLock()
	return !held && err == nil
}
