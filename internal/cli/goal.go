package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/client/activesession"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/schema"
)

const maxGoalInput = 64 << 10

func (a *app) goalCommand() *cobra.Command {
	var session string
	cmd := &cobra.Command{
		Use: "goal [TEXT]", Short: "Set the goal of an agent's session, or show its working memory",
		Example: "  cairn goal Make exports resumable",
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			if session == "" {
				var known bool
				if session, known = activesession.Latest(c.Project()); !known {
					return errors.New("no agent session is running in this project\n  Start an agent that `cairn init` has connected, or pass --session ID")
				}
			}
			if len(args) == 0 {
				memory, err := c.Session(ctx, session)
				if err != nil {
					return err
				}
				return a.printWorkingMemory(memory)
			}
			goal, err := a.text(args, "goal", maxGoalInput)
			if err != nil {
				return err
			}
			change, err := c.SetGoal(ctx, session, goal)
			if err != nil {
				return err
			}
			return a.printWorkingMemory(change.WorkingMemory)
		}),
	}
	cmd.Flags().StringVar(&session, "session", "", "the session's id (default: that of the agent running in this project)")
	return cmd
}

func (a *app) printWorkingMemory(memory schema.WorkingMemory) error {
	return a.print(memory, func(w io.Writer) {
		if memory.Text == "" {
			a.note("Session %s has no goal, tasks or facts yet.", memory.SessionID)
			return
		}
		fmt.Fprintln(w, memory.Text)
	})
}
