// Package history is the in-process index of a project's past turns.
package history

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/cairn/cairn/internal/domain/terms"
	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/model/vectors"
	"github.com/cairn/cairn/services/retriever/internal/index"
)

// Of a prompt or response longer than twice this, only the two ends are searched.
const endBytes = 32 << 10

// Turn is one exchange, as the database keeps it.
type Turn struct {
	// Key identifies the turn, and orders those of one session that have the same time.
	Key       int64
	EventID   string
	SessionID string
	UserID    string
	Time      time.Time
	// ArrivedAt is what the age limit on history counts from.
	ArrivedAt    time.Time
	Prompt, Text string
	// Vectors are in the stored form, from the model that embeds queries. Without them it is found by keyword.
	Vectors []byte
}

// Log indexes turns. Its zero value is empty and ready. Any number of searches may run at once, but none during a change.
type Log struct {
	slots        index.Slots[int64]
	turns        []turn
	sessionSlots index.Slots[sessionKey]
	sessions     []session
	keywords     index.Keywords
	table        index.Table
}

// turn is zero in a free slot.
type turn struct {
	key             int64
	eventID         string
	time, arrivedAt time.Time
	packed          []byte
	session         int32
	// before and after are the slots of its neighbours in the session, or -1.
	before, after int32
	hasPrompt     bool
	// asks says that it ends on a question, which the next turn may answer without naming the subject.
	asks bool
}

// sessionKey keeps two people's sessions apart even if they share an id. A turn without a session is alone in one.
type sessionKey struct {
	userID, id string
	alone      int64
}

type session struct {
	key    sessionKey
	turns  []int32 // In order.
	length int
}

// Put adds a turn or replaces it, and touches no other but its neighbours.
func (l *Log) Put(t Turn) {
	l.Remove(t.Key)
	text := strings.TrimSpace(clip.Middle(t.Prompt, 2*endBytes) + "\n\n" + clip.Middle(t.Text, 2*endBytes))
	document := terms.Of(text)
	slot, number := l.slots.Take(t.Key), l.sessionOf(&t)
	l.turns = index.Reach(l.turns, slot)
	l.turns[slot] = turn{
		key: t.Key, eventID: t.EventID, time: t.Time, arrivedAt: t.ArrivedAt, session: int32(number),
		packed:    slices.Clone(s2.Encode(nil, []byte(text))),
		hasPrompt: t.Prompt != "",
		asks:      strings.ContainsAny(text[max(0, len(text)-150):], "?？"),
	}
	l.keywords.Add(slot, document)
	if embedded, err := vectors.Decode(t.Vectors); err == nil {
		l.table.Set(slot, embedded[0])
	}
	s := &l.sessions[number]
	at := l.position(s, slot)
	s.turns, s.length = slices.Insert(s.turns, at, int32(slot)), s.length+len(document)
	l.link(s, at)
	l.link(s, at+1)
}

// Remove drops a turn, if the log has it.
func (l *Log) Remove(key int64) {
	slot, found := l.slots.Find(key)
	if !found {
		return
	}
	document := terms.Of(l.turns[slot].text())
	l.keywords.Remove(slot, document)
	l.table.Set(slot, vectors.Vector{})
	s := &l.sessions[l.turns[slot].session]
	at := l.position(s, slot)
	s.turns, s.length = slices.Delete(s.turns, at, at+1), s.length-len(document)
	if l.link(s, at); len(s.turns) == 0 {
		l.sessionSlots.Free(s.key)
		*s = session{}
	}
	l.turns[slot] = turn{}
	l.slots.Free(key)
}

func (l *Log) sessionOf(t *Turn) int {
	key := sessionKey{userID: t.UserID, id: t.SessionID}
	if t.SessionID == "" {
		key.alone = t.Key
	}
	number, found := l.sessionSlots.Find(key)
	if !found {
		number = l.sessionSlots.Take(key)
		l.sessions = index.Reach(l.sessions, number)
		l.sessions[number].key = key
	}
	return number
}

// position returns where in its session a turn is or belongs.
func (l *Log) position(s *session, slot int) int {
	at, _ := slices.BinarySearchFunc(s.turns, &l.turns[slot], func(other int32, t *turn) int {
		return cmp.Or(l.turns[other].time.Compare(t.time), cmp.Compare(l.turns[other].key, t.key))
	})
	return at
}

// link joins the turns on either side of the gap before position at.
func (l *Log) link(s *session, at int) {
	before, after := int32(-1), int32(-1)
	if at > 0 {
		before = s.turns[at-1]
	}
	if at < len(s.turns) {
		after = s.turns[at]
		l.turns[after].before = before
	}
	if before >= 0 {
		l.turns[before].after = after
	}
}

func (t *turn) text() string {
	text, _ := s2.Decode(nil, t.packed) // Put wrote it, in this process.
	return string(text)
}
