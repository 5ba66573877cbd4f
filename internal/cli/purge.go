package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/schema"
)

// purgeWait is how long a purge waits for turns that the server has accepted but not yet stored.
const purgeWait = 10 * time.Second

func (a *app) purgeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "purge SESSION | --secret", Short: "Erase a session's turns, quotes, queries and working memory, or a leaked secret",
		Long: "Erase one of your sessions for good; an administrator can erase anyone's. `cairn history` and `cairn why` show sessions' ids.\n" +
			"The lessons that it taught stay, and are listed with the commits that hold them.\n\n" +
			"With --secret, an administrator removes one text from every project's tables, streams and files.\n" +
			"It is asked for, or read from standard input. The commits that still hold it are listed.",
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			waiting, cancel := context.WithTimeout(ctx, purgeWait)
			defer cancel()
			if awaitSettled(waiting, c) != nil && waiting.Err() != nil {
				defer a.note("The server still had events in hand. If any were this session's, purge it again.")
			}
			p, err := c.PurgeSession(ctx, args[0])
			if err != nil {
				return err
			}
			return a.print(p, func(w io.Writer) {
				if p.Turns+p.Quotes+p.Queries+p.Events+p.WorkingMemories == 0 {
					fmt.Fprintf(w, "Found nothing of yours to erase in session %s of project %s.\n", p.SessionID, c.Project())
				} else {
					fmt.Fprintf(w, "Erased from session %s: turns %d, quotes %d, queries %d, stored events %d, working memories %d.\n",
						p.SessionID, p.Turns, p.Quotes, p.Queries, p.Events, p.WorkingMemories)
				}
				section(w, "It taught these lessons, which `cairn forget` deletes:", p.Memories, func(m schema.Memory) string { return fmt.Sprintf("%.8s  %s", m.ID, m.Title) })
				section(w, "These commits of the knowledge repository still hold its words:", p.Commits, func(hash string) string { return hash })
			})
		}),
	}
	secret := cmd.Flags().Bool("secret", false, "remove a leaked secret in place of a session")
	purgeSession := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case *secret && len(args) == 0:
			return a.purgeSecret(cmd.Context())
		case *secret:
			return errors.New("--secret takes no argument, which the shell's history would keep: type the secret when asked, or pipe it in")
		case len(args) != 1:
			return errors.New("give one session's id, or --secret")
		}
		return purgeSession(cmd, args)
	}
	return cmd
}
