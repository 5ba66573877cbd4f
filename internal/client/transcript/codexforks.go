package transcript

import (
	"strconv"
	"time"

	"github.com/cairn/cairn/internal/client/turn"
)

// A codexFork tells the turns that a rollout copied from those that it took itself. Codex stamps a copy with the fork's
// time, but its ids are version 7 UUIDs, which hold the time at which they were made.
type codexFork struct {
	own       *conversation
	start     time.Time
	ancestors []ancestor
}

type ancestor struct {
	id    string
	start time.Time
}

// sameMoment is how close to a fork's start a record must be stamped to count as copied, when its turn has no id.
const sameMoment = time.Second

// addAncestor notes a session whose history this one may have copied.
func (f *codexFork) addAncestor(id, timestamp string) {
	if id != "" && id != f.own.origin.SubAgent && (id != f.own.origin.Session || f.own.origin.SubAgent != "") {
		f.ancestors = append(f.ancestors, ancestor{id, startOf(id, timestamp)})
	}
}

// conversationOf gives the conversation that first took a turn. A copy thus has the identity and the time of its original.
func (f *codexFork) conversationOf(turnID, timestamp string) *conversation {
	if len(f.ancestors) == 0 || f.start.IsZero() {
		return f.own
	}
	began, known := timeInID(turnID)
	isCopy := began.Before(f.start)
	if !known {
		isCopy = parseTime(timestamp).Sub(f.start).Abs() < sameMoment
	}
	if !isCopy {
		return f.own
	}
	from := f.ancestors[len(f.ancestors)-1]
	for _, a := range f.ancestors { // the latest session that had started by then
		if known && !a.start.After(began) && (a.start.After(from.start) || from.start.After(began)) {
			from = a
		}
	}
	if !known {
		began = from.start
	}
	c := f.own.all.get(turn.Codex, from.id, "")
	c.locate(f.own.origin.Dir, f.own.origin.Branch, timestamp)
	c.isCopy, c.firstTime = true, began
	return c
}

func startOf(id, timestamp string) time.Time {
	if at, ok := timeInID(id); ok {
		return at
	}
	return parseTime(timestamp)
}

// timeInID reads the milliseconds that open a version 7 UUID.
func timeInID(id string) (time.Time, bool) {
	if len(id) != len("01234567-89ab-7def-0123-456789abcdef") || id[14] != '7' {
		return time.Time{}, false
	}
	milliseconds, err := strconv.ParseInt(id[:8]+id[9:13], 16, 64)
	return time.UnixMilli(milliseconds).UTC(), err == nil
}
