package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/protocol/api"
)

func (a *app) agentTypeCommand() *cobra.Command {
	return parent("agent-type", "List the types of agent, and add your team's own", &cobra.Command{
		Use: "list", Short: "List the built-in types and your team's own", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := api.ListAgentTypes.Call(cmd.Context(), a, nil)
			if err != nil {
				return err
			}
			return a.table(list, func(w io.Writer) {
				for _, t := range list.AgentTypes {
					fmt.Fprintf(w, "%s\t%s\n", t.Name, t.Description)
				}
			})
		},
	}, &cobra.Command{
		Use: "add NAME [DESCRIPTION]", Short: "Add a type, or describe it anew", Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			description := api.AgentTypeDescription{Description: strings.Join(args[1:], " ")}
			added, err := api.PutAgentType.Call(cmd.Context(), a, description, args[0])
			if err != nil {
				return err
			}
			return a.print(added, func(w io.Writer) { fmt.Fprintf(w, "Added %s.\n", added.Name) })
		},
	}, &cobra.Command{
		Use: "remove NAME", Short: "Remove a type that has no active memories", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := api.DeleteAgentType.Call(cmd.Context(), a, nil, args[0]); err != nil {
				return err
			}
			return a.print(map[string]string{"removed": args[0]}, func(w io.Writer) { fmt.Fprintf(w, "Removed %s.\n", args[0]) })
		},
	})
}
