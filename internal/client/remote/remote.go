// Package remote is the server as hooks, the spool and imports see it.
package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/spool"
	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	sendTimeout  = 30 * time.Second
	batchTimeout = 2 * time.Minute
	// importPatience is how long an import waits for a server that is busy or has a full queue.
	importPatience = 5 * time.Minute
)

// Server is the configured server. If none is known to be running, every call fails with httpcall.ErrNoServer.
type Server struct {
	endpoint httpcall.Endpoint
	missing  error
}

// Find looks the server up. It makes no request.
func Find() Server {
	endpoint, err := httpcall.Discover(httpcall.Endpoint{})
	return Server{endpoint, err}
}

// URL is empty when no server is known.
func (s Server) URL() string { return s.endpoint.URL }

// Name identifies the server's spool. This machine's server has one name, whatever its port and even while it is down.
func (s Server) Name() string {
	address, err := url.Parse(s.endpoint.URL)
	if s.missing != nil || err == nil && (address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()) {
		return "local"
	}
	return s.endpoint.URL
}

// Do calls a route of a project, or one under /v1.
func (s Server) Do(ctx context.Context, project, method, path string, in, out any) error {
	if s.missing != nil {
		return s.missing
	}
	return httpcall.New(s.endpoint, project).Do(ctx, method, path, in, out)
}

// Cues asks what an agent should be told now.
func (s Server) Cues(ctx context.Context, project string, request schema.CueRequest) (schema.CueReply, error) {
	return call[schema.CueReply](ctx, s, project, http.MethodPost, "/cues", request)
}

// Briefing asks what an agent should know before it starts.
func (s Server) Briefing(ctx context.Context, project string, request schema.BriefingRequest) (schema.Briefing, error) {
	return call[schema.Briefing](ctx, s, project, http.MethodPost, "/briefing", request)
}

// WorkingMemory gets a session's, with its episodes if it is being resumed.
func (s Server) WorkingMemory(ctx context.Context, project, session string, resumed bool) (schema.WorkingMemory, error) {
	if resumed {
		return call[schema.WorkingMemory](ctx, s, project, http.MethodPost, httpcall.Path("/sessions/%s/resume", session), nil)
	}
	return call[schema.WorkingMemory](ctx, s, project, http.MethodGet, httpcall.Path("/sessions/%s", session), nil)
}

// SetGoal replaces a session's goal.
func (s Server) SetGoal(ctx context.Context, project, session, goal string) error {
	return s.Do(ctx, project, http.MethodPost, httpcall.Path("/sessions/%s/set_goal", session), map[string]string{"goal": goal}, nil)
}

// EndSession stores a session's episode.
func (s Server) EndSession(ctx context.Context, project, session string) error {
	return s.Do(ctx, project, http.MethodPost, httpcall.Path("/sessions/%s/end", session), struct{}{}, nil)
}

// call gives nothing of a reply that was cut short.
func call[Out any](ctx context.Context, s Server, project, method, path string, in any) (Out, error) {
	var out, nothing Out
	if err := s.Do(ctx, project, method, path, in, &out); err != nil {
		return nothing, err
	}
	return out, nil
}

// Publish is a spool.Send.
func (s Server) Publish(ctx context.Context, event []byte) error {
	err := s.post(ctx, "application/cloudevents+json", event, sendTimeout)
	if problem, ok := errors.AsType[*schema.Problem](err); ok {
		switch problem.Status {
		case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
			// A refusal with no detail is a proxy's or another program's, and says nothing about the event.
			if problem.Detail != "" {
				return fmt.Errorf("%w: %w", spool.ErrInvalid, err)
			}
		case http.StatusForbidden:
			return fmt.Errorf("%w: %w", spool.ErrDenied, err)
		}
	}
	return err
}

func (s Server) post(ctx context.Context, contentType string, body []byte, timeout time.Duration) error {
	if s.missing != nil {
		return s.missing
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	response, err := httpcall.New(s.endpoint, "").Send(ctx, http.MethodPost, "/v1/events", contentType, bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // This lets the connection be used again.
	// A sign-in page in front of the server answers 200, and has kept nothing.
	if response.StatusCode != http.StatusAccepted {
		return fmt.Errorf("%s answered %s, which Cairn would not: check the address", s.endpoint.URL, response.Status)
	}
	return nil
}

// SendSpool delivers the turns that are waiting for this server.
func (s Server) SendSpool(ctx context.Context, state clientstate.Dir) (int, error) {
	return spool.Open(state, s.Name()).Flush(ctx, s.Publish)
}

// PublishBatch sends a JSON array of events, waiting for a server that is busy.
func (s Server) PublishBatch(ctx context.Context, batch []byte) error {
	return patiently(ctx, func() error { return s.post(ctx, "application/cloudevents-batch+json", batch, batchTimeout) })
}

// ImportRules stores rules, waiting for a server that is busy.
func (s Server) ImportRules(ctx context.Context, project string, rules []schema.Rule) (reply schema.RuleImportReply, err error) {
	err = patiently(ctx, func() error {
		return s.Do(ctx, project, http.MethodPost, "/rules", schema.RuleImport{Rules: rules}, &reply)
	})
	return reply, err
}

func patiently(ctx context.Context, attempt func() error) error {
	for deadline := time.Now().Add(importPatience); ; {
		err := attempt()
		problem, refused := errors.AsType[*schema.Problem](err)
		if !refused || problem.Status != http.StatusServiceUnavailable && problem.Status != http.StatusTooManyRequests || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(min(max(problem.RetryAfter, time.Second), sendTimeout)):
		}
	}
}
