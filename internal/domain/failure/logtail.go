package failure

import (
	"bytes"
	"sync"
)

// Tail is a writer that remembers the last Limit bytes. It is safe for concurrent use.
type Tail struct {
	Limit int

	mu      sync.Mutex
	data    []byte // a ring once it is full
	oldest  int
	dropped bool
}

// Write never fails.
func (b *Tail) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	room := min(len(p), b.Limit-len(b.data))
	b.data = append(b.data, p[:room]...)
	for rest := p[room:]; len(rest) > 0 && b.Limit > 0; b.dropped = true {
		n := copy(b.data[b.oldest:], rest)
		b.oldest, rest = (b.oldest+n)%b.Limit, rest[n:]
	}
	return len(p), nil
}

// Bytes gives what was kept, and whether the start is missing. A cut log begins at a line's start if one is near.
func (b *Tail) Bytes() (log []byte, cut bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.dropped {
		return b.data, false
	}
	log = append(append(make([]byte, 0, len(b.data)), b.data[b.oldest:]...), b.data[:b.oldest]...)
	return log[bytes.IndexByte(log[:min(len(log), 4096)], '\n')+1:], true
}
