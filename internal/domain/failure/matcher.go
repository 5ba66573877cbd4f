package failure

import (
	"math/bits"
	"sync"
)

// Bytes that stand for what a marker's "^" and "$" match.
const (
	lineStart = 1
	lineEnd   = 2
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
	next   [][columns]uint16 // by state
	marks  []uint32          // by state: the traits, and above them a bit for each weight
}

// columns is more than the number of different bytes in the markers.
const columns = 128

// traitBits is the width of a trait.
const traitBits = 16

var sharedMatcher = sync.OnceValue(func() *matcher { return newMatcher(markers()) })

func newMatcher(groups []markerGroup) *matcher {
	m := &matcher{marks: make([]uint32, 1)}
	used, size := uint8(0), 1
	for _, group := range groups {
		for _, marker := range group.markers {
			size += len(marker)
			for _, b := range symbols(marker) {
				if m.column[b] == 0 {
					used++
					m.column[b] = used
				}
			}
		}
	}
	for digit := '1'; digit < '9'; digit++ {
		m.column[digit] = m.column['9']
	}
	m.column['\t'] = m.column[' ']
	m.next = make([][columns]uint16, 1, size)
	for _, group := range groups {
		for _, marker := range group.markers {
			m.insert(symbols(marker), group.mark)
		}
	}
	m.link()
	return m
}

func symbols(marker string) []byte {
	out := []byte(marker)
	if out[0] == '^' {
		out[0] = lineStart
	}
	if last := len(out) - 1; out[last] == '$' {
		out[last] = lineEnd
	}
	return out
}

func (m *matcher) insert(marker []byte, found mark) {
	var state uint16
	for _, b := range marker {
		if m.next[state][m.column[b]] == 0 {
			m.next[state][m.column[b]] = uint16(len(m.marks))
			m.next, m.marks = append(m.next, [columns]uint16{}), append(m.marks, 0)
		}
		state = m.next[state][m.column[b]]
	}
	m.marks[state] |= uint32(found.traits) | 1<<found.weight>>1<<traitBits
}

// link fills each missing edge with that of the longest suffix, breadth first. A state that was reached by a digit
// or a blank stays put on more of them.
func (m *matcher) link() {
	suffix := make([]uint16, len(m.marks))
	reachedBy := make([]uint8, len(m.marks))
	for queue := []uint16{0}; len(queue) > 0; queue = queue[1:] {
		state := queue[0]
		row, fallback := &m.next[state], &m.next[suffix[state]]
		for column, child := range row {
			if child == 0 {
				row[column] = fallback[column]
				continue
			}
			if state != 0 {
				suffix[child] = fallback[column]
				m.marks[child] |= m.marks[suffix[child]]
			}
			reachedBy[child], queue = uint8(column), append(queue, child)
		}
		switch reachedBy[state] {
		case m.column['9']:
			row[m.column['9']], row[m.column['0']] = state, state
		case m.column[' ']:
			row[m.column[' ']] = state
		}
	}
}

// match gives the combined mark of the markers in a line's body.
func (m *matcher) match(text []byte) mark {
	var combined uint32
	next, marks := m.next, m.marks
	state := next[0][m.column[lineStart]%columns]
	for _, b := range text {
		state = next[state][m.column[b]%columns]
		combined |= marks[state]
	}
	combined |= marks[next[state][m.column[lineEnd]%columns]]
	found := mark{uint8(bits.Len32(combined >> traitBits)), trait(combined)}
	switch {
	case found.is(harmless), found.is(warning) && !found.is(definite):
		found.weight = 0
	case found.is(aftermath) && found.weight >= weightError:
		found = mark{weightSummary, found.traits | relaysError}
	}
	return found
}
