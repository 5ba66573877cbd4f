package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/client/activesession"
	"github.com/cairn/cairn/internal/client/agent"
	"github.com/cairn/cairn/internal/client/agentconfig"
	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/projectname"
	"github.com/cairn/cairn/internal/client/remote"
	"github.com/cairn/cairn/internal/protocol/mcpserver"
)

const (
	toolTimeout   = 30 * time.Second
	spoolInterval = 30 * time.Second
)

func (a *app) mcpCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use: "mcp", Short: "Serve Cairn's tools to an agent, over MCP on standard input and output", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serveMCP(cmd.Context(), name) },
	}
	cmd.Flags().StringVar(&name, "agent", "", "the calling agent, so that it is not served the rule files that it reads itself")
	return cmd
}

func (a *app) serveMCP(ctx context.Context, name string) error {
	state, err := clientstate.Default()
	if err != nil {
		return err
	}
	name, fromPlugin := strings.CutSuffix(name, agent.PluginSuffix)
	caller, _ := agent.Named(name)
	dir, _ := os.Getwd() // Without one, each call reports that there is no project.
	repo, _ := projectname.Find(dir)
	root := cmp.Or(repo.Root, dir)
	if fromPlugin && (!projectname.HasFile(dir) || agentconfig.Agent{Agent: caller}.HasServer(root)) {
		return a.runOnStdio(ctx, mcpserver.Empty()) // Exiting would show the person a failed server.
	}

	ctx, cancel := context.WithCancel(ctx)
	var sender sync.WaitGroup
	defer sender.Wait()
	defer cancel()
	sender.Go(func() { keepSendingSpool(ctx, state) })

	ownSession := "mcp-" + rand.Text()
	return a.runOnStdio(ctx, mcpserver.New(mcpserver.Config{
		API: laterAPI{a}, AgentType: os.Getenv("CAIRN_AGENT_TYPE"),
		Session: func(thread string) string {
			if thread != "" {
				return thread
			}
			project, _ := a.project() // The call itself reports this error.
			hooked, _ := activesession.OfParent(state, project)
			return cmp.Or(hooked, ownSession)
		},
		LoadedFiles: func() []string { return caller.LoadedRules(root, dir, nil) },
	}))
}

func (a *app) runOnStdio(ctx context.Context, server *mcp.Server) error {
	if err := server.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(a.stdin), Writer: unclosed{a.stdout}}); ctx.Err() == nil {
		return err
	}
	return nil
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// laterAPI finds the server anew for each call: an agent keeps its MCP server for hours, through restarts and logins.
type laterAPI struct{ *app }

func (l laterAPI) Do(ctx context.Context, method, path string, in, out any) error {
	ctx, cancel := context.WithTimeout(ctx, toolTimeout)
	defer cancel()
	return l.app.Do(ctx, method, path, in, out)
}

func keepSendingSpool(ctx context.Context, state clientstate.Dir) {
	for {
		_, _ = remote.Find().SendSpool(ctx, state) // What fails stays for the next round.
		select {
		case <-ctx.Done():
			return
		case <-time.After(spoolInterval):
		}
	}
}
