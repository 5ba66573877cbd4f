package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/cairn/cairn/internal/client/agent"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/client/activesession"
	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/hook"
	"github.com/cairn/cairn/internal/client/projectname"
	"github.com/cairn/cairn/internal/client/remote"
	"github.com/cairn/cairn/internal/protocol/mcpserver"
)

const (
	toolTimeout   = 30 * time.Second
	spoolInterval = 30 * time.Second
)

func (a *app) hookCommand() *cobra.Command {
	return &cobra.Command{
		Use: "hook AGENT", Short: "Answer a hook of " + strings.Join(agent.Names(), ", "),
		Long: "Answer a coding agent's hook, given its JSON on standard input. `cairn init` registers it.\n" +
			"It always exits 0, and gives up after 300 ms. Set CAIRN_DEBUG=1 to see what went wrong.",
		ValidArgs:          agent.Names(),
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		Run: func(cmd *cobra.Command, args []string) {
			if len(args) == 0 && isTerminal(a.stdin) {
				_ = cmd.Help()
				return
			}
			hook.Main(append(args, "--project="+a.projectFlag), a.stdin, a.stdout, a.stderr)
		},
	}
}

func (a *app) sendSpoolCommand() *cobra.Command {
	return &cobra.Command{
		Use: hook.SenderCommand, Short: "Send the turns that are waiting for the server", Hidden: true, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			state, err := clientstate.Default()
			if err == nil {
				_, err = remote.Find().SendSpool(cmd.Context(), state)
			}
			return err
		},
	}
}

func (a *app) mcpCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use: "mcp", Short: "Serve Cairn's tools to an agent, over MCP on standard input and output", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			state, err := clientstate.Default()
			if err != nil {
				return err
			}
			ctx, cancel := context.WithCancel(cmd.Context())
			var sender sync.WaitGroup
			defer sender.Wait()
			defer cancel()
			sender.Go(func() { keepSendingSpool(ctx, state) })

			ownSession := "mcp-" + rand.Text()
			server := mcpserver.New(mcpserver.Config{
				API: laterAPI{a}, AgentType: os.Getenv("CAIRN_AGENT_TYPE"),
				Session: func() string {
					project, _ := a.project() // The call itself reports this error.
					hooked, _ := activesession.OfParent(state, project)
					return cmp.Or(hooked, ownSession)
				},
				LoadedFiles: func() []string {
					dir, _ := os.Getwd()
					repo, _ := projectname.Find(dir)
					caller, _ := agent.Named(name)
					return caller.LoadedRules(cmp.Or(repo.Root, dir), dir, nil)
				},
			})
			if err := server.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(a.stdin), Writer: unclosed{a.stdout}}); ctx.Err() == nil {
				return err
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&name, "agent", "", "the calling agent, so that it is not served the rule files that it reads itself")
	return cmd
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

func (a *app) pauseCommand() *cobra.Command {
	return a.captureCommand("pause", "Stop this machine's hooks from capturing or injecting anything", true)
}

func (a *app) resumeCommand() *cobra.Command {
	return a.captureCommand("resume", "Start the hooks again after a pause", false)
}

func (a *app) captureCommand(name, summary string, pause bool) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use: name, Short: summary, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			state, err := clientstate.Default()
			project, where := "", "every project"
			if err == nil && !all {
				project, err = a.project()
				where = project
			}
			if err == nil {
				err = state.SetPaused(project, pause)
			}
			if err != nil {
				return err
			}
			if !pause && state.Paused(project) {
				return fmt.Errorf("%s is still paused, because every project is\n  Run `cairn resume --all`", project)
			}
			return a.print(map[string]any{"project": project, "paused": pause}, func(w io.Writer) {
				if pause {
					fmt.Fprintf(w, "Paused: hooks do nothing for %s until `cairn resume`.\n", where)
				} else {
					fmt.Fprintf(w, "Resumed: hooks are on for %s.\n", where)
				}
			})
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "every project, not only this one")
	return cmd
}
