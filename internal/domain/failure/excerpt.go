package failure

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cairn/cairn/internal/lib/clip"
)

// How an overview's bytes are first shared out. What is left goes to more context.
const (
	causeBytes  = 700
	endingBytes = 400
	otherBytes  = 300
	otherClues  = 4
)

const (
	gapLine    = "…\n"
	maxHeading = 100
)

// selection is the lines chosen for an excerpt.
type selection struct {
	lines []line
	bytes int
}

// overview shows the cause, how its step ended, and the other errors that stand out.
func overview(cause *clue, ranked []*clue) string {
	var heading string
	for _, text := range cause.step.heading {
		heading += clip.Bytes(text, maxHeading) + "\n"
	}
	s := selection{bytes: len(heading) + len(gapLine)}
	s.take([]line{cause.line}, causeBytes)
	s.take(cause.stated, causeBytes)
	s.take(cause.after, causeBytes-s.bytes+len(heading))
	s.take(reversed(cause.before)[:min(2, len(cause.before))], otherBytes)
	s.take(reversed(cause.step.tail), endingBytes)
	others := 0
	for _, c := range ranked {
		if others == otherClues || c.score < cause.score-alsoRanMargin {
			break
		}
		if !s.has(c.number) && !slices.ContainsFunc(s.lines, func(l line) bool { return l.text == c.text }) {
			s.take(append([]line{c.line}, c.after[:min(3, len(c.after))]...), otherBytes)
			others++
		}
	}
	s.take(reversed(cause.before), otherBytes)
	s.take(cause.after, causeBytes)
	s.take(reversed(cause.step.tail), MaxExcerpt)
	if heading != "" && !s.has(cause.step.first+1) {
		heading += gapLine
	}
	return heading + s.String()
}

// closeUp shows one failure with the line before it.
func closeUp(c *clue) string {
	var s selection
	s.take(append([]line{c.line}, c.stated...), MaxExcerpt-2*otherBytes)
	s.take(c.after[:min(len(c.after), 3)], otherBytes)
	s.take(c.before[max(0, len(c.before)-1):], otherBytes)
	return s.String()
}

// take adds neighbouring lines in the order given, until they fill allowance. The first may be longer.
func (s *selection) take(lines []line, allowance int) {
	spent, frames := 0, 0
	for _, l := range lines {
		if frames++; !l.mark.is(frame) {
			frames = 0
		}
		if s.has(l.number) || frames > maxFrames {
			continue
		}
		cost := len(l.text) + 1
		if !s.has(l.number-1) && !s.has(l.number+1) {
			cost += len(gapLine)
		}
		if s.bytes+cost > MaxExcerpt || spent > 0 && spent+cost > allowance {
			return
		}
		s.lines, s.bytes, spent = append(s.lines, l), s.bytes+cost, spent+cost
	}
}

// maxFrames is how much of a stack trace is shown.
const maxFrames = 4

func (s *selection) has(number int) bool {
	return slices.ContainsFunc(s.lines, func(l line) bool { return l.number == number })
}

func (s *selection) String() string {
	slices.SortFunc(s.lines, func(a, b line) int { return cmp.Compare(a.number, b.number) })
	var out strings.Builder
	for i, l := range s.lines {
		if i > 0 && l.number > s.lines[i-1].number+1 {
			out.WriteString(gapLine)
		}
		out.WriteString(l.text + "\n")
	}
	return strings.TrimSuffix(out.String(), "\n")
}

func reversed(lines []line) []line {
	lines = slices.Clone(lines)
	slices.Reverse(lines)
	return lines
}
