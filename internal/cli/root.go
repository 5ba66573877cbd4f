// Package cli is the cairn command line, a file for each group of commands.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/lib/version"
)

// exitStatus ends the program with a status and no message, for a command that has said all there is to say.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// Main runs the command line and returns its exit status.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return MainContext(context.Background(), args, stdin, stdout, stderr)
}

// MainContext is Main under a context, which may carry a clock.
func MainContext(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the program at once

	root := (&app{stdin: stdin, stdout: stdout, stderr: stderr}).root()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if err != nil {
		fmt.Fprintln(stderr, "cairn:", err)
		return 1
	}
	return 0
}

// Commands gives the tree of commands, for their reference to be written from.
func Commands() *cobra.Command { return (&app{}).root() }

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use: "cairn", Short: "Shared, long-term memory for a team's coding agents", Version: version.String(),
		SilenceErrors: true, SilenceUsage: true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\n  See `%s --help`", err, cmd.CommandPath())
	})
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print JSON")
	root.PersistentFlags().StringVarP(&a.projectFlag, "project", "p", "", "the project (default: this repository's)")
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Run and inspect",
		a.upCommand(),
		a.downCommand(),
		a.serveCommand(),
		a.fetchCommand(),
		a.statusCommand(),
		a.dashboardCommand(),
		a.doctorCommand(),
		a.configCommand(),
		a.versionCommand(),
	)
	group("Connect agents",
		a.initCommand(),
		a.uninstallCommand(),
		a.loginCommand(),
		a.purgeCommand(),
		a.pauseCommand(),
		a.resumeCommand(),
		a.hookCommand(),
		a.mcpCommand(),
		a.sendSpoolCommand(),
		a.backgroundReflectCommand(),
		a.sendNotesCommand(),
		a.a2eCommand(),
	)
	group("Feed and follow",
		a.importCommand(),
		a.reflectCommand(),
		a.publishCommand(),
		a.subscribeCommand(),
	)
	group("Save and ask",
		a.rememberCommand(),
		a.fixCommand(),
		a.goalCommand(),
		a.cuesCommand(),
		a.briefCommand(),
		a.historyCommand(),
	)
	group("Learn from CI",
		a.runCommand(),
		a.distillCommand(),
	)
	group("Curate",
		a.listCommand(),
		a.showCommand(),
		a.whyCommand(),
		a.editCommand(),
		a.verifyCommand(),
		a.wrongCommand(),
		a.forgetCommand(),
		a.restoreCommand(),
		a.reviewCommand(),
		a.relearnCommand(),
		a.checkCommand(),
		a.promoteCommand(),
		a.reportCommand(),
	)
	group("Administer",
		a.tokenCommand(),
		a.agentTypeCommand(),
		a.projectCommand(),
		a.repoCommand(),
		a.deadLettersCommand(),
		a.backupCommand(),
	)
	return root
}
