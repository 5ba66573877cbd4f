package cli

import (
	"context"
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
	return &cobra.Command{
		Use: "purge SESSION", Short: "Erase a session's turns, quotes, queries and working memory", Args: cobra.ExactArgs(1),
		Long: "Erase one of your sessions for good; an administrator can erase anyone's. `cairn history` and `cairn why` show sessions' ids.\n" +
			"The lessons that it taught stay, and are listed with the commits that hold them.",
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
}
