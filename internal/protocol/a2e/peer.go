package a2e

import (
	"context"
	"sync"
	"time"
)

const (
	maxQueuedReplies = 1000
	maxQueuedBytes   = 64 << 20
	rememberedIDs    = 1024
	maxIDBytes       = 256
)

// peer is an HTTP session: a conversation, and the replies that wait for its stream.
type peer struct {
	project string

	turn         sync.Mutex // held while a message is handled; guards the next three fields
	conversation *conversation
	seen         map[string]bool
	seenOrder    []string

	mu          sync.Mutex
	replies     [][]byte
	queuedBytes int
	changed     chan struct{} // closed and replaced whenever a stream has something to act on
	stream      int           // counts the streams opened; only the latest may deliver
	streaming   bool
	store       Store // the conversation's, readable while a message is handled; nil until the handshake
	closed      bool
	active      time.Time
}

func newPeer(project string, now time.Time) *peer {
	return &peer{project: project, conversation: newConversation(), seen: map[string]bool{}, changed: make(chan struct{}), active: now}
}

// update changes the peer and wakes its stream.
func (p *peer) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	close(p.changed)
	p.changed = make(chan struct{})
}

func (p *peer) enqueue(reply []byte) {
	p.update(func() {
		p.replies = append(p.replies, reply)
		p.queuedBytes += len(reply)
	})
}

// admit says how long the next message may be, and whether there is room for its reply.
func (p *peer) admit(now time.Time) (limit int, room bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.store == nil {
		return maxGreetingBytes, p.queuedBytes < maxGreetingBytes
	}
	p.active = now
	return maxMessageBytes, len(p.replies) < maxQueuedReplies && p.queuedBytes < maxQueuedBytes
}

// receive handles a message unless it is a repeat, and reports whether the conversation has ended.
func (p *peer) receive(ctx context.Context, message []byte, connect Connect) (ended bool) {
	p.turn.Lock()
	defer p.turn.Unlock()
	if p.conversation.ended || p.isRepeat(salvageID(message)) {
		return p.conversation.ended
	}
	reply := p.conversation.handle(ctx, message, connect)
	p.update(func() { p.store, p.closed = p.conversation.store, p.closed || p.conversation.ended })
	if reply != nil {
		p.enqueue(reply)
	}
	return p.conversation.ended
}

func (p *peer) isRepeat(id string) bool {
	if id == "" || len(id) > maxIDBytes {
		return false
	}
	if p.seen[id] {
		return true
	}
	p.seen[id], p.seenOrder = true, append(p.seenOrder, id)
	if len(p.seenOrder) > rememberedIDs {
		delete(p.seen, p.seenOrder[0])
		p.seenOrder = p.seenOrder[1:]
	}
	return false
}

// next gives a stream the oldest reply, which stays queued until it is delivered. With none, it gives a
// channel to wait on; with neither, the stream should end.
func (p *peer) next(stream int) (reply []byte, changed <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case stream != p.stream, p.closed && len(p.replies) == 0:
		return nil, nil
	case len(p.replies) > 0:
		return p.replies[0], nil
	}
	return nil, p.changed
}

func (p *peer) delivered(stream int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if stream == p.stream {
		p.queuedBytes -= len(p.replies[0])
		p.replies[0], p.replies = nil, p.replies[1:]
	}
}

// standing returns the peer's store, if it has authenticated, and how long it has been silent.
func (p *peer) standing(now time.Time) (store Store, silence time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.store != nil && p.streaming {
		return p.store, 0
	}
	return p.store, now.Sub(p.active)
}

func (p *peer) close() { p.update(func() { p.closed = true }) }
