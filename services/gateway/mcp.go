package gateway

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cairn/cairn/internal/domain/apierr"
	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/internal/protocol/mcpserver"
	"github.com/cairn/cairn/internal/store/auth"
)

// defaultMCPSession holds the working memory of a caller who names no session.
const defaultMCPSession = "mcp"

func (s *Service) addMCPRoute() {
	// Stateless, so that any replica can answer any request. The token, not the Host header, keeps web pages out.
	transport := mcp.NewStreamableHTTPHandler(s.mcpServer, &mcp.StreamableHTTPOptions{
		Stateless: true, JSONResponse: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: defaultMaxBody,
	})
	s.handleRaw(route{ID: "call-mcp", Method: http.MethodPost, Path: "/mcp", Root: true, Needs: auth.Read, Summary: "MCP over streamable HTTP, for the project in ?project="},
		func(w http.ResponseWriter, request *http.Request, _ auth.Caller) error {
			project := request.URL.Query().Get("project")
			if project == "" {
				return apierr.New(http.StatusBadRequest, "name the project in the address, as in /mcp?project=my-app")
			}
			if _, err := s.enter(request.Context(), accessOf(request.Context()).token, project); err != nil {
				return err
			}
			transport.ServeHTTP(w, request)
			return nil
		})
}

// mcpServer's tools call this gateway's own routes with the caller's token, so each is guarded and redacted as usual.
func (s *Service) mcpServer(request *http.Request) *mcp.Server {
	query := request.URL.Query()
	_, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	caller := httpcall.New(httpcall.Endpoint{URL: "http://gateway", Token: token}, query.Get("project"))
	caller.UserID, caller.HTTP = query.Get("user_id"), &http.Client{Transport: inProcess(s.serve)}
	return mcpserver.New(mcpserver.Config{
		API: caller, AgentType: query.Get("agent_type"),
		Session: func(thread string) string { return cmp.Or(query.Get("session_id"), thread, defaultMCPSession) },
	})
}
