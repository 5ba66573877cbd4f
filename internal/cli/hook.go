package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/cairn/cairn/internal/client/agent"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/hook"
	"github.com/cairn/cairn/internal/client/remote"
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
