// Package a2e serves the tiered store in the A2E protocol, over HTTP with server-sent events and over stdio.
package a2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/textfile"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	maxMessageBytes = 64 << 20
	// maxGreetingBytes bounds what is read from a peer that has not yet authenticated.
	maxGreetingBytes = 64 << 10
	maxOpenStores    = 1000
	requestTimeout   = 25 * time.Second // under the client's wait for a POST, after which it sends again
	closeTimeout     = 2 * time.Second  // the stdio client signals its child after three
)

// Store is the tiered store as one authenticated peer sees it. A [apierr.Error] is classified by its
// status, and any other error is taken for an outage.
type Store interface {
	// Check says whether the peer's token is still good.
	Check(ctx context.Context) error
	Open(ctx context.Context, request schema.OpenStoreRequest) (schema.OpenedStore, error)
	Store(ctx context.Context, memoryID string, entries []json.RawMessage) (schema.StoredEntries, error)
	Retrieve(ctx context.Context, memoryID string, query schema.EntryQuery) (schema.FoundEntries, error)
	Forget(ctx context.Context, memoryID string, filter schema.EntryFilter) (schema.DeletedEntries, error)
	Close(ctx context.Context, memoryID string) error
}

// Connect authenticates a handshake's token, which may be empty.
type Connect func(ctx context.Context, token string) (Store, error)

// conversation is one peer's side of the protocol, whatever carries it. It handles a message at a time.
type conversation struct {
	id      string
	started time.Time
	store   Store            // nil until the handshake
	opened  map[string]Store // by memory_id
	ended   bool
}

func newConversation() *conversation {
	return &conversation{id: newID(), started: time.Now(), opened: map[string]Store{}}
}

// handle returns the reply to a message, or nil for shutdown, which has none.
func (c *conversation) handle(ctx context.Context, message []byte, connect Connect) []byte {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if !utf8.Valid(message) { // older versions of Python's requests send text as Latin-1
		message = []byte(textfile.Decode(message))
	}
	var envelope struct{ Type, ID string }
	if err := json.Unmarshal(message, &envelope); err != nil {
		return encodeError(salvageID(message), refusal{codeParse, "the message is not a JSON object with a type and an id: " + err.Error()}, false)
	}
	if envelope.Type == "shutdown" {
		c.end(ctx)
		return nil
	}
	kind, body, err := c.dispatch(ctx, envelope.Type, message, connect)
	if err != nil {
		cause, retryable := classify(err)
		return encodeError(envelope.ID, cause, retryable)
	}
	return encode(kind, envelope.ID, body)
}

func (c *conversation) dispatch(ctx context.Context, kind string, message []byte, connect Connect) (string, fields, error) {
	var operation func(context.Context, []byte) (fields, error)
	switch kind {
	case "ping":
		return "pong", fields{"uptime_seconds": time.Since(c.started).Seconds()}, nil
	case "handshake/req":
		body, err := c.handshake(ctx, message, connect)
		return "handshake/resp", body, err
	case "memory/init/req":
		operation = c.open
	case "memory/store/req":
		operation = c.storeEntries
	case "memory/retrieve/req":
		operation = c.retrieve
	case "memory/forget/req":
		operation = c.forget
	default:
		return "", nil, refusal{codeInvalid, fmt.Sprintf("unknown message type %.80q: this server offers only memory", kind)}
	}
	if c.store == nil {
		return "", nil, refusal{codeUnauthorized, "send handshake/req with a Cairn token as auth_token first"}
	}
	body, err := operation(ctx, message)
	return kind[:len(kind)-len("req")] + "resp", body, err
}

// handshake offers memory whatever the peer asked for: the protocol's client does not ask by default.
func (c *conversation) handshake(ctx context.Context, message []byte, connect Connect) (fields, error) {
	var request struct {
		AuthToken string `json:"auth_token"`
	}
	if err := decode(message, &request); err != nil {
		return nil, err
	}
	reply := fields{"session_id": c.id, "accepted_caps": []fields{}, "max_parallel": 4, "ok": true, "reason": ""}
	store, err := connect(ctx, request.AuthToken)
	if err != nil {
		c.store, reply["ok"], reply["reason"] = nil, false, err.Error()
		return reply, nil
	}
	c.store, reply["accepted_caps"] = store, []fields{{"capability": "memory", "enabled": true, "metadata": fields{}}}
	return reply, nil
}

// end closes the stores that this peer opened, since a working tier ends with its connection.
func (c *conversation) end(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()
	for id, store := range c.opened {
		_ = store.Close(ctx, id) // one that stays open is collected once it is idle
	}
	clear(c.opened)
	c.ended = true
}

func decode(message []byte, request any) error {
	err := json.Unmarshal(message, request)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return refusal{codeSchema, fmt.Sprintf("%s cannot be a JSON %.80s", wrong.Field, wrong.Value)}
	}
	return err
}

func tooLarge(start []byte, limit int) []byte {
	return encodeError(salvageID(start), refusal{codeSchema, fmt.Sprintf("the message is over the limit of %d bytes", limit)}, false)
}

func classify(err error) (cause refusal, retryable bool) {
	if errors.As(err, &cause) {
		return cause, false
	}
	status := http.StatusServiceUnavailable
	if known, ok := errors.AsType[*apierr.Error](err); ok {
		status = known.Status
	}
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return refusal{codeUnauthorized, err.Error()}, false
	case status == http.StatusNotFound:
		return refusal{codeNotFound, err.Error()}, false
	case status < http.StatusInternalServerError && status != http.StatusTooManyRequests:
		return refusal{codeSchema, err.Error()}, false
	case errors.Is(err, context.DeadlineExceeded):
		return refusal{codeTimeout, err.Error()}, true
	default:
		return refusal{codeRuntime, err.Error()}, true
	}
}
