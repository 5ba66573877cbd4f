// Package remote is the server as hooks, the spool and imports see it.
package remote

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/spool"
	"github.com/cairn/cairn/internal/lib/cloudevent"
	"github.com/cairn/cairn/internal/lib/loop"
	"github.com/cairn/cairn/internal/protocol/api"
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

// In is the server as one project's routes are called on it. Routes under /v1 need no project.
func (s Server) In(project string) api.Caller { return inProject{s, project} }

type inProject struct {
	server  Server
	project string
}

func (p inProject) Do(ctx context.Context, method, path string, in, out any) error {
	return p.server.Do(ctx, p.project, method, path, in, out)
}

// Cues asks what an agent should be told now.
func (s Server) Cues(ctx context.Context, project string, request schema.CueRequest) (schema.CueReply, error) {
	return api.GetCues.Call(ctx, s.In(project), request)
}

// Briefing asks what an agent should know before it starts.
func (s Server) Briefing(ctx context.Context, project string, request schema.BriefingRequest) (schema.Briefing, error) {
	return api.GetBriefing.Call(ctx, s.In(project), request)
}

// WorkingMemory gets a session's, with its episodes if it is being resumed.
func (s Server) WorkingMemory(ctx context.Context, project, session string, resumed bool) (schema.WorkingMemory, error) {
	if resumed {
		return api.ResumeSession.Call(ctx, s.In(project), nil, session)
	}
	return api.GetSession.Call(ctx, s.In(project), nil, session)
}

// SetGoal replaces a session's goal.
func (s Server) SetGoal(ctx context.Context, project, session, goal string) error {
	_, err := api.SetGoal.Call(ctx, s.In(project), api.NewGoal{Goal: goal}, session)
	return err
}

// EndSession stores a session's episode.
func (s Server) EndSession(ctx context.Context, project, session string) error {
	_, err := api.EndSession.Call(ctx, s.In(project), api.SessionEnd{}, session)
	return err
}

// Publish is a spool.Send.
func (s Server) Publish(ctx context.Context, event []byte) error {
	if s.missing != nil {
		return s.missing
	}
	return Sender(httpcall.New(s.endpoint, ""), sendTimeout)(ctx, event)
}

// SendSpool delivers the turns that are waiting for this server.
func (s Server) SendSpool(ctx context.Context, state clientstate.Dir) (int, error) {
	return spool.Open(state, s.Name()).Flush(ctx, s.Publish)
}

// PublishBatch sends a JSON array of events, waiting for a server that is busy.
func (s Server) PublishBatch(ctx context.Context, batch []byte) error {
	if s.missing != nil {
		return s.missing
	}
	return Patiently(ctx, func() error {
		ctx, cancel := context.WithTimeout(ctx, batchTimeout)
		defer cancel()
		return httpcall.New(s.endpoint, "").Publish(ctx, cloudevent.Batch, batch)
	})
}

// ImportRules stores rules, waiting for a server that is busy.
func (s Server) ImportRules(ctx context.Context, project string, batch schema.RuleImport) (reply api.RuleImportReply, err error) {
	err = Patiently(ctx, func() error {
		reply, err = api.ImportRules.Call(ctx, s.In(project), batch)
		return err
	})
	return reply, err
}

// Imported lists the memories that imports have made, and that are active, proposed or deleted.
func (s Server) Imported(ctx context.Context, project string) ([]schema.Memory, error) {
	const pageSize = 200
	var all []schema.Memory
	for _, status := range []schema.Status{schema.StatusActive, schema.StatusProposed, schema.StatusDeleted} {
		filter := schema.MemoryFilter{Source: schema.SourceImport, Status: status, Limit: pageSize}
		for {
			var page schema.MemoryPage
			err := Patiently(ctx, func() (err error) {
				page, err = api.ListMemories.Call(ctx, s.In(project), filter)
				return err
			})
			if err != nil {
				return nil, err
			}
			all = append(all, page.Memories...)
			filter.Cursor = page.NextCursor
			if filter.Cursor == "" {
				break
			}
		}
	}
	return all, nil
}

// Patiently repeats a call for five minutes at most, while the server says that it is busy.
func Patiently(ctx context.Context, attempt func() error) error {
	for deadline := time.Now().Add(importPatience); ; {
		err := attempt()
		problem, refused := errors.AsType[*schema.Problem](err)
		if !refused || problem.Status != http.StatusServiceUnavailable && problem.Status != http.StatusTooManyRequests || time.Now().After(deadline) {
			return err
		}
		if !loop.Sleep(ctx, min(max(problem.RetryAfter, time.Second), sendTimeout)) {
			return err
		}
	}
}
