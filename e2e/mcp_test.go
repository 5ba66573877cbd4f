package e2e_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cairn/cairn/internal/store/auth"
	"github.com/cairn/cairn/internal/testkit/servertest"
	"github.com/cairn/cairn/internal/testkit/testrig"
	"github.com/cairn/cairn/pkg/events"
)

type mcpBearer string

func (token mcpBearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(request)
}

func mcpOverHTTP(server *servertest.Server, project, token string) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: server.HTTP.URL + "/mcp?project=" + project, HTTPClient: &http.Client{Transport: mcpBearer(token)}, MaxRetries: -1}
}

// mcpConnect returns a function that calls a tool and gives its text, which starts with "error: " if it failed.
func mcpConnect(t *testing.T, transport mcp.Transport) func(tool string, arguments map[string]any) string {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	if listed := testrig.Must(session.ListTools(t.Context(), nil)); len(listed.Tools) != 8 {
		t.Errorf("%d tools", len(listed.Tools))
	}
	return func(tool string, arguments map[string]any) string {
		result := testrig.Must(session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments}))
		if result.IsError {
			return "error: " + result.Content[0].(*mcp.TextContent).Text
		}
		return result.Content[0].(*mcp.TextContent).Text
	}
}

func TestMCPToolsWorkOverBothTransports(t *testing.T) {
	t.Parallel()
	type with = map[string]any
	server := servertest.Start(t)
	d := newDeveloper(t, server)
	server.Publish(servertest.Turn("t1", events.ResponsePersisted{Prompt: "Where is the zeppelin moored?", Text: "At the north mast."}))
	server.Settle()
	d.hook("claude-code", "SessionStart", "hooked") // This process stands for the agent, as the parent of both.

	for _, transport := range []mcp.Transport{&mcp.CommandTransport{Command: d.command("mcp")}, mcpOverHTTP(server, server.HTTP.Project, server.HTTP.Token)} {
		call := mcpConnect(t, transport)
		saved := call("memory_save", with{"content": centsRule})
		mustContain(t, saved, "Saved as ")
		id, _, _ := strings.Cut(strings.TrimPrefix(saved, "Saved as "), ":")
		mustContain(t, call("memory_search", with{"query": centsPrompt}), centsRule, id)
		mustContain(t, call("memory_feedback", with{"memory_id": id, "helpful": true}), "Recorded")
		mustContain(t, call("history_search", with{"query": "zeppelin"}), "north mast")
		call("set_goal", with{"goal": "Stop double charges"})
		call("task_create", with{"subject": "Reproduce it"})
		call("task_update", with{"task_id": "t1", "status": "completed"})
		mustContain(t, call("remember", with{"content": "Run make test-pay"}), "Stop double charges", "[x] t1", "make test-pay")
		mustContain(t, call("task_update", with{"task_id": "t9", "status": "completed"}), "error: ", "t9")
	}
	mustContain(t, d.hook("claude-code", "SessionStart", "hooked", "source", "compact"), "Stop double charges", "make test-pay")

	reader := server.Person("reader", auth.Reader)
	mustContain(t, mcpConnect(t, mcpOverHTTP(server, server.HTTP.Project, reader))("memory_save", with{"content": centsRule}), "error: ", "write")
	for project, token := range map[string]string{"elsewhere": reader, server.HTTP.Project: "wrong"} {
		if _, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), mcpOverHTTP(server, project, token), nil); err == nil {
			t.Errorf("a token was let into %s", project)
		}
	}
}

func TestThreadsThatShareAnMCPServerKeepTheirOwnGoals(t *testing.T) {
	t.Parallel()
	d := newDeveloper(t, servertest.Start(t))
	goals := map[string]string{"first-thread": "Stop double charges", "second-thread": "Rename the module"}
	for thread := range goals {
		d.hook("codex", "SessionStart", thread)
	}
	transport := &mcp.CommandTransport{Command: d.command("mcp", "--agent", "codex")}
	session := testrig.Must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil))
	defer session.Close()
	for thread, goal := range goals {
		call := &mcp.CallToolParams{Name: "set_goal", Arguments: map[string]any{"goal": goal}, Meta: mcp.Meta{"sessionId": thread}}
		testrig.Must(session.CallTool(t.Context(), call))
	}
	for thread, goal := range goals {
		mustContain(t, d.hook("codex", "SessionStart", thread, "source", "compact"), goal)
	}
}
