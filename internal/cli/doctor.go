package cli

import (
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cairn/cairn/internal/client/clientstate"
	"github.com/cairn/cairn/internal/client/doctor"
	"github.com/cairn/cairn/internal/client/projectname"
	"github.com/cairn/cairn/internal/client/remote"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Prove that each agent reaches Cairn, or say what to fix", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			state, err := clientstate.Default()
			if err != nil {
				return err
			}
			repo, _ := projectname.Find(".")
			config := doctor.Config{Server: remote.FindFor("."), State: state, Root: repo.Root}
			config.Home, _ = os.UserHomeDir() // With no home there are no personal settings to read.
			config.Dir, _ = os.Getwd()        // Without one, only the root is examined.
			config.Project, config.ProjectErr = a.project()
			findings := doctor.Examine(cmd.Context(), config)
			err = a.print(map[string]any{"findings": findings}, func(w io.Writer) {
				for _, finding := range findings {
					fmt.Fprintf(w, "%-7s  %-11s  %s\n", finding.Level, finding.Subject, finding.Detail)
					if finding.Fix != "" {
						fmt.Fprintf(w, "%22s→ %s\n", "", finding.Fix)
					}
				}
			})
			if err == nil && slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Level == doctor.Broken }) {
				return exitStatus(1)
			}
			return err
		},
	}
}
