package a2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const initMessage = `{"type":"memory/init/req","id":"init"}`

func TestRepliesWaitForTheStreamAndRepeatsAreDropped(t *testing.T) {
	r := newRig(t)
	session := r.session()
	for _, message := range []string{handshake, initMessage, initMessage, `{"type":"ping","id":"p"}`} {
		r.send(session, message, http.StatusOK)
	}
	next := r.stream(session)
	wantParts(t, next(), `"req_id":"hello"`, `"ok":true`, `"capability":"memory"`)
	wantParts(t, next(), `"type":"memory/init/resp"`, `"memory_id":"m1"`)
	wantParts(t, next(), `"type":"pong"`)

	r.send(session, `{"type":"shutdown","id":"bye"}`, http.StatusOK)
	if rest := next(); rest != "" || r.log() != "open {}\nclose \"m1\"" {
		t.Errorf("after shutdown came %q, with calls %q", rest, r.log())
	}
	r.send(session, handshake, http.StatusNotFound)
	r.send("", handshake, http.StatusBadRequest)
}

func TestANewStreamTakesOver(t *testing.T) {
	r := newRig(t)
	session := r.session()
	old, next := r.stream(session), r.stream(session)
	r.send(session, handshake, http.StatusOK)
	wantParts(t, next(), `"req_id":"hello"`)
	if got := old(); got != "" {
		t.Errorf("the old stream got %s", got)
	}
}

func TestStrangersAreBounded(t *testing.T) {
	r := newRig(t)
	known, first := r.session(), r.session()
	r.send(known, handshake, http.StatusOK)
	r.send(first, `{"id":"big","type":"ping","pad":"`+strings.Repeat("x", maxGreetingBytes)+`"}`, http.StatusOK)
	wantParts(t, r.stream(first)(), `"req_id":"big"`, "over the limit of 65536 bytes")

	r.elapsed.Add(1)
	for range maxStrangers {
		r.server.openSession(httptest.NewRecorder(), "shop")
	}
	r.send(first, handshake, http.StatusNotFound)
	r.send(known, initMessage, http.StatusOK)
}

func TestUnreadRepliesAreBounded(t *testing.T) {
	r := newRig(t)
	session := r.session()
	r.send(session, handshake, http.StatusOK)
	for i := 1; i < maxQueuedReplies; i++ {
		r.server.peers[session].receive(t.Context(), fmt.Appendf(nil, `{"type":"ping","id":"%d"}`, i), r.connect)
	}
	r.send(session, initMessage, http.StatusTooManyRequests)
	next := r.stream(session)
	next()
	next()
	r.send(session, initMessage, http.StatusOK)
	wantParts(t, r.log(), "open")
}

func TestSilentSessionsEndButListeningOnesStay(t *testing.T) {
	r := newRig(t)
	stranger, silent, listening := r.session(), r.session(), r.session()
	r.send(silent, handshake, http.StatusOK)
	r.send(silent, initMessage, http.StatusOK)
	r.send(listening, handshake, http.StatusOK)
	r.stream(listening)()
	r.elapsed.Add(int64(peerIdle))
	r.server.sweep(t.Context())
	r.send(stranger, handshake, http.StatusNotFound)
	r.send(silent, handshake, http.StatusNotFound)
	r.send(listening, handshake, http.StatusOK)
	wantParts(t, r.log(), `close "m1"`)
}

func TestARevokedTokenEndsItsStream(t *testing.T) {
	r := newRig(t)
	session := r.session()
	r.send(session, handshake, http.StatusOK)
	next := r.stream(session)
	next()
	r.revoked.Store(true)
	r.server.sweep(t.Context())
	if got := next(); got != "" {
		t.Errorf("the stream went on with %s", got)
	}
	r.send(session, initMessage, http.StatusNotFound)
}

func TestStoppingEndsStreamsAndLeavesStoresOpen(t *testing.T) {
	r := newRig(t)
	session := r.session()
	r.send(session, handshake, http.StatusOK)
	r.send(session, initMessage, http.StatusOK)
	next := r.stream(session)
	r.stop()
	for next() != "" {
	}
	if r.log() != "open {}" {
		t.Errorf("calls = %q", r.log())
	}
}
