package a2e

import (
	"fmt"
	"net/http"
	"time"
)

const (
	keepAliveEvery = 15 * time.Second
	writeTimeout   = time.Minute
)

// stream takes over from any earlier stream of the peer, which may be a dead connection.
func (s *Server) stream(w http.ResponseWriter, r *http.Request, p *peer) {
	var stream int
	p.update(func() { p.stream++; stream, p.streaming = p.stream, true })
	defer p.update(func() {
		if stream == p.stream {
			p.streaming = false
		}
		if p.store != nil {
			p.active = s.clock()
		}
	})
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no")
	control := http.NewResponseController(w)
	write := func(format string, args ...any) bool {
		_ = control.SetWriteDeadline(time.Now().Add(writeTimeout)) // not every writer has deadlines
		_, err := fmt.Fprintf(w, format, args...)
		return err == nil && control.Flush() == nil
	}
	keepAlive := time.NewTicker(keepAliveEvery)
	defer keepAlive.Stop()
	for open := write(": open\n\n"); open && r.Context().Err() == nil; {
		reply, changed := p.next(stream)
		if reply != nil {
			if open = write("data: %s\n\n", reply); open {
				p.delivered(stream)
			}
			continue
		} else if changed == nil {
			return
		}
		select {
		case <-changed:
		case <-r.Context().Done():
		case <-keepAlive.C:
			open = write(": alive\n\n")
		}
	}
}
