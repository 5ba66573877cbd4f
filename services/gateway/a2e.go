package gateway

import (
	"context"
	"encoding/json"
	"net/http"
	"path"
	"strings"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/platform/ops"
	"github.com/cairn/cairn/internal/platform/rpc"
	"github.com/cairn/cairn/internal/protocol/a2e"
	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/pkg/schema"
)

const (
	// maxA2EBody is past the protocol server's own limit, which it reports on the stream, where its client looks.
	maxA2EBody = 1 << 30
	// defaultA2EProject serves a URL without a project, if the token does not settle it.
	defaultA2EProject = "default"
)

// addA2ERoutes adds routes that need no token, because the protocol sends it in the handshake.
func (s *Service) addA2ERoutes() {
	server := a2e.NewServer(s.connectA2E, s.env.Now)
	s.background = append(s.background, func(ctx context.Context) error { server.Run(ctx); return nil })
	add := func(r route, locate func(*http.Request) (project, name string)) {
		r.Needs, r.MaxBody = public, maxA2EBody
		s.handleRaw(r, func(w http.ResponseWriter, request *http.Request, _ auth.Caller) error {
			project, name := locate(request)
			if project != "" {
				if err := apierr.FromValidation(schema.ValidateProject(project)); err != nil {
					return err
				}
			}
			server.Serve(w, request, project, name)
			return nil
		})
	}
	for _, r := range []struct{ method, name, summary string }{
		{http.MethodPost, "session", "A2E: start a session"},
		{http.MethodPost, "send", "A2E: send a message, whose reply comes on the stream"},
		{http.MethodGet, "stream", "A2E: follow a session's replies"},
		{http.MethodGet, "health", "A2E: check that the server is there"},
	} {
		add(route{ID: "a2e-" + r.name, Method: r.method, Path: "/a2e/" + r.name, Root: true, Summary: r.summary + " (takes ?project=)"},
			func(request *http.Request) (string, string) { return request.URL.Query().Get("project"), r.name })
		add(route{ID: "a2e-project-" + r.name, Method: r.method, Path: "/a2e/" + r.name, Summary: r.summary},
			func(request *http.Request) (string, string) { return request.PathValue("project"), r.name })
	}
	// The protocol's client appends each route to its base URL, even one with a query.
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		add(route{ID: "a2e-" + strings.ToLower(method), Method: method, Path: "/a2e", Root: true, Summary: "A2E: the route named by ?project=NAME/ROUTE"},
			func(request *http.Request) (string, string) {
				project, name := path.Split(request.URL.Query().Get("project"))
				return strings.TrimSuffix(project, "/"), name
			})
	}
}

func (s *Service) connectA2E(ctx context.Context, project, secret string) (a2e.Store, error) {
	if project == "" {
		project = defaultA2EProject
		if token, err := s.env.Tokens.Verify(ctx, secret); err == nil && len(token.Projects) == 1 && token.Projects[0] != auth.AllProjects {
			project = token.Projects[0]
		}
	}
	peer := a2ePeer{gateway: s, project: project, secret: secret}
	return peer, peer.Check(ctx)
}

// a2ePeer is authorised anew for each operation, exactly as its HTTP route would be.
type a2ePeer struct {
	gateway         *Service
	project, secret string
}

func asPeer[Out any](ctx context.Context, p a2ePeer, needs auth.Permission, operation func(storeRelay) (Out, error)) (out Out, err error) {
	request := (&http.Request{Header: http.Header{"Authorization": {"Bearer " + p.secret}}}).WithContext(ctx)
	request.SetPathValue("project", p.project)
	granted, err := p.gateway.authorize(request, needs, true)
	if err == nil {
		out, err = operation(storeRelay{conn: p.gateway.env.Bus.Conn, caller: granted.caller})
	}
	if err != nil {
		return out, rpc.Public(err, p.gateway.env.Logger.With("route", "a2e"))
	}
	return out, nil
}

func (p a2ePeer) Check(ctx context.Context) error {
	_, err := asPeer(ctx, p, auth.Read, func(storeRelay) (rpc.Empty, error) { return rpc.Empty{}, nil })
	return err
}

func (p a2ePeer) Open(ctx context.Context, request schema.OpenStoreRequest) (schema.OpenedStore, error) {
	return asPeer(ctx, p, auth.Read, func(store storeRelay) (schema.OpenedStore, error) {
		return ops.OpenStore.Call(ctx, store.conn, store.caller, request)
	})
}

func (p a2ePeer) Store(ctx context.Context, id string, entries []json.RawMessage) (schema.StoredEntries, error) {
	return asPeer(ctx, p, auth.Write, func(store storeRelay) (schema.StoredEntries, error) { return writeEntries(ctx, store, id, entries) })
}

func (p a2ePeer) Retrieve(ctx context.Context, id string, query schema.EntryQuery) (schema.FoundEntries, error) {
	return asPeer(ctx, p, auth.Read, func(store storeRelay) (schema.FoundEntries, error) { return retrieveEntries(ctx, store, id, query) })
}

func (p a2ePeer) Forget(ctx context.Context, id string, filter schema.EntryFilter) (schema.DeletedEntries, error) {
	return asPeer(ctx, p, auth.Write, func(store storeRelay) (schema.DeletedEntries, error) { return forgetEntries(ctx, store, id, filter) })
}

func (p a2ePeer) Close(ctx context.Context, id string) error {
	_, err := asPeer(ctx, p, auth.Read, func(store storeRelay) (rpc.Empty, error) {
		return ops.CloseStore.Call(ctx, store.conn, store.caller, id)
	})
	return err
}
