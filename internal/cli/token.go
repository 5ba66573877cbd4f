package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/lib/period"
	"github.com/cairn/cairn/internal/protocol/api"
)

// parent returns a command that only groups others, and refuses a word that is none of them.
func parent(use, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(children...)
	return cmd
}

func (a *app) tokenCommand() *cobra.Command {
	return parent("token", "Create, list and revoke tokens", a.tokenCreateCommand(), a.tokenListCommand(), &cobra.Command{
		Use: "revoke ID", Short: "Revoke a token at once, and close its connections", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := api.RevokeToken.Call(cmd.Context(), a, nil, args[0]); err != nil {
				return err
			}
			return a.print(map[string]string{"revoked": args[0]}, func(w io.Writer) { fmt.Fprintf(w, "Revoked %s.\n", args[0]) })
		},
	})
}

func (a *app) tokenCreateCommand() *cobra.Command {
	var grant api.Grant
	var lifetime string
	cmd := &cobra.Command{
		Use: "create NAME", Short: "Create a token, and print it this once", Args: cobra.ExactArgs(1),
		Example: "  cairn token create ci --kind service --projects shop --expires 90d",
		RunE: func(cmd *cobra.Command, args []string) error {
			grant.Name = args[0]
			if len(grant.Projects) == 0 && grant.Role != "admin" {
				project, err := a.project()
				if err != nil {
					return err
				}
				grant.Projects = []string{project}
			}
			if lifetime != "" {
				duration, err := period.Parse(lifetime)
				if err != nil {
					return fmt.Errorf("--expires: %w", err)
				}
				grant.ExpiresAt = new(time.Now().Add(duration))
			}
			created, err := api.CreateToken.Call(cmd.Context(), a, grant)
			if err != nil {
				return err
			}
			a.note("Created token %s for %s, a %s in %s. It is not shown again.", created.ID, grant.Name, grant.Role, reach(grant))
			return a.print(created, func(w io.Writer) { fmt.Fprintln(w, created.Token) })
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&grant.Kind, "kind", "person", "person or service")
	flags.StringVar(&grant.Role, "role", "writer", "reader, writer, reviewer or admin")
	flags.StringSliceVar(&grant.Projects, "projects", []string{}, "the projects that it reaches, or * (default: this one)")
	flags.StringSliceVar(&grant.Permissions, "permission", nil, "memory_feedback:review or memory:global")
	flags.StringVar(&lifetime, "expires", "", "its lifetime, such as 12h or 90d (default: no end)")
	return cmd
}

func reach(grant api.Grant) string {
	return cmp.Or(strings.Join(grant.Projects, ","), "*")
}

func (a *app) tokenListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the tokens that have not been revoked", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := api.ListTokens.Call(cmd.Context(), a, nil)
			if err != nil {
				return err
			}
			return a.table(list, func(w io.Writer) {
				fmt.Fprintln(w, "ID\tNAME\tKIND\tROLE\tPROJECTS\tEXPIRES")
				for _, token := range list.Tokens {
					expires := "never"
					if token.ExpiresAt != nil {
						expires = token.ExpiresAt.Format(time.RFC3339)
					}
					fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\t%s\n", token.ID, token.Name, token.Kind, token.Role, reach(token.Grant), expires)
				}
			})
		},
	}
}
