// Package mcpserver offers Cairn to agents as MCP tools. It only translates: every tool is a call to the HTTP API,
// so the API's permissions, limits and redaction hold over stdio and over /mcp alike.
package mcpserver

import (
	"context"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/cairn/cairn/internal/lib/version"
	"github.com/cairn/cairn/internal/protocol/api"
)

const instructions = `Cairn is this team's shared long-term memory. Relevant lessons arrive by themselves with prompts and tool results.
Search it before an unfamiliar change and when an error is puzzling. Save what cost effort to learn and will matter again.
On a long task keep the goal, tasks and key facts in working memory: they come back unchanged after the context is compacted.`

// Config says for whom the tools act.
type Config struct {
	API api.Caller
	// AgentType is the calling agent's type, if it has one.
	AgentType string
	// Session gives the session whose working memory is used when a call's arguments name none.
	// thread is the session that the agent itself says the call comes from, or "".
	Session func(thread string) string
	// LoadedFiles, if set, gives globs of the rule files that the agent reads by itself.
	LoadedFiles func() []string
}

// schemas spares /mcp, which builds a server for each request, from deriving them each time.
var schemas = sync.OnceValue(mcp.NewSchemaCache)

// New returns a server with all of Cairn's tools.
func New(config Config) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "cairn", Title: "Cairn", Version: version.String()},
		&mcp.ServerOptions{Instructions: instructions, SchemaCache: schemas()})
	t := tools{config, server}
	t.addLongTerm()
	t.addWorking()
	return server
}

// Empty returns a server that offers nothing.
func Empty() *mcp.Server {
	return mcp.NewServer(&mcp.Implementation{Name: "cairn", Title: "Cairn", Version: version.String()}, nil)
}

type threadKey struct{}

// session gives the session of the call in hand.
func (t tools) session(ctx context.Context) string {
	thread, _ := ctx.Value(threadKey{}).(string)
	return t.Session(thread)
}

type tools struct {
	Config
	server *mcp.Server
}

// add registers a tool that answers in words. An error reaches the model as the tool's result, so that it can adapt.
func add[In any](t tools, name, description string, readOnly bool, run func(context.Context, In) (string, error)) {
	tool := &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{
		ReadOnlyHint: readOnly, DestructiveHint: new(false), OpenWorldHint: new(false),
	}}
	mcp.AddTool(t.server, tool, func(ctx context.Context, request *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		// One Codex process hosts many threads behind one server, and says here which of them is calling.
		thread, _ := request.Params.Meta["sessionId"].(string)
		text, err := run(context.WithValue(ctx, threadKey{}, thread), in)
		if err != nil {
			return nil, nil, err
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
	})
}
