// Package glob bounds what it costs to match a path pattern.
package glob

import "fmt"

const (
	// MaxBytes bounds a pattern's length.
	MaxBytes = 1024
	// MaxAlternatives bounds the patterns that braces stand for: {a,b}/*.{c,d,e} stands for six. A match tries each in turn.
	MaxAlternatives = 256
)

// Check returns an error that names the limit if pattern would cost too much to match.
func Check(pattern string) error {
	if len(pattern) > MaxBytes {
		return fmt.Errorf("the path pattern %.60q is %d bytes, and the limit is %d", pattern, len(pattern), MaxBytes)
	}
	if alternatives(pattern) > MaxAlternatives {
		return fmt.Errorf("the braces of the path pattern %.60q stand for more than %d alternatives", pattern, MaxAlternatives)
	}
	return nil
}

// alternatives counts no further than one past the limit. It reads every brace as syntax, even in [a{], so it may count too many.
func alternatives(pattern string) int {
	// A group's count is that of its finished choices, plus that of the choice being read.
	type group struct{ finished, current int }
	open := []group{{current: 1}}
	closeGroup := func() {
		inner := open[len(open)-1]
		open = open[:len(open)-1]
		outer := &open[len(open)-1]
		outer.current = min(outer.current*(inner.finished+inner.current), MaxAlternatives+1)
	}
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{':
			open = append(open, group{current: 1})
		case c == ',' && len(open) > 1:
			inner := &open[len(open)-1]
			*inner = group{finished: inner.finished + inner.current, current: 1}
		case c == '}' && len(open) > 1:
			closeGroup()
		}
	}
	for len(open) > 1 {
		closeGroup()
	}
	return open[0].current
}
