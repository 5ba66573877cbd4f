package failure

import (
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/internal/lib/textfile"
)

const (
	maxClues     = 48 // a step
	linesBefore  = 6
	linesAfter   = 60
	tailLines    = 40
	maxShownLine = 700
)

// line is a line that may be shown. Blank lines are not numbered.
type line struct {
	number   int
	text     string
	mark     mark
	afterGap bool // a blank line came before it
}

func (l line) words() string { return string(body([]byte(l.text))) }

// clue is a line that looks like a failure, with its surroundings.
type clue struct {
	line
	weight uint8
	before []line
	after  []line
	step   *step
	score  float64
	burst  *burst
	stated []line // the lines that state its failure, once described
}

func (c *clue) partOf(earlier *clue) bool {
	return c.number >= earlier.number && c.number <= earlier.stated[len(earlier.stated)-1].number
}

// burst is a run of equally heavy clues that are close together.
type burst struct{ end int }

// collector keeps a step's best clues and its last lines. It copies a line only when a clue needs it.
type collector struct {
	recent [tailLines]struct {
		line
		bytes []byte
	}
	count, stepStart int
	gap              bool
	bursts           [weightCause + 1]*burst
	open             []*clue // still gathering the lines after them
}

func (c *collector) blank() { c.gap = true }

func (c *collector) add(s *step, text []byte, found mark) {
	c.count++
	slot := &c.recent[c.count%tailLines]
	slot.line, slot.bytes = line{number: c.count, mark: found, afterGap: c.gap}, append(slot.bytes[:0], text...)
	c.gap = false
	if len(c.open) > 0 {
		current := c.line(c.count)
		for _, waiting := range c.open {
			waiting.after = append(waiting.after, current)
		}
		if len(c.open[0].after) == linesAfter {
			c.open = c.open[1:]
		}
	}
	if found.weight > 0 {
		c.makeRoom(s, found.weight)
		if last := c.bursts[found.weight]; last == nil || c.count-last.end > sameBurst {
			c.bursts[found.weight] = &burst{}
		}
		c.bursts[found.weight].end = c.count
		added := &clue{burst: c.bursts[found.weight], line: c.line(c.count), weight: found.weight, before: c.lines(c.count-linesBefore, c.count-1), step: s}
		s.clues, c.open = append(s.clues, added), append(c.open, added)
	}
}

// makeRoom drops the least useful clue of a full step. Of the lightest clues,
// the first few and the latest stay: a run of errors starts with its cause, and a log ends with what stopped it.
func (c *collector) makeRoom(s *step, weight uint8) {
	if len(s.clues) < maxClues {
		return
	}
	var count [weightCause + 1]int
	for _, kept := range s.clues {
		count[kept.weight]++
	}
	// Each weight keeps a share, so that noise early in a step cannot crowd out a plainer error at its end.
	const share = maxClues / 6
	lightest := uint8(slices.IndexFunc(count[:], func(n int) bool { return n > share }))
	if count[weight] >= share && weight < lightest {
		lightest = weight
	}
	skip := count[lightest] / 3
	for i, kept := range s.clues {
		if kept.weight != lightest {
			continue
		}
		if skip--; skip < 0 {
			s.clues = slices.Delete(s.clues, i, i+1)
			if at := slices.Index(c.open, kept); at >= 0 {
				c.open = slices.Delete(c.open, at, at+1)
			}
			return
		}
	}
}

func (c *collector) finish(s *step) {
	s.last, s.tail = c.count, c.lines(c.count-tailLines+1, c.count)
	c.stepStart, c.open = c.count, nil
	clear(c.bursts[:])
}

func (c *collector) lines(from, to int) []line {
	from = max(from, c.stepStart+1)
	lines := make([]line, 0, max(0, to-from+1))
	for number := from; number <= to; number++ {
		lines = append(lines, c.line(number))
	}
	return lines
}

func (c *collector) line(number int) line {
	slot := &c.recent[number%tailLines]
	if slot.text == "" {
		slot.text = shown(slot.bytes)
	}
	return slot.line
}

// shown makes a line safe to store and print: valid UTF-8 of bounded length with no control characters.
func shown(text []byte) string {
	if len(text) <= maxShownLine && !slices.ContainsFunc(text, func(b byte) bool { return b < ' ' && b != '\t' || b >= 0x7f }) {
		return string(text)
	}
	return clip.Bytes(strings.Map(func(r rune) rune {
		if r < ' ' && r != '\t' || r >= 0x7f && r < 0xa0 {
			return -1
		}
		return r
	}, textfile.Decode(text)), maxShownLine)
}
