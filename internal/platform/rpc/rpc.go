// Package rpc carries commands and queries from one service to another, by NATS request-reply.
// Its subjects are closed to every token but an administrator's, so the caller that a request names is trusted.
package rpc

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/protocol/api"
	"github.com/cairn/cairn/internal/store/auth"
)

const (
	callerHeader   = "Cairn-Caller"
	statusHeader   = "Cairn-Status"
	defaultTimeout = 30 * time.Second
	// handoverTime is how long a call waits for a service that is starting or taking over.
	handoverTime = 3 * time.Second
)

// Empty is the input or output of an operation that has none.
type Empty = api.Empty

// Op names an operation and the types that it takes and gives. They travel as JSON.
type Op[In, Out any] struct {
	// Name is "<service>.<operation>".
	Name string
	// Timeout is 30 s when zero.
	Timeout time.Duration
	// replica is set by Of.
	replica string
}

// ErrReplicaGone is the error of a call to one replica, when it no longer listens.
var ErrReplicaGone = apierr.Unavailable("that replica of the service has gone")

// Of returns the operation as only the named replica answers it.
func (op Op[In, Out]) Of(replica string) Op[In, Out] {
	op.replica = "." + replica
	return op
}

func (op Op[In, Out]) subject() string { return "cairn.service." + op.Name + op.replica }

// Call asks one replica of the service. An error from its handler comes back as a apierr.Error.
func (op Op[In, Out]) Call(ctx context.Context, conn *nats.Conn, caller auth.Caller, in In) (out Out, err error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(op.Timeout, defaultTimeout))
	defer cancel()
	request := nats.NewMsg(op.subject())
	if request.Data, err = encode(in); err != nil {
		return out, fmt.Errorf("encode %s: %w", op.Name, err)
	}
	who, err := encode(caller)
	if err != nil {
		return out, err
	}
	request.Header.Set(callerHeader, string(who))

	reply, err := conn.RequestMsgWithContext(ctx, request)
	if op.replica != "" && errors.Is(err, nats.ErrNoResponders) {
		return out, ErrReplicaGone
	}
	for began := time.Now(); errors.Is(err, nats.ErrNoResponders) && time.Since(began) < handoverTime; {
		time.Sleep(50 * time.Millisecond)
		reply, err = conn.RequestMsgWithContext(ctx, request)
	}
	service, _, _ := strings.Cut(op.Name, ".")
	switch {
	case errors.Is(err, nats.ErrMaxPayload):
		return out, apierr.TooLarge("the request is %d bytes, and the limit is 8 MiB", len(request.Data))
	case errors.Is(err, nats.ErrNoResponders):
		return out, apierr.Unavailable("the %s service is not running", service)
	case err != nil:
		return out, apierr.Unavailable("the %s service did not answer: %v", service, err)
	}
	if status, _ := strconv.Atoi(reply.Header.Get(statusHeader)); status != 0 {
		return out, &apierr.Error{Status: status, Detail: string(reply.Data)}
	}
	if err := json.Unmarshal(reply.Data, &out); err != nil {
		return out, fmt.Errorf("decode the reply to %s: %w", op.Name, err)
	}
	return out, nil
}

func encode(value any) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(buffer.Bytes()), err
}
