package failure

import (
	"strings"
	"sync"
)

// Bytes that stand for what a marker's "^", "$" and "9" match.
const (
	lineStart = 1
	lineEnd   = 2
	anyNumber = 3
)

// mark is what the markers in a line say about it.
type mark struct {
	weight uint8 // of the heaviest marker
	traits trait // of all of them
}

func (m mark) with(other mark) mark {
	return mark{max(m.weight, other.weight), m.traits | other.traits}
}
func (m mark) is(t trait) bool { return m.traits&t != 0 }

// matcher finds every marker in a line in one pass, with one table look-up a byte (Aho-Corasick).
// It is written here because it folds numbers and blanks as it reads, which saves a copy of each line.
type matcher struct {
	column [256]uint8
	width  int
	next   []uint16 // by state, then column
	marks  []mark   // by state
}

var sharedMatcher = sync.OnceValue(func() *matcher { return newMatcher(markers()) })

func newMatcher(groups []markerGroup) *matcher {
	m := &matcher{width: 1, marks: make([]mark, 1)}
	size := 1
	for _, group := range groups {
		for _, marker := range group.markers {
			size += len(marker)
			for _, b := range symbols(marker) {
				if m.column[b] == 0 {
					m.column[b] = uint8(m.width)
					m.width++
				}
			}
		}
	}
	m.next = make([]uint16, size*m.width)
	for _, group := range groups {
		for _, marker := range group.markers {
			m.insert(symbols(marker), group.mark)
		}
	}
	m.link()
	return m
}

func symbols(marker string) []byte {
	out := []byte(strings.ReplaceAll(marker, "9", string(rune(anyNumber))))
	if out[0] == '^' {
		out[0] = lineStart
	}
	if last := len(out) - 1; out[last] == '$' {
		out[last] = lineEnd
	}
	return out
}

func (m *matcher) insert(marker []byte, found mark) {
	state := 0
	for _, b := range marker {
		edge := state*m.width + int(m.column[b])
		if m.next[edge] == 0 {
			m.next[edge] = uint16(len(m.marks))
			m.marks = append(m.marks, mark{})
		}
		state = int(m.next[edge])
	}
	m.marks[state] = m.marks[state].with(found)
}

// link fills each missing edge with that of the longest suffix, breadth first.
func (m *matcher) link() {
	suffix := make([]uint16, len(m.marks))
	for queue := []uint16{0}; len(queue) > 0; queue = queue[1:] {
		state := int(queue[0])
		row, fallback := m.next[state*m.width:][:m.width], m.next[int(suffix[state])*m.width:][:m.width]
		for column, child := range row {
			if child == 0 {
				row[column] = fallback[column]
				continue
			}
			if state != 0 {
				suffix[child] = fallback[column]
				m.marks[child] = m.marks[child].with(m.marks[suffix[child]])
			}
			queue = append(queue, child)
		}
	}
}

// match gives the combined mark of the markers in a line's body.
func (m *matcher) match(text []byte) mark {
	var found mark
	next, marks, width := m.next, m.marks, m.width
	state := int(next[m.column[lineStart]])
	for i := 0; i < len(text); i++ {
		b := text[i]
		if b <= '9' {
			switch {
			case b == '0' && (i+1 == len(text) || text[i+1] == ' ' || text[i+1] == ','): // a count of none
			case b >= '0':
				for b = anyNumber; i+1 < len(text) && isDigit(text[i+1]); {
					i++
				}
			case b <= ' ':
				for b = ' '; i+1 < len(text) && text[i+1] <= ' '; {
					i++
				}
			}
		}
		state = int(next[state*width+int(m.column[b])])
		if here := marks[state]; here != (mark{}) {
			found = found.with(here)
		}
	}
	found = found.with(marks[next[state*width+int(m.column[lineEnd])]])
	switch {
	case found.is(harmless), found.is(warning) && !found.is(definite):
		found.weight = 0
	case found.is(aftermath):
		found.weight = min(found.weight, weightSummary)
	}
	return found
}
