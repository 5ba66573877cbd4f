// Package lazy defers work from program start to first use, because agents' hooks start the binary on every prompt.
package lazy

import (
	"regexp"
	"sync"
)

// Pattern is a regular expression that is compiled when it is first used.
type Pattern struct {
	expr     string
	once     sync.Once
	compiled *regexp.Regexp
}

// Regexp returns a Pattern for expr. An invalid expr panics on first use.
func Regexp(expr string) *Pattern { return &Pattern{expr: expr} }

// Get returns the compiled expression.
func (p *Pattern) Get() *regexp.Regexp {
	p.once.Do(func() { p.compiled = regexp.MustCompile(p.expr) })
	return p.compiled
}
