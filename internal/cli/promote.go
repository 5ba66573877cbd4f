package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/client/checkout"
	"github.com/cairn/cairn/pkg/client"
	"github.com/cairn/cairn/pkg/schema"
)

func (a *app) promoteCommand() *cobra.Command {
	var write bool
	var file string
	cmd := &cobra.Command{
		Use: "promote ID", Short: "Propose a lesson as a change to AGENTS.md", Args: cobra.ExactArgs(1),
		Long: "Print a patch that adds a lesson to the nearest AGENTS.md. Apply it with --write, or with `git apply`.",
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			root, err := repositoryRoot()
			if err != nil {
				return err
			}
			memory, err := c.Memory(ctx, args[0])
			if err != nil {
				return err
			}
			if memory.Status != schema.StatusActive {
				return fmt.Errorf("memory %.8s is %s\n  If it holds, run `cairn restore %.8s` first", memory.ID, memory.Status, memory.ID)
			}
			proposal, err := checkout.Propose(root, file, memory)
			if errors.Is(err, checkout.ErrPresent) {
				a.note("%s already holds this lesson.", proposal.File)
				return a.print(proposal, func(io.Writer) {})
			}
			if err == nil && write {
				err = proposal.Apply()
			}
			if err != nil {
				return fmt.Errorf("change %s: %w", proposal.File, err)
			}
			if write {
				defer a.note("Changed %s. Review it and commit it.", proposal.File)
			} else {
				defer a.note("Nothing was changed. Add --write to apply this.")
			}
			if !a.json && !isTerminal(a.stdout) { // A patch must keep its carriage returns.
				_, err := io.WriteString(a.stdout, proposal.Diff)
				return err
			}
			return a.print(proposal, func(w io.Writer) { fmt.Fprint(w, strings.ReplaceAll(proposal.Diff, "\r", "")) })
		}),
	}
	cmd.Flags().BoolVar(&write, "write", false, "change the file")
	cmd.Flags().StringVar(&file, "file", "", "another rule file, from the repository's root")
	return cmd
}
