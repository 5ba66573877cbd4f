package retriever

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/lib/jsonlimit"
	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	// endpointsVersion is that of the public endpoints' JSON, which only ever gains fields.
	endpointsVersion = "1.0.0"
	publicTimeout    = 30 * time.Second
)

// endpoint answers the JSON of one public request.
type endpoint func(ctx context.Context, caller auth.Caller, body []byte) (any, error)

func endpointOf[In, Out any](handler func(context.Context, auth.Caller, In) (Out, error)) endpoint {
	return func(ctx context.Context, caller auth.Caller, body []byte) (any, error) {
		var in In
		if err := json.Unmarshal(body, &in); err != nil {
			return nil, apierr.Invalid("the request does not fit this endpoint: %v", err)
		}
		return handler(ctx, caller, in)
	}
}

// servePublic answers cairn.rpc.<project>.cues, .briefing and .history until ctx ends.
func (s *Service) servePublic(ctx context.Context, endpoints map[string]endpoint, listening func()) error {
	working, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	slots := rpc.NewSlots()
	defer slots.Close()
	// NATS does not say who sent a message, so the limit that HTTP has for each token is here for each project.
	limits := &rpc.RateLimits{Of: "project"}
	for ctx.Err() == nil {
		// A micro service stops itself when NATS drops messages that it was too slow for, so it is added again.
		stopped := make(chan struct{})
		markStopped := sync.OnceFunc(func() { close(stopped) })
		service, err := micro.AddService(s.env.Bus.Conn, micro.Config{
			Name: "cairn-retriever", Version: endpointsVersion, Description: "Cues, briefings and history search",
			DoneHandler: func(micro.Service) { markStopped() },
		})
		if err != nil {
			return fmt.Errorf("add the public endpoints: %w", err)
		}
		for name, handle := range endpoints {
			handler := micro.HandlerFunc(func(request micro.Request) {
				if !rpc.IsInbox(request.Reply()) {
					return
				}
				timer := prometheus.NewTimer(s.env.Bus.Metrics.NATS.WithLabelValues(name))
				project := cloudevent.SubjectProject(request.Subject())
				err := limits.Take(project, s.env.Settings.RateLimit)
				if err == nil {
					err = slots.Go(working, project, len(request.Data()), func() {
						answer, err := s.answerPublic(working, request, handle)
						s.replyPublic(request, answer, err)
						timer.ObserveDuration()
					})
				}
				if err != nil {
					s.replyPublic(request, nil, err)
				}
			})
			if err := service.AddEndpoint(name, handler, micro.WithEndpointSubject("cairn.rpc.*."+name)); err != nil {
				return errors.Join(fmt.Errorf("add the %s endpoint: %w", name, err), service.Stop())
			}
		}
		listening()
		select {
		case <-stopped:
		case <-ctx.Done():
			_ = service.Stop() // It fails only when the connection is gone.
		}
	}
	time.AfterFunc(loop.DrainTime, abandon)
	return nil
}

// replyPublic publishes the reply itself, because a micro.Request may not be answered after its handler has returned.
func (s *Service) replyPublic(request micro.Request, answer []byte, err error) {
	reply := nats.NewMsg(request.Reply())
	reply.Data = answer
	if err != nil {
		shown := rpc.Public(err, s.env.Logger.With("subject", request.Subject()))
		reply.Header.Set(micro.ErrorCodeHeader, strconv.Itoa(shown.Status))
		reply.Header.Set(micro.ErrorHeader, strings.Join(strings.Fields(shown.Detail), " "))
		reply.Data, _ = json.Marshal(shown)
	}
	_ = s.env.Bus.Conn.PublishMsg(reply) // The caller times out.
}

func (s *Service) answerPublic(ctx context.Context, request micro.Request, handle endpoint) (answer []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, publicTimeout)
	defer cancel()
	project := cloudevent.SubjectProject(request.Subject())
	if err := schema.ValidateProject(project); err != nil {
		return nil, apierr.FromValidation(err)
	}
	project = s.env.Aliases.Resolve(ctx, project)
	body := bytes.TrimSpace(bytes.TrimPrefix(request.Data(), []byte("\ufeff")))
	if len(body) == 0 {
		body = []byte("{}")
	}
	if err := jsonlimit.Check(body); err != nil {
		return nil, apierr.TooLarge("%v", err)
	}
	if body, _, err = s.env.Redactors.For(project).JSON(body); err != nil {
		return nil, apierr.Invalid("the request is not JSON: %v", err)
	}
	// NATS does not say who sent a message, so the request's user_id is trusted, and without one it is for nobody.
	out, err := handle(ctx, auth.Caller{Project: project, Kind: auth.Service}, body)
	if err != nil {
		return nil, err
	}
	if answer, err = json.Marshal(out); err == nil && int64(len(answer)) > s.env.Bus.Conn.MaxPayload() {
		return nil, apierr.TooLarge("the reply is %d bytes, and the limit is 8 MiB: ask for less", len(answer))
	}
	return answer, err
}
