package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/protocol/api"
)

func (a *app) projectCommand() *cobra.Command {
	cmd := parent("project", "Print this repository's project; list, alias and configure projects", &cobra.Command{
		Use: "list", Short: "List the projects that your token reaches", Args: cobra.NoArgs, RunE: a.listProjects,
	}, &cobra.Command{
		Use: "alias [NEW] OLD", Short: "Keep a renamed repository on its old memory", Args: cobra.RangeArgs(1, 2), RunE: a.aliasProject,
		Long: "Make NEW, by default this repository's project name, another name for the project OLD.\n" +
			"Memories already stored under NEW are hidden, not moved, until the alias is removed.",
	}, &cobra.Command{
		Use: "unalias NAME", Short: "Make an alias a project of its own again", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := api.DeleteAlias.Call(cmd.Context(), a, nil, args[0]); err != nil {
				return err
			}
			return a.print(map[string]string{"removed": args[0]}, func(w io.Writer) { fmt.Fprintf(w, "%s is a project of its own again.\n", args[0]) })
		},
	})
	cmd.AddCommand(a.projectSettingsCommand())
	cmd.RunE = func(*cobra.Command, []string) error {
		project, err := a.project()
		if err != nil {
			return err
		}
		return a.print(map[string]string{"project": project}, func(w io.Writer) { fmt.Fprintln(w, project) })
	}
	return cmd
}

func (a *app) listProjects(cmd *cobra.Command, _ []string) error {
	list, err := api.ListProjects.Call(cmd.Context(), a, nil)
	if err != nil {
		return err
	}
	return a.print(list, func(w io.Writer) {
		for _, project := range list.Projects {
			fmt.Fprintln(w, strings.Join(append([]string{project.Name}, project.Aliases...), " = "))
		}
	})
}

func (a *app) aliasProject(cmd *cobra.Command, args []string) (err error) {
	alias, project := args[0], args[len(args)-1]
	if len(args) == 1 {
		if alias, err = a.project(); err != nil {
			return err
		}
	}
	inProject := *a
	inProject.projectFlag = project
	if _, err := api.PutAlias.Call(cmd.Context(), &inProject, nil, alias); err != nil {
		return err
	}
	return a.print(map[string]string{"alias": alias, "project": project}, func(w io.Writer) {
		fmt.Fprintf(w, "%s now uses the memory of %s.\n", alias, project)
	})
}
