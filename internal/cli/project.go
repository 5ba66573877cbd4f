package cli

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/protocol/httpcall"
	"github.com/cairn/cairn/internal/store/projects"
)

func (a *app) projectCommand() *cobra.Command {
	cmd := parent("project", "Print this repository's project; list and alias projects", &cobra.Command{
		Use: "list", Short: "List the projects that your token reaches", Args: cobra.NoArgs, RunE: a.listProjects,
	}, &cobra.Command{
		Use: "alias [NEW] OLD", Short: "Keep a renamed repository on its old memory", Args: cobra.RangeArgs(1, 2), RunE: a.aliasProject,
		Long: "Make NEW, by default this repository's project name, another name for the project OLD.\n" +
			"Memories already stored under NEW are hidden, not moved, until the alias is removed.",
	}, &cobra.Command{
		Use: "unalias NAME", Short: "Make an alias a project of its own again", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.call(cmd.Context(), http.MethodDelete, httpcall.Path("/v1/aliases/%s", args[0]), nil, nil); err != nil {
				return err
			}
			return a.print(map[string]string{"removed": args[0]}, func(w io.Writer) { fmt.Fprintf(w, "%s is a project of its own again.\n", args[0]) })
		},
	})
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
	var list struct {
		Projects []projects.Project `json:"projects"`
	}
	if err := a.call(cmd.Context(), http.MethodGet, "/v1/projects", nil, &list); err != nil {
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
	if err := a.call(cmd.Context(), http.MethodPut, httpcall.Path("/v1/projects/%s/aliases/%s", project, alias), nil, nil); err != nil {
		return err
	}
	return a.print(map[string]string{"alias": alias, "project": project}, func(w io.Writer) {
		fmt.Fprintf(w, "%s now uses the memory of %s.\n", alias, project)
	})
}
