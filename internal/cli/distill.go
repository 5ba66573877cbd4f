package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/lib/clip"
	"github.com/cairn/cairn/pkg/client"
)

func (a *app) distillCommand() *cobra.Command {
	var options client.DistillOptions
	cmd := &cobra.Command{
		Use: "distill", Short: "Learn from the CI runs that have not been read yet", Args: cobra.NoArgs,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			pass, err := c.Distill(ctx, options)
			if err != nil {
				return err
			}
			if pass.DryRun {
				a.note("This is a dry run: nothing was written.")
			}
			return a.table(pass, func(w io.Writer) {
				fmt.Fprintf(w, "Runs read: %d. Memories created: %d, reinforced: %d, updated: %d. Uses recorded: %d.\n",
					pass.Read, pass.Created, pass.Reinforced, pass.Updated, pass.Uses)
				for _, l := range pass.Lessons {
					fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", l.Action, l.MemoryID, l.Type, clip.Line(l.Title, 100))
				}
			})
		}),
	}
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "show what would be learnt, and write nothing")
	return cmd
}
