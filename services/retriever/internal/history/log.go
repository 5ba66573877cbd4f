// Package history searches a project's past turns: in memory, or with Postgres when they are too many to hold whole.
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
	// TooLarge is set, and the log left empty, once Fit could not make it fit. Such a history is searched with Scan.
	TooLarge bool

	slots        index.Slots[int64]
	turns        []turn
	sessionSlots index.Slots[sessionKey]
	sessions     []session
	table        index.Table
	// sessionBytes is the size of all that the sessions point to.
	sessionBytes int

	// A whole log has the turns' words here.
	keywords  index.Keywords
	bodies    []body
	bodyBytes int
	// outline is set once the log has been cut down to one.
	outline *outline
}

// noSession marks a free slot.
const noSession = -1

// turn is what ranking reads.
type turn struct {
	key             int64
	time, arrivedAt int64 // Unix microseconds.
	length          float32
	session         int32
	// before and after are the slots of its neighbours in the session, or -1.
	before, after int32
	hasPrompt     bool
	// asks says that it ends on a question, which the next turn may answer without naming the subject.
	asks bool
}

// body is what a result shows of a turn.
type body struct {
	eventID string
	packed  []byte
}

func (b *body) text() string {
	text, _ := s2.Decode(nil, b.packed) // Put wrote it, in this process.
	return string(text)
}

func (b *body) bytes() int { return len(b.eventID) + cap(b.packed) }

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

func (s *session) bytes() int { return len(s.key.userID) + len(s.key.id) + index.SliceBytes(s.turns) }

// searchedText returns the part of a turn that is searched and shown.
func searchedText(prompt, response string) string {
	return strings.TrimSpace(clip.Middle(prompt, 2*endBytes) + "\n\n" + clip.Middle(response, 2*endBytes))
}

// Apply adds, replaces or removes a turn.
func (l *Log) Apply(c *Change) {
	if c.Deleted {
		l.Remove(c.Turn.Key)
	} else {
		l.Put(c.Turn)
	}
}

// Put adds a turn or replaces it, and touches no other but its neighbours.
func (l *Log) Put(t Turn) {
	l.Remove(t.Key)
	text := searchedText(t.Prompt, t.Text)
	document := terms.Of(text)
	slot, number := l.slots.Take(t.Key), l.sessionOf(&t)
	l.turns = index.Reach(l.turns, slot)
	l.turns[slot] = turn{
		key: t.Key, time: t.Time.UnixMicro(), arrivedAt: t.ArrivedAt.UnixMicro(), session: int32(number),
		length:    float32(len(document)),
		hasPrompt: t.Prompt != "",
		asks:      strings.ContainsAny(text[max(0, len(text)-150):], "?？"),
	}
	if l.outline != nil {
		l.outline.add(slot, document)
	} else {
		l.keywords.Add(slot, document)
		l.bodies = index.Reach(l.bodies, slot)
		l.bodies[slot] = body{eventID: t.EventID, packed: slices.Clone(s2.Encode(nil, []byte(text)))}
		l.bodyBytes += l.bodies[slot].bytes()
	}
	if embedded, err := vectors.Decode(t.Vectors); err == nil {
		l.table.Set(slot, embedded[0])
	}
	s := &l.sessions[number]
	at := l.position(s, slot)
	l.sessionBytes -= s.bytes()
	s.turns, s.length = slices.Insert(s.turns, at, int32(slot)), s.length+len(document)
	l.sessionBytes += s.bytes()
	l.link(s, at)
	l.link(s, at+1)
}

// Remove drops a turn, if the log has it.
func (l *Log) Remove(key int64) {
	slot, found := l.slots.Find(key)
	if !found {
		return
	}
	if l.outline == nil {
		l.keywords.Remove(slot, terms.Of(l.bodies[slot].text()))
		l.bodyBytes -= l.bodies[slot].bytes()
		l.bodies[slot] = body{}
	}
	l.table.Set(slot, vectors.Vector{})
	s := &l.sessions[l.turns[slot].session]
	at := l.position(s, slot)
	s.turns, s.length = slices.Delete(s.turns, at, at+1), s.length-int(l.turns[slot].length)
	if l.link(s, at); len(s.turns) == 0 {
		l.sessionSlots.Free(s.key)
		l.sessionBytes -= s.bytes()
		*s = session{}
	}
	l.turns[slot] = turn{session: noSession}
	l.slots.Free(key)
}

// Bytes estimates the memory that the log holds.
func (l *Log) Bytes() int {
	bytes := l.slots.Bytes() + index.SliceBytes(l.turns) + l.table.Bytes()
	bytes += l.sessionSlots.Bytes() + index.SliceBytes(l.sessions) + l.sessionBytes
	if l.outline != nil {
		return bytes + l.outline.keywords.Bytes()
	}
	return bytes + l.keywords.Bytes() + index.SliceBytes(l.bodies) + l.bodyBytes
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
		l.sessionBytes += l.sessions[number].bytes()
	}
	return number
}

// position returns where in its session a turn is or belongs.
func (l *Log) position(s *session, slot int) int {
	at, _ := slices.BinarySearchFunc(s.turns, &l.turns[slot], func(other int32, t *turn) int {
		return cmp.Or(cmp.Compare(l.turns[other].time, t.time), cmp.Compare(l.turns[other].key, t.key))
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
