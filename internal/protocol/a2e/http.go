package a2e

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/cairn/cairn/internal/domain/apierr"
)

const (
	sessionHeader = "X-Session-Id"
	// Anyone may ask for a session, so those without a handshake are few and short-lived.
	maxStrangers     = 1000
	strangerLifetime = time.Minute
	maxSessions      = 10_000
	peerIdle         = time.Hour
)

// Authenticate returns the store for a token in a project, which is empty if the URL named none.
type Authenticate func(ctx context.Context, project, token string) (Store, error)

// Server is the HTTP transport. Sessions live in its memory, so a peer must keep to one replica.
type Server struct {
	authenticate Authenticate
	clock        func() time.Time

	mu      sync.Mutex
	peers   map[string]*peer
	stopped bool
}

// NewServer returns a server that reads the time from now.
func NewServer(authenticate Authenticate, now func() time.Time) *Server {
	return &Server{authenticate: authenticate, clock: now, peers: map[string]*peer{}}
}

// Run drops dead sessions until ctx is done, and then ends every stream. It leaves their stores open
// then, so that a peer can go on with its memory_id after a restart.
func (s *Server) Run(ctx context.Context) {
	ticker := time.NewTicker(strangerLifetime / 2)
	defer ticker.Stop()
	for ctx.Err() == nil {
		select {
		case <-ticker.C:
			s.sweep(ctx)
		case <-ctx.Done():
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.peers {
		p.close()
	}
	clear(s.peers)
	s.stopped = true
}

// sweep ends the sessions that are silent, or whose token no longer works.
func (s *Server) sweep(ctx context.Context) {
	s.mu.Lock()
	peers := maps.Clone(s.peers)
	s.mu.Unlock()
	for id, p := range peers {
		store, silence := p.standing(s.clock())
		over := silence >= peerIdle || store == nil && silence >= strangerLifetime
		if !over && store != nil {
			over = apierr.Status(store.Check(ctx)) == http.StatusUnauthorized
		}
		if over && ctx.Err() == nil {
			s.drop(id)
			p.close()
			p.turn.Lock()
			p.conversation.end(ctx)
			p.turn.Unlock()
		}
	}
}

func (s *Server) drop(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.peers, id)
}

// Serve answers one of the protocol's routes: "session", "send", "stream" or "health".
func (s *Server) Serve(w http.ResponseWriter, r *http.Request, project, route string) {
	switch r.Method + " " + route {
	case "GET health":
		writeJSON(w, fields{"status": "ok"})
	case "POST session":
		s.openSession(w, project)
	case "POST send":
		if p := s.find(w, r); p != nil {
			s.send(w, r, p)
		}
	case "GET stream":
		if p := s.find(w, r); p != nil {
			s.stream(w, r, p)
		}
	default:
		writeProblem(w, http.StatusNotFound, "A2E has POST /session, POST /send, GET /stream and GET /health")
	}
}

func (s *Server) openSession(w http.ResponseWriter, project string) {
	p := newPeer(project, s.clock())
	s.mu.Lock()
	s.makeRoomForStranger()
	admitted := !s.stopped && len(s.peers) < maxSessions
	if admitted {
		s.peers[p.conversation.id] = p
	}
	s.mu.Unlock()
	if !admitted {
		writeProblem(w, http.StatusServiceUnavailable, fmt.Sprintf("the server is stopping, or has its limit of %d A2E sessions", maxSessions))
		return
	}
	writeJSON(w, fields{"session_id": p.conversation.id})
}

// makeRoomForStranger drops the oldest session without a handshake, so that idle ones cannot lock out a real peer.
func (s *Server) makeRoomForStranger() {
	if len(s.peers) < maxStrangers {
		return
	}
	now, strangers, oldest, longest := s.clock(), 0, "", time.Duration(0)
	for id, p := range s.peers {
		if store, silence := p.standing(now); store == nil {
			strangers++
			if oldest == "" || silence > longest {
				oldest, longest = id, silence
			}
		}
	}
	if strangers >= maxStrangers {
		s.peers[oldest].close()
		delete(s.peers, oldest)
	}
}

func (s *Server) find(w http.ResponseWriter, r *http.Request) *peer {
	id := r.Header.Get(sessionHeader)
	s.mu.Lock()
	p := s.peers[id]
	s.mu.Unlock()
	if id == "" {
		writeProblem(w, http.StatusBadRequest, "the "+sessionHeader+" header is missing: POST /session gives its value")
	} else if p == nil {
		writeProblem(w, http.StatusNotFound, "unknown A2E session: it has ended, or the server has restarted; POST /session for another")
	}
	return p
}

func (s *Server) send(w http.ResponseWriter, r *http.Request, p *peer) {
	limit, room := p.admit(s.clock())
	if !room {
		writeProblem(w, http.StatusTooManyRequests, "too many replies are waiting: read them from GET /stream")
		return
	}
	message, err := io.ReadAll(io.LimitReader(r.Body, int64(limit)+1))
	if err != nil {
		writeProblem(w, http.StatusBadRequest, "read the message: "+err.Error())
		return
	}
	connect := func(ctx context.Context, token string) (Store, error) {
		return s.authenticate(ctx, p.project, cmp.Or(token, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")))
	}
	// The client shows its caller only what comes on the stream. If it hangs up and sends again, the repeat
	// is dropped, so this attempt has to finish.
	if len(message) > limit {
		p.enqueue(tooLarge(message, limit))
	} else if p.receive(context.WithoutCancel(r.Context()), message, connect) {
		s.drop(p.conversation.id)
	}
	writeJSON(w, fields{"ok": true})
}

func writeJSON(w http.ResponseWriter, body fields) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body) // the peer has gone
}

func writeProblem(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(fields{"title": http.StatusText(status), "status": status, "detail": detail})
}
